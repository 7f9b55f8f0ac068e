import fc from 'fast-check';
import { ResponsesError, readStream } from 'responses-client';
import { expect } from 'vitest';
import { fallbackFor } from '../../src/bridge/fallbacks/fallbacks.ts';
import { convertRequest } from '../../src/bridge/request/convert-request.ts';
import { fuzz } from '../support/fuzz.ts';
import { bridgeOver, calls, chatFrames, chunk, completion, DONE, fn, says, stops, streamed } from './chat.ts';

/** Stand for JSON that `JSON.stringify` cannot write. */
const RAW = { '"<deep>"': '['.repeat(20_000) + ']'.repeat(20_000), '"<proto>"': '{"__proto__":{"type":"x"}}' };
const ODD = [null, '', 0, -1, 2 ** 32, 1e308, true, [], {}, [null], [[]], { toString: null }, '<deep>', '<proto>'];
const ODD_TEXT = ['__proto__', 'constructor', '{', '{}', '"', '\ud83d', 'length', 'function_call', 'system'];

const toJson = (value) => JSON.stringify(value ?? null).replace(/"<(deep|proto)>"/g, (name) => RAW[name]);

function entriesIn(value, path = []) {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return children.flatMap(([key, child]) => [[[...path, key], child], ...entriesIn(child, [...path, key])]);
}

/** `sample` with a few of its values replaced. Random JSON alone would rarely get past the first check. */
function damaged(sample) {
  const entries = entriesIn(sample);
  const path = fc.constantFrom(...entries.map(([at]) => at));
  const ownValue = fc.constantFrom(...entries.map(([, value]) => value));
  const value = fc.oneof(fc.constantFrom(...ODD, ...ODD_TEXT), ownValue, fc.jsonValue({ maxDepth: 2 }));
  return fc.array(fc.tuple(path, value), { maxLength: 3 }).map((edits) => {
    const copy = structuredClone(sample);
    for (const [at, replacement] of edits) {
      const parent = at.slice(0, -1).reduce((node, key) => node?.[key], copy);
      if (typeof parent === 'object' && parent !== null) parent[at.at(-1)] = structuredClone(replacement);
    }
    return copy;
  });
}

