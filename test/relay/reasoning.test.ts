import { readStream } from 'responses-client';
import { relay } from 'responses-client/relay';
import { expect, test } from 'vitest';
import { loopback, sse } from '../support/loopback.ts';
import { added, completed, created, delta, done, frames, message, textPart } from '../support/wire.ts';

const on = (name, fields) => ({ type: `response.${name}`, item_id: 'rs', output_index: 0, ...fields });
const summary = { type: 'summary_text', text: 'SUMMARY' };
const raw = { type: 'reasoning_text', text: 'RAW' };
const thought = { type: 'reasoning', id: 'rs', summary: [summary], content: [raw], encrypted_content: 'SEALED' };
const answer = { item_id: 'msg_1', output_index: 1, content_index: 0 };
const ending = completed([thought, { ...message(''), content: [textPart('Hi'), raw] }]);
const events = (echo = {}) => [
  created(echo),
  added({ ...thought, summary: [], content: [] }, 0),
  on('reasoning_summary_text.delta', { delta: 'SUMMARY' }),
  on('reasoning_summary_part.done', { part: summary }),
  on('reasoning_text.delta', { content_index: 0, delta: 'RA' }),
  on('reasoning.delta', { content_index: 0, delta: 'W' }),
  on('reasoning.done', { content_index: 0, text: 'RAW' }),
  on('reasoning_part.done', { content_index: 0, part: raw }),
  on('content_part.done', { content_index: 0, part: textPart('RAW') }),
  done(thought, 0),
  delta('Hi', answer),
  on('content_part.done', { ...answer, part: raw }),
  ending,
];
const wordsIn = (wire) => ['SUMMARY', 'RA', 'SEALED'].filter((word) => wire.includes(word));

test.each([
  ['nothing', {}, {}, [], []],
  ['an effort', { reasoning: { effort: 'high' } }, {}, [], []],
  ['nothing, whatever the server echoes', {}, { reasoning: { summary: 'detailed' } }, [], []],
  ['a summary, which is not echoed', { reasoning: { summary: 'auto' } }, {}, [], ['SUMMARY']],
  ['nothing', {}, {}, ['reasoning.summary'], ['SUMMARY']],
  ['nothing', {}, {}, ['reasoning.content'], ['RA']],
  ['nothing', {}, {}, ['reasoning'], ['SUMMARY', 'RA', 'SEALED']],
])('a request for %s (%#) lets the right reasoning through', async (_, params, echo, include, words) => {
  const server = await loopback(sse(events(echo)));
  const wire = await relay(server.client().stream({ model: 'm', input: 'Hi', ...params }), { include }).text();
  expect(wordsIn(wire)).toEqual(words);
  expect(wire.includes('"delta":"SUMMARY"')).toBe(words.includes('SUMMARY'));
  expect(wire.includes('"delta":"RA"')).toBe(words.includes('RA'));
  const { output, output_text } = await readStream(wire).final();
  expect([output.map(({ type }) => type), output_text]).toEqual([['reasoning', 'message'], 'Hi']);
});

test.each([
  [{}, []],
  [{ reasoning: { summary: 'auto' } }, ['SUMMARY']],
])('a stream that made no request goes by the echo %j', async (echo, words) => {
  expect(wordsIn(await relay(readStream(frames(events(echo)))).text())).toEqual(words);
});

test('the output so far of a failure is held back in the same way', async () => {
  expect(wordsIn(await relay(readStream(frames(events().slice(0, -1)))).text())).toEqual([]);
});
