import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { expect, inject, test } from 'vitest';
import { z } from 'zod';

const TURNS = 200;
const WINDOW = 4096;

// The tiny model reads about one token for each character, so every tenth report is over the window by itself.
const report = (turn) => `Report ${turn}. ${'Sunny with a light wind. '.repeat(turn % 10 === 0 ? 400 : 50)}End.`;

test.for([
  ['llama.cpp', 'llama.cpp, small window'],
  ['Ollama', 'ollama'],
])('200 turns with large results pass on %s, in a window of 4,096 tokens', { timeout: 900_000 }, async ([, server]) => {
  const codes = new Set();
  const client = new ResponsesClient({ baseURL: inject(server), onWarning: ({ code }) => codes.add(code) });
  let runs = 0;
  const tools = [
    defineTool({ name: 'get_weather', parameters: z.object({ city: z.string() }), execute: () => report(++runs) }),
  ];
  const options = { model: 'tiny', tools };
  let thread = new Thread(client, options);
  for (let turn = 1; turn <= TURNS; turn++) {
    const { status, text, responses } = await thread.send(`Weather on day ${turn}?`).final();
    expect([status, text], `turn ${turn}`).toEqual(['completed', 'Hello from a tiny model 👋']);
    for (const { usage } of responses) expect(usage.input_tokens).toBeLessThan(WINDOW);
    if (turn % 7 === 0) thread = Thread.restore(client, JSON.stringify(thread), options);
  }
  const results = thread.history.filter(({ type }) => type === 'function_call_output').map(({ output }) => output);
  expect(results).toEqual(Array.from({ length: runs }, (_, index) => report(index + 1)));
  expect([runs >= TURNS, [...codes]]).toEqual([true, ['history_compacted']]);
  expect(thread.toJSON().steps.filter(({ summary }) => summary).length).toBeGreaterThan(5);
});