const custom = { type: 'custom', name: 'c', format: { type: 'grammar', syntax: 'lark', definition: 'x' } };
const REQUEST = {
  model: 'm',
  instructions: 'Be brief.',
  input: [
    { type: 'additional_tools', tools: [{ type: 'namespace', name: 'n', description: 'N', tools: [custom] }] },
    {
      role: 'user',
      content: [
        { type: 'input_image', image_url: 'data:,', detail: 'low' },
        { type: 'input_audio', audio_url: 'data:audio/wav;base64,AA' },
      ],
    },
    { role: 'developer', content: 'Go on.' },
    { role: 'assistant', content: [{ type: 'output_text', text: 'So' }] },
    { type: 'reasoning', summary: [{ text: 'Hm' }], encrypted_content: 'chat-bridge-1:{"details":[1]}' },
    { type: 'function_call', call_id: '1', name: 'f', arguments: '{}' },
    { type: 'custom_tool_call', call_id: '2', name: 'c', namespace: 'n', input: 'x' },
    { type: 'function_call_output', call_id: '1', output: [{ type: 'input_text', text: 'x' }] },
    { type: 'custom_tool_call_output', call_id: '2', output: 'y' },
    { type: 'tool_search_call', execution: 'client', call_id: '3', arguments: { query: 'a' } },
    { type: 'custom_tool_call_output', call_id: '2', name: 'c', output: 'z' },
    { type: 'tool_search_output', call_id: '3', tools: [fn('g')] },
    { type: 'agent_message', author: 'a', content: [{ type: 'encrypted_content', encrypted_content: 'x' }] },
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

const COMPLETION = {
  ...completion({
    content: 'Hi',
    reasoning_content: 'Hm',
    annotations: [{ url_citation: { url: 'u', title: 'U', start_index: 0, end_index: 2 } }],
    tool_calls: [
      { id: 'x', function: { name: 'f', arguments: '{"a":1}' }, extra_content: {} },
      { id: 'y', function: { name: 'n__c', arguments: '{"input":"a\\n"}' } },
    ],
  }),
  usage: { prompt_tokens: 1, completion_tokens: 2, total_tokens: 3 },
};

const maybe = (...values) => fc.constantFrom(undefined, ...values);
const fragment = fc.record({
  index: maybe(0, 1, 2 ** 32),
  id: maybe('', 'x', 'y', '__proto__'),
  name: maybe('f', 'f', 'n__', 'n__c', 'c'),
  args: maybe('', ' ', '{}', 'null', '{"a":1}', '{"a":', '1}', '{"input":"a', '\\', 'ud83d', '"}'),
  extra_content: maybe(undefined, { signature: 's' }),
});
/** Sound chunks in any order, which is what finds faults in joining calls and in opening and closing items. */
const shuffledReply = fc.array(
  fc.oneof(
    { arbitrary: fragment.map(calls), weight: 3 },
    fc.constantFrom(...REPLY, says('a'), says('<thi'), says('nk>'), says('</think>'), stops('length')),
  ),
);

/** Each event lies within an item, and a part, that was opened once and is closed once. */
function expectRegular(events) {
  const { output } = events.at(-1).response;
  const added = events.filter(({ type }) => type === 'response.output_item.added');
  expect(added.map((event) => event.output_index)).toEqual([...output.keys()]);
  for (const [index, item] of output.entries()) {
    const own = events.filter((event) => event.output_index === index);
    const isCutCall = item.call_id && item.status === 'incomplete';
    expect(own.map(({ type }) => type.replace('response.', '')).join(' ')).toMatch(
      isCutCall
        ? /^output_item.added( \S+delta)*$/
        : /^output_item.added( content_part.added( \S+delta| \S+annotation.added)* \S+done content_part.done|( \S+delta)* \S+(arguments|input).done)* output_item.done$/,
    );
    expect(new Set(own.map((event) => event.item_id ?? event.item.id))).toEqual(new Set([item.id]));
    if (!isCutCall) expect(own.at(-1).item).toEqual(item);
  }
}

async function expectDeltasToFold(events) {
  const { response } = events.at(-1);
  const bare = [
    ...events.slice(0, -1).filter(({ type }) => !type.endsWith('.done')),
    { ...events.at(-1), response: { ...response, output: [] } },
  ];
  const folded = await readStream(chatFrames(...bare.map(({ sequence_number, ...event }) => event))).final();
  const texts = ({ output }) =>
    output.map((item) => item.arguments ?? item.input ?? item.content?.map((part) => part.text ?? part.refusal));
  expect(texts(folded)).toEqual(texts(response));
}

async function expectSoundReply(text) {
  const { events, response } = await streamed(text, REQUEST);
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
  expect(events.filter(({ type }) => /^response\.(completed|incomplete|failed)$/.test(type))).toEqual([events.at(-1)]);
  const whole = await bridgeOver([text]).post(REQUEST);
  expect(whole.ok).toBe(response.status !== 'failed');
  if (!whole.ok) return;
  expectRegular(events);
  await expectDeltasToFold(events);

  const callIds = response.output.flatMap((item) => item.call_id ?? []);
  expect(new Set(callIds).size).toBe(callIds.length);
  const results = callIds.map((call_id) => ({ type: 'function_call_output', call_id, output: '' }));
  expect(() => convertRequest({ instructions: 'A', input: [...response.output, ...results] })).not.toThrow();
}

fuzz(
  'any JSON request converts, with every call answered in place, or is refused with the name of a field',
  fc.property(
    fc.oneof({ arbitrary: damaged(REQUEST), weight: 9 }, fc.dictionary(fc.string(), fc.jsonValue())),
    (given) => {
      let chat;
      try {
        ({ chat } = convertRequest(JSON.parse(toJson(given))));
      } catch (error) {
        expect(error).toBeInstanceOf(ResponsesError);
        expect(error).toMatchObject({ status: 400, param: expect.any(String) });
        return;
      }
      const before = JSON.stringify(chat);
      for (const { messages } of [
        chat,
        fallbackFor(chat, { status: 400, message: 'Roles must alternate' }, [])?.chat ?? chat,
      ]) {
        for (const [at, { tool_calls = [] }] of messages.entries()) {
          const answers = messages.slice(at + 1, at + 1 + tool_calls.length);
          expect(answers.map((message) => message.tool_call_id)).toEqual(tool_calls.map(({ id }) => id));
        }
      }
      expect(JSON.stringify(chat)).toBe(before);
    },
  ),
  1500,
);

fuzz(
  'any Chat stream fails, or gives regular events that fold to an output which can be sent back',
  fc.asyncProperty(fc.oneof(damaged(REPLY), shuffledReply), maybe(DONE, stops()), (chunks, ending) =>
    expectSoundReply(chatFrames(...chunks.map(toJson), ending ?? '')),
  ),
);

fuzz(
  'and so does any Chat body',
  fc.asyncProperty(damaged(COMPLETION), fc.option(fc.nat(400), { freq: 2, nil: undefined }), (body, cut) =>
    expectSoundReply(toJson(body).slice(0, cut)),
  ),
);
