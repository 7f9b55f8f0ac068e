import { createOpenAI } from '@ai-sdk/openai';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import OpenAI from 'openai';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';

agents.setTracingDisabled(true);
agents.setTraceProcessors([]);

const operation = { type: 'update_file', path: 'a.txt', diff: '@@\n-one two\n+one three\n' };
const parameters = z.object({ city: z.string() });
const script = [
  [reply.shellCall(['ls', 'sleep 9']), reply.applyPatchCall(operation)],
  [reply.serverToolSearch('weather'), reply.functionCall('weather', { city: 'Paris' }, { namespace: 'weather' })],
  'Done.',
];

/** Results for both kinds of outcome. Both clients take an exit code in camel case. */
const outputsFor = (commands) => ({
  output: commands.map((command) => ({
    stdout: `ran ${command}`,
    stderr: '',
    outcome: command === 'ls' ? { type: 'exit', exitCode: 0 } : { type: 'timeout' },
  })),
});

function expectResults(server) {
  const results = server.requests.at(-1).history.filter(({ type }) => type?.endsWith('_call_output'));
  expect(results).toMatchObject([
    { output: [{ stdout: 'ran ls', outcome: { exit_code: 0 } }, { outcome: { type: 'timeout' } }] },
    { status: 'completed', output: operation.diff },
    { output: 'Sunny in Paris' },
  ]);
}

describe.each([
  [false, false],
  [false, true],
  [true, false],
  [true, true],
])("the kit's shell, patch and search, with stream %s and store %s", (stream, store) => {
  test('are run by @openai/agents, whose results it accepts', async () => {
    const server = scriptedServer(script);
    const edit = async ({ diff }) => ({ status: 'completed', output: diff });
    const agent = new agents.Agent({
      name: 'Coder',
      model: new agents.OpenAIResponsesModel(new OpenAI({ ...server.clientOptions, maxRetries: 0 }), 'gpt-5.4'),
      modelSettings: { store },
      tools: [
        agents.shellTool({ shell: { run: async ({ commands }) => outputsFor(commands) } }),
        agents.applyPatchTool({ editor: { createFile: edit, updateFile: edit, deleteFile: edit } }),
        agents.toolSearchTool(),
        agents.tool({
          name: 'weather',
          description: '',
          parameters,
          deferLoading: true,
          execute: ({ city }) => `Sunny in ${city}`,
        }),
      ],
    });
    const result = await new agents.Runner({ tracingDisabled: true }).run(agent, 'Go', { stream });
    if (stream) await Promise.all([result.completed, result.toStream().pipeTo(new WritableStream())]);
    expect(result.finalOutput).toBe('Done.');
    expectResults(server);
  });

  test('are run by ai, whose results it accepts', async () => {
    const server = scriptedServer(script);
    const openai = createOpenAI(server.clientOptions);
    const result = await (stream ? ai.streamText : ai.generateText)({
      model: openai.responses('gpt-5.4'),
      prompt: 'Go',
      maxRetries: 0,
      providerOptions: { openai: { store } },
      stopWhen: ai.stepCountIs(5),
      tools: {
        shell: openai.tools.shell({ execute: async ({ action }) => outputsFor(action.commands) }),
        apply_patch: openai.tools.applyPatch({
          execute: async ({ operation }) => ({ status: 'completed', output: operation.diff }),
        }),
        search: openai.tools.toolSearch(),
        weather: ai.tool({
          inputSchema: parameters,
          providerOptions: { openai: { deferLoading: true } },
          execute: ({ city }) => `Sunny in ${city}`,
        }),
      },
    });
    expect(await result.text).toBe('Done.');
    expectResults(server);
  });
});
