import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { testLocalServer } from '../support/local-servers.ts';
import { user, wire } from './support.ts';

/** Answers as the interop tests' tiny model does. */
function tinyModel({ body, history }) {
  if (body.max_output_tokens) return reply.incomplete('Hello from a');
  if (body.tools?.length && history.at(-1).role === 'user') return reply.functionCall('get_weather', { city: 'Paris' });
  return body.text?.format ? '{"city":"Paris"}' : [reply.reasoning('Let me think.'), 'Hello'];
}

describe.each(['llama.cpp', 'ollama'])('%s', (dialect) => {
  testLocalServer(dialect, {
    optionsFor: () => scriptedServer(tinyModel, { dialect }).clientOptions,
    charactersPerToken: 4,
  });
});

test("ollama drops a developer message, and keeps the script's reply for the mended request", async () => {
  const server = scriptedServer(['Bonjour.'], { dialect: 'ollama' });
  const input = [{ role: 'developer', content: 'Answer in French.' }, user('Hi')];
  expect((await new ResponsesClient(server.clientOptions).create({ model: 'm', input })).output_text).toBe('Bonjour.');
  expect(server.requests.map(({ history }) => history.map(({ role }) => role))).toEqual([['user'], ['system', 'user']]);
});

test.each(['llama.cpp', 'ollama'])(
  "a thread's custom tool runs on %s, and the model gets its result",
  async (dialect) => {
    const server = scriptedServer([reply.functionCall('sql', { input: 'SELECT 1' }), 'Done.'], { dialect });
    const tools = [defineTool({ type: 'custom', name: 'sql', execute: (text) => `Ran ${text}` })];
    await new Thread(new ResponsesClient(server.clientOptions), { model: 'm', tools }).send('Count').final();
    expect(server.requests.at(-1).history.at(-1)).toMatchObject({
      type: 'function_call_output',
      output: 'Ran SELECT 1',
    });
  },
);

test.each([
  ['openai', { code: 'context_length_exceeded', param: 'input' }],
  ['llama.cpp', { code: 400, type: 'exceed_context_size_error' }],
])('%s rejects an input that is over contextWindow', async (dialect, error) => {
  const server = wire(scriptedServer(['Fine'], { dialect, contextWindow: 50 }));
  expect(await server.create({ input: 'word '.repeat(50) })).toMatchObject({ error });
  expect(await server.create({ input: 'word' })).toMatchObject({ status: 'completed' });
});

test("another dialect's ids are never taken for Ollama's, however far they count", async () => {
  const server = scriptedServer(() => 'Fine', { dialect: 'deepseek' });
  for (let count = 0; count < 998; count++) await wire(server).create({ input: 'Hi' });
  const client = new ResponsesClient(server.clientOptions);
  for (const _ of [999, 1000, 1001]) await client.create({ model: 'm', input: [{ role: 'developer', content: 'Hi' }] });
  expect(server.requests).toHaveLength(1001);
});
