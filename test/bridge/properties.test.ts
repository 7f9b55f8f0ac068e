import fc from 'fast-check';
import { ResponsesError, readStream } from 'responses-client';
import { expect, test } from 'vitest';
import { convertRequest } from '../../src/bridge/request/convert-request.ts';
import { calls, chatFrames, chunk, DONE, fn, says, stops, streamed } from './chat.ts';

const ODD = [null, '', 0, -1, true, [], {}, [null], [[]], { toString: null }, '__proto__', 'constructor', '{', '{}'];

function pathsIn(value, path = []) {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return children.flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])]);
}

/** `sample` with a few of its values replaced. Random JSON alone would rarely get past the first check. */
function damaged(sample) {
  const value = fc.oneof(fc.constantFrom(...ODD), fc.jsonValue({ maxDepth: 2 }));
  return fc.array(fc.tuple(fc.constantFrom(...pathsIn(sample)), value), { maxLength: 3 }).map((edits) => {
    const copy = structuredClone(sample);
    for (const [path, replacement] of edits) {
      const parent = path.slice(0, -1).reduce((node, key) => node?.[key], copy);
      if (typeof parent === 'object' && parent !== null) parent[path.at(-1)] = structuredClone(replacement);
    }
    return JSON.parse(JSON.stringify(copy));
  });
}

const custom = { type: 'custom', name: 'c', format: { type: 'grammar', syntax: 'lark', definition: 'x' } };
const REQUEST = {
  model: 'm',
  instructions: 'Be brief.',
  input: [
    { type: 'additional_tools', tools: [{ type: 'namespace', name: 'n', description: 'N', tools: [custom] }] },
    { role: 'user', content: [{ type: 'input_image', image_url: 'data:,', detail: 'low' }] },
    { type: 'reasoning', summary: [{ text: 'Hm' }], encrypted_content: 'chat-bridge-1:{"details":[1]}' },
    { type: 'function_call', call_id: '1', name: 'f', arguments: '{}' },
    { type: 'custom_tool_call', call_id: '2', name: 'c', namespace: 'n', input: 'x' },
    { type: 'function_call_output', call_id: '1', output: [{ type: 'input_text', text: 'x' }] },
    { type: 'custom_tool_call_output', call_id: '2', output: 'y' },
  ],
  tools: [fn('f', { strict: true }), { type: 'web_search' }],
  tool_choice: { type: 'allowed_tools', mode: 'auto', tools: [{ type: 'function', name: 'f' }] },
  text: { format: { type: 'json_schema', name: 'a', schema: {} }, verbosity: 'low' },
  reasoning: { effort: 'low', mode: 'pro' },
  include: ['message.output_text.logprobs'],
  max_output_tokens: 20,
};

const REPLY = [
  chunk({ reasoning: 'a', reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'a' }, { text: 'b' }] }),
  { ...says([{ type: 'thinking', thinking: [{ text: 'b' }] }, { text: 'Hi[1]' }]), citations: ['u'], model: 'm' },
  {
    choices: [{ delta: { content: '!', refusal: 'No' }, logprobs: { content: [{ token: '!', top_logprobs: [{}] }] } }],
  },
  calls({ index: 0, id: 'x', name: 'f', args: '{"a"', extra_content: {} }, { index: 1, name: 'n__c', args: '{}' }),
  calls({ index: 0, args: ':1}' }),
  { ...stops(), usage: { prompt_tokens: 1, completion_tokens: 2, prompt_tokens_details: { cached_tokens: 1 } } },
];

test('any JSON request converts, or is refused with the name of a field', () => {
  const outcomes = new Set();
  const property = fc.property(fc.oneof(damaged(REQUEST), fc.dictionary(fc.string(), fc.jsonValue())), (request) => {
    try {
      outcomes.add(JSON.stringify(convertRequest(request).chat) && 'converted');
    } catch (error) {
      expect(error).toBeInstanceOf(ResponsesError);
      expect(error).toMatchObject({ status: 400, param: expect.any(String) });
      outcomes.add('refused');
    }
  });
  fc.assert(property, { numRuns: 2000 });
  expect(outcomes.size).toBe(2);
});

test('any JSON reply ends in one terminal event, and its deltas add up to its output', async () => {
  const statuses = new Set();
  const property = fc.asyncProperty(fc.oneof(damaged(REPLY), fc.array(fc.jsonValue())), async (chunks) => {
    const { events, response } = await streamed(chatFrames(...chunks.map((each) => JSON.stringify(each))), REQUEST);
    statuses.add(response.status);
    expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
    expect(events.filter(({ type }) => /^response\.(completed|incomplete|failed)$/.test(type))).toEqual([
      events.at(-1),
    ]);
    if (response.status === 'failed') return;
    const bare = [
      ...events.slice(0, -1).filter(({ type }) => !type.endsWith('.done')),
      { ...events.at(-1), response: { ...response, output: [] } },
    ];
    const folded = await readStream(
      chatFrames(...bare.map((event) => ({ ...event, sequence_number: undefined }))),
    ).final();
    const texts = ({ output }) =>
      output.map((item) => item.arguments ?? item.input ?? item.content?.map((part) => part.text ?? part.refusal));
    expect(texts(folded)).toEqual(texts(response));
  });
  await fc.assert(property, { numRuns: 500 });
  expect([...statuses].sort()).toEqual(['completed', 'failed']);
});

test('a stream cut anywhere before its finish_reason fails, and one split anywhere does not', async () => {
  const bytes = new TextEncoder().encode(chatFrames(says('春天'), stops(), DONE));
  const finishedAt = bytes.length - chatFrames(DONE).length - 2;
  for (let at = 0; at < bytes.length; at++) {
    const cut = await streamed(ReadableStream.from([bytes.slice(0, at)]));
    expect(cut.response.status).toBe(at < finishedAt ? 'failed' : 'completed');
    const split = await streamed(ReadableStream.from([bytes.slice(0, at), bytes.slice(at)]));
    expect(split.response.output[0].content[0].text).toBe('春天');
  }
});
