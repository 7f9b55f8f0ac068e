import fc from 'fast-check';
import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { json, loopback } from '../../../support/loopback.ts';
import { failure, responseOf } from '../../../support/wire.ts';

const OLLAMA = { id: 'resp_698172', store: false, previous_response_id: null, truncation: 'disabled' };
const words = (count) => 'word '.repeat(count);
const user = (content) => ({ role: 'user', content });
const usage = (input_tokens, cached_tokens = 0) => ({
  input_tokens,
  output_tokens: 1,
  input_tokens_details: { cached_tokens },
});
const thought = { type: 'reasoning', summary: [], encrypted_content: 'x'.repeat(3000) };
const picture = { type: 'input_image', image_url: `data:image/png;base64,${'A1 '.repeat(20_000)}` };
const loop = [
  { type: 'function_call', call_id: 'c', name: 'f', arguments: '{}' },
  { type: 'function_call_output', call_id: 'c', output: 'ok' },
];
const tools = [{ type: 'function', name: 'f', description: words(700) }];

/** Makes each request on one client, with the count that the server gives for it, and says which were found cut. */
async function cuts(requests, fields = {}) {
  const server = scriptedServer(
    requests.map(([, count]) => ({ output: 'Fine', ...fields, usage: usage(...[count].flat()) })),
    { strict: false },
  );
  const client = new ResponsesClient(server.clientOptions);
  const found = [];
  for (const [params] of requests) {
    const outcome = await client.create({ model: 'm', ...params }).catch((error) => error);
    found.push(outcome.kind ? outcome.contextOverflow : false);
  }
  return found;
}

describe.each([
  ['an unknown server', {}],
  ['Ollama', OLLAMA],
])('on %s', (_, fields) => {
  test.each([
    ['text', { input: words(5000) }],
    ['instructions', { instructions: words(3000), input: words(2000) }],
    ['a result', { input: [loop[0], { ...loop[1], output: words(5000) }] }],
    ['Chinese', { input: '这封信写得很长'.repeat(3000) }],
  ])('fewer tokens than %s must have is a cut', async (_, params) => {
    expect(await cuts([[params, 3900]], fields)).toEqual([true]);
  });

  test.each([
    ['a picture', { input: [user([picture])] }, 2048],
    ['cached input', { input: words(5000) }, [2000, 3000]],
    [
      'reasoning',
      { input: [{ ...thought, content: [{ type: 'reasoning_text', text: words(5000) }] }, user('Go')] },
      2001,
    ],
    [
      'thoughts in an answer',
      { input: [{ role: 'assistant', content: `<think>${words(5000)}</think>` }, user('Go')] },
      2001,
    ],
    ['a compaction', { input: [user(words(5000)), { type: 'compaction', encrypted_content: 'x' }, user('Go')] }, 2001],
    ['white space and rules', { input: `${' '.repeat(50_000)}${'-'.repeat(50_000)}` }, 2001],
    ['a stub', { input: words(5000) }, 9],
    ["truncation: 'auto'", { input: words(5000), truncation: 'auto' }, 2001],
  ])('a low count that %s explains is no cut', async (_, params, count) => {
    expect(await cuts([[params, count]], fields)).toEqual([false]);
  });

  const start = [user(words(1000))];
  const longer = [...start, user(words(700))];

  test('a history whose count stops growing is cut, though its text alone would not show it', async () => {
    expect(await cuts([[{ input: longer }, 3900]], fields)).toEqual([false]);
    expect(
      await cuts(
        [
          [{ input: start }, 3900],
          [{ input: longer }, 3900],
        ],
        fields,
      ),
    ).toEqual([false, true]);
  });

  test.each([
    [
      'reasoning was dropped',
      { input: [...start, thought, ...loop] },
      { input: [...start, thought, ...loop, user('Go')] },
    ],
    ['the template left the tools out', { input: start, tools }, { input: [...start, ...loop], tools }],
    [
      'a picture was dropped',
      { input: [...start, user([picture])] },
      { input: [...start, user([picture]), user('Go')] },
    ],
    [
      'a search had added to it',
      { input: start, tools: [{ type: 'web_search' }], tool_choice: 'none' },
      { input: longer, tools: [{ type: 'web_search' }], tool_choice: 'none' },
    ],
    ['the model is another', { input: start }, { input: longer, model: 'other' }],
    ['the instructions changed', { input: start, instructions: words(900) }, { input: longer }],
    ['it is another history', { input: [user('text '.repeat(1000))] }, { input: longer }],
  ])('a count may fall where %s', async (_, first, second) => {
    expect(
      await cuts(
        [
          [first, 3900],
          [second, 2001],
        ],
        fields,
      ),
    ).toEqual([false, false]);
  });

  test("a stub's constant count is no measure of a history", async () => {
    expect(
      await cuts(
        [
          [{ input: [user('Hi')] }, 5001],
          [{ input: [user('Hi'), user(words(900))] }, 5001],
        ],
        fields,
      ),
    ).toEqual([false, false]);
  });

  test('no history is found cut on a server that reads it all', async () => {
    const text = fc
      .tuple(fc.string({ unit: 'grapheme', minLength: 1 }), fc.integer({ min: 1, max: 600 }))
      .map(([unit, count]) => unit.repeat(count));
    const history = fc.array(fc.record({ role: fc.constantFrom('user', 'assistant', 'system'), content: text }), {
      maxLength: 8,
    });
    const countOf = (input) => input.reduce((sum, { content }) => sum + 3 + Math.ceil(content.length / 4), 1501);
    const property = fc.asyncProperty(history, async (items) => {
      const inputs = items.map((_, index) => items.slice(0, index + 1));
      expect(
        await cuts(
          inputs.map((input) => [{ input }, countOf(input)]),
          fields,
        ),
      ).not.toContain(true);
    });
    await fc.assert(property, { numRuns: 30 });
  });
});

test('a count that is round is a cut only if Ollama says that it is the window', async () => {
  const full = json(responseOf([], { ...OLLAMA, model: 'm', usage: usage(4096) }));
  const windows = (context_length) =>
    json({
      models: [
        { name: 'other', context_length: 4096 },
        { name: 'm:latest', context_length },
      ],
    });
  const server = await loopback(full, windows(4096), full, windows(8192), full, json({}, 500));
  const ask = () => server.client().create({ model: 'm', input: words(4000) });
  expect((await failure(ask())).contextOverflow).toBe(true);
  expect([(await ask()).status, (await ask()).status]).toEqual(['completed', 'completed']);
  expect(server.requests.map(({ url }) => url)).toEqual(Array(3).fill(['/v1/responses', '/api/ps']).flat());
});

test('the loop over a stream that was cut sees no terminal event, and the error has the answer', async () => {
  const client = new ResponsesClient(scriptedServer(['A part.'], { dialect: 'ollama' }).clientOptions);
  const types = [];
  const read = async () => {
    for await (const { type } of client.stream({ model: 'm', input: words(9000) })) types.push(type);
  };
  expect((await failure(read())).partial.output_text).toBe('A part.');
  expect(types.at(-1)).toBe('response.output_item.done');
});
