import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { failure } from '../support/wire.ts';

const connect = (options?) =>
  new ResponsesClient({ ...scriptedServer(() => 'Fine', options).clientOptions, maxRetries: 0 });
const long = 'Some words of a letter. '.repeat(100);
const ask = {
  model: 'm',
  instructions: 'Be brief.',
  input: [
    { role: 'user', content: 'Write.' },
    { role: 'assistant', content: long },
    { role: 'user', content: 'Again.' },
  ],
};

test('a token count is the one that a response reports, also beyond the window', async () => {
  const { usage } = await connect().create(ask);
  expect((await connect({ contextWindow: 10 }).countTokens(ask)).input_tokens).toBe(usage.input_tokens);
});

test("a compaction has the user's messages and one sealed item, and goes back as a shorter input", async () => {
  const client = connect();
  const { output, usage } = await client.compact(ask);
  expect(output.map((item) => item.content?.[0].text ?? item.type)).toEqual(['Write.', 'Again.', 'compaction']);
  expect((await client.create({ model: 'm', input: output })).usage.input_tokens).toBeLessThan(usage.input_tokens / 2);
});

test('what is to be compacted has to fit the window, and have every result', async () => {
  expect((await failure(connect({ contextWindow: 100 }).compact(ask))).contextOverflow).toBe(true);
  const input = [{ type: 'function_call', call_id: 'c', name: 'f', arguments: '{}' }];
  expect((await failure(connect().compact({ model: 'm', input }))).message).toMatch(/No tool output/);
});

test.each(['codex', 'llama.cpp', 'ollama'])(
  "%s has neither endpoint, and rejects another server's compaction",
  async (dialect) => {
    const client = connect({ dialect });
    const { output } = await connect().compact(ask);
    const failures = [
      client.compact(ask),
      client.countTokens(ask),
      client.stream({ model: 'm', store: false, input: output }).final(),
    ];
    expect((await Promise.all(failures.map(failure))).map(({ status }) => status)).toEqual([404, 404, 400]);
  },
);

test.each(['openai', 'codex', 'copilot', 'deepseek', 'llama.cpp', 'lmstudio', 'ollama', 'openrouter'])(
  'the window of %s shows as an overflow',
  async (dialect) => {
    const client = connect({ dialect, contextWindow: 2048 });
    const send = (input) => client.stream({ model: 'm', store: false, input }).final();
    expect((await send(long)).output_text).toBe('Fine');
    expect((await failure(send(long.repeat(10)))).contextOverflow).toBe(true);
  },
);
