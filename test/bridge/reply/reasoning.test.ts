import { describe, expect, test } from 'vitest';
import { bridgeOver, calls, chunk, completion, DONE, says, stops, streamed } from '../chat.ts';

const user = { role: 'user', content: 'Hi' };

async function sentBack(output) {
  const { post, sent } = bridgeOver([completion({ content: 'Done' })]);
  await post({ input: [...output, user] });
  return sent[0].body.messages[0];
}

describe.each([undefined, { summary: 'auto' }])('with the reasoning setting %j', (reasoning) => {
  test.each([
    [[chunk({ reasoning_content: 'Hm' }), says('Nine')], { reasoning_content: 'Hm', content: 'Nine' }],
    [[chunk({ reasoning: 'Hm' }), says('Nine')], { reasoning: 'Hm', content: 'Nine' }],
    [[says('<think>\nHm\n</think>\n\nNine')], { content: '<think>\nHm\n</think>\n\nNine' }],
  ])('reasoning goes back as it came, from encrypted_content alone (%#)', async (chunks, expected) => {
    const [{ encrypted_content }, message] = (await streamed([...chunks, stops()], { reasoning })).response.output;
    const replayed = [{ type: 'reasoning', summary: [], encrypted_content }, message];
    expect(await sentBack(replayed)).toEqual({ role: 'assistant', ...expected });
  });
});

test.each([
  [{ summary: 'auto' }, 'reasoning_summary_text', { summary: [{ type: 'summary_text', text: 'Hm' }] }],
  [{ generate_summary: 'concise' }, 'reasoning_summary_text', { summary: [{ text: 'Hm' }] }],
  [{ effort: 'low', summary: null }, 'reasoning_text', { summary: [], content: [{ text: 'Hm' }] }],
])('with %j, reasoning is shown once, as %s', async (reasoning, kind, item) => {
  const { events, response } = await streamed([chunk({ reasoning_content: 'Hm' }), stops()], { reasoning });
  expect(events.filter(({ delta }) => delta)).toMatchObject([{ type: `response.${kind}.delta`, delta: 'Hm' }]);
  expect(response.output).toMatchObject([item]);
});

describe('a leading <think> block', () => {
  const TEXT = '<think>Five and four.</think>\n\nNine.';

  test.each([
    ['in one chunk', [says(TEXT), stops()]],
    ['a character at a time', [...[...TEXT].map(says), stops()]],
    ['in parts', [says([{ type: 'text', text: TEXT.slice(0, 4) }, TEXT.slice(4)]), stops()]],
    ['in a whole reply', completion({ content: TEXT })],
  ])('is reasoning, %s', async (_, reply) => {
    expect((await streamed(reply)).response.output).toMatchObject([
      { type: 'reasoning', content: [{ text: 'Five and four.' }] },
      { type: 'message', content: [{ text: 'Nine.' }] },
    ]);
  });

  test('that the token limit cuts is no answer', async () => {
    const { response } = await streamed([says('<think>Five </'), stops('length')]);
    expect(response).toMatchObject({
      status: 'incomplete',
      output: [{ type: 'reasoning', content: [{ text: 'Five </' }] }],
    });
  });

  test.each([
    ['says stop', [says('<think>Five and'), stops()], 'incomplete'],
    ['says stop in a whole reply', completion({ content: '<think>Five and' }), 'incomplete'],
    ['gives no reason', [says('<think>'), DONE], 'failed'],
    ['has a call from it', [says('<think>Hm'), calls({ name: 'f', args: '{}' }), stops()], 'completed'],
  ])('that is never closed, from a server that %s', async (_, reply, status) => {
    expect((await streamed(reply)).response.status).toBe(status);
  });

  test('leaves no blank message before a call, and text that only looked like one keeps its place', async () => {
    const typesAfter = async (text) =>
      (await streamed([says(text), calls({ name: 'f', args: '{}' }), stops()])).response.output.map(({ type }) => type);
    expect(await typesAfter('<think>Hm</think>\n\n')).toEqual(['reasoning', 'function_call']);
    expect(await typesAfter('<th')).toEqual(['message', 'function_call']);
  });

  test("keeps its tokens out of the answer's logprobs", async () => {
    const tokensOf = async (...tokens) => {
      const chunks = tokens.map((token) => ({
        choices: [{ delta: { content: token }, logprobs: { content: [{ token, logprob: -1 }] } }],
      }));
      return (await streamed([...chunks, stops()])).response.output
        .at(-1)
        .content[0].logprobs.map(({ token }) => token);
    };
    expect(await tokensOf('<think>', 'Hm', '</think>', '\n', 'Ni', 'ne')).toEqual(['Ni', 'ne']);
    expect(await tokensOf(' ', '<', 'b>')).toEqual([' ', '<', 'b>']);
  });
});
