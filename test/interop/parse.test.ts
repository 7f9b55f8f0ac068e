import { ResponsesClient } from 'responses-client';
import { expect, inject, test } from 'vitest';
import { z } from 'zod';

const schema = z.object({ city: z.string() });
const ask = { model: 'tiny', input: 'Where?', schema };
const connect = (server) => new ResponsesClient({ baseURL: inject(server) });

test.each([
  ['ollama', 'text'],
  ['llama.cpp', 'text'],
  ['llama.cpp', 'tool'],
])('%s gives a value in %s mode, whole and streamed', async (server, mode) => {
  const client = connect(server);
  expect((await client.parse({ ...ask, mode })).output_parsed).toEqual({ city: 'Paris' });

  const stream = client.parseStream({ ...ask, mode });
  const partials = [];
  for await (const partial of stream.partials()) partials.push(partial);
  expect(partials.length).toBeGreaterThan(1);
  expect(partials.at(-1)).toEqual({ city: 'Paris' });
  expect((await stream.final()).output_parsed).toEqual({ city: 'Paris' });
});

test('Ollama follows a converted schema with a union at its root, optional keys and recursion', async () => {
  const place = z.object({ kind: z.literal('place'), name: z.string(), near: z.array(z.lazy(() => place)).optional() });
  const union = z.discriminatedUnion('kind', [place, z.object({ kind: z.literal('none') })]);
  const { output_parsed, output_text } = await connect('ollama').parse({ ...ask, schema: union });
  expect(output_parsed).toEqual(JSON.parse(output_text).value);
});

test.each([
  ['ollama', 'text', 4],
  ['llama.cpp', 'tool', 6],
])('%s says completed at the token limit, and we say incomplete', async (server, mode, max_output_tokens) => {
  const params = { ...ask, mode, max_output_tokens, reasoning: { effort: 'none' } };
  await expect(connect(server).parse(params)).rejects.toMatchObject({
    kind: 'incomplete',
    partial: { status: 'incomplete' },
  });
});

test('llama.cpp takes a correction', async () => {
  let answers = 0;
  const secondTimeLucky = schema.refine(() => ++answers > 1, 'Try again');
  // Left to itself, the tiny model answers any tool result with its greeting.
  const params = { ...ask, mode: 'tool', schema: secondTimeLucky, tool_choice: 'required' };
  const { output_parsed } = await connect('llama.cpp').parse(params);
  expect([answers, output_parsed]).toEqual([2, { city: 'Paris' }]);
});
