import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, inject, test, vi } from 'vitest';
import { z } from 'zod';
import { EDIT, workbench } from '../agent/tools/built-in/setup.ts';

const GREETING = 'Hello from a tiny model 👋';

function connect(server) {
  const warnings = [];
  return {
    client: new ResponsesClient({ baseURL: inject(server), onWarning: ({ code }) => warnings.push(code) }),
    warnings,
  };
}

// Only llama.cpp holds the tiny model to a tool's name and schema.
describe.each([false, true])('llama.cpp, native: %s', (native) => {
  test.each(['shell', 'apply_patch'])('the model calls %s, and reads the result', async (type) => {
    const { client, warnings } = connect('llama.cpp');
    const execute = vi.fn(() =>
      type === 'shell' ? [{ stdout: 'a', stderr: '', outcome: { type: 'timeout' } }] : 'ok',
    );
    const tools = [defineTool({ type, native, execute, needsApproval: false })];
    const thread = new Thread(client, { model: 'tiny', tools, max_output_tokens: 300, maxSteps: 3 });
    const { text } = await thread.send('Go', { tool_choice: 'required' }).final();
    const written = type === 'shell' ? { commands: ['Paris'] } : { type: 'update_file', path: 'Paris', diff: 'Paris' };
    expect(execute.mock.calls).toMatchObject([[written, {}]]);
    expect(thread.cards()[0].card.result.card).toBe(type === 'shell' ? 'terminal' : 'diff');
    expect([text, warnings]).toEqual([GREETING, []]);
  });
});

describe.each(['llama.cpp', 'ollama'])('%s', (server) => {
  test('a history of native commands and patches reaches the model', async () => {
    const tokensAfter = async (stdout) => {
      const shell = { execute: () => [{ stdout, stderr: '', outcome: { type: 'exit', exit_code: 0 } }] };
      const { thread, options } = workbench([[reply.shellCall('ls'), reply.applyPatchCall(EDIT)], 'Done'], {
        native: true,
        shell,
      });
      await thread.send('Go').final();
      const { client, warnings } = connect(server);
      const moved = Thread.restore(client, JSON.stringify(thread), { ...options, model: 'tiny', maxSteps: 1 });
      const { responses } = await moved.send('And?', { max_output_tokens: 50 }).final();
      expect(warnings).toEqual([]);
      return responses[0].usage.input_tokens;
    };
    expect((await tokensAfter('x'.repeat(500))) - (await tokensAfter(''))).toBe(500);
  });

  test('a deferred tool is loaded and runs, beside a search and a namespace', async () => {
    const { client, warnings } = connect(server);
    const execute = vi.fn(() => 'Sunny');
    const parameters = z.object({ city: z.string() });
    const tools = [
      defineTool({ name: 'get_weather', parameters, defer_loading: true, execute }),
      { type: 'namespace', name: 'crm', tools: [defineTool({ name: 'get_weather', execute() {} })] },
      { type: 'tool_search' },
    ];
    const { text } = await new Thread(client, { model: 'tiny', tools }).send('Weather in Paris?').final();
    expect([text, execute.mock.calls[0][0], warnings]).toEqual([GREETING, { city: 'Paris' }, []]);
  });
});

test('llama.cpp calls a member of a namespace by its flat name', async () => {
  const lookup = defineTool({ name: 'lookup', parameters: z.object({ city: z.string() }), execute: () => 'Found' });
  const tools = [{ type: 'namespace', name: 'crm', tools: [lookup] }];
  const thread = new Thread(connect('llama.cpp').client, { model: 'tiny', tools, max_output_tokens: 300 });
  await thread.send('Go', { tool_choice: 'required' }).final();
  expect(thread.cards()).toMatchObject([
    {
      name: 'lookup',
      namespace: 'crm',
      item: { name: 'crm__lookup' },
      card: { result: { content: [{ text: 'Found' }] } },
    },
  ]);
});
