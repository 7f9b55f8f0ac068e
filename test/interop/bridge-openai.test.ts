import OpenAI from 'openai';
import { VERSION } from 'openai/version';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { bridgeOver, calls, chatFrames, chunk, DONE, fn, says, stops, UPSTREAM } from '../bridge/chat.ts';

const tools = [
  fn('get'),
  { type: 'namespace', name: 'sh', description: '', tools: [{ type: 'custom', name: 'exec' }] },
];
const ask = (options) =>
  new OpenAI({ baseURL: UPSTREAM, apiKey: 'none', maxRetries: 0, ...options }).responses
    .stream({ model: 'm', input: 'Hi', tools })
    .finalResponse();
const askBridge = (...chunks) => ask({ fetch: bridgeOver([chatFrames(...chunks)]).bridge });

test('the package is the release whose accumulator refuses irregular events', () => {
  expect(VERSION).toMatch(/^7\.79\./);
});

test("responses.stream() accepts the test kit's default output", async () => {
  const script = [reply.reasoning('Let me see.'), 'One moment.', reply.functionCall('get', { a: 1 })];
  const response = await ask(scriptedServer([script]).clientOptions);
  expect(response.output_text).toBe('One moment.');
  expect(response.output).toMatchObject([{ type: 'reasoning' }, { type: 'message' }, { arguments: '{"a":1}' }]);
});

test('responses.stream() accepts every kind of item that the bridge makes', async () => {
  const response = await askBridge(
    chunk({ reasoning: 'Hm' }),
    { ...says('So[1]'), citations: ['https://a.test'] },
    chunk({ refusal: 'No' }),
    calls({ index: 0, name: 'get', args: '{"a"', extra_content: { signature: 's' } }),
    calls({ index: 1, name: 'sh__exec', args: '{"input":"ls"}' }, { index: 0, args: ':1}' }),
    stops('tool_calls'),
    DONE,
  );
  expect(response.output).toMatchObject([
    { type: 'reasoning', content: [{ text: 'Hm' }] },
    { content: [{ text: 'So[1]', annotations: [{ url: 'https://a.test' }] }, { refusal: 'No' }] },
    { type: 'reasoning' },
    { name: 'get', arguments: '{"a":1}' },
    { namespace: 'sh', name: 'exec', input: 'ls' },
  ]);
});

test('responses.stream() throws when the upstream is cut or fails', async () => {
  await expect(askBridge(says('Hel'))).rejects.toThrow('ended before the model had finished');
  await expect(askBridge(says('Hel'), { error: { message: 'Overloaded' } })).rejects.toThrow('Overloaded');
});
