import fc from 'fast-check';
import { ResponseAccumulator } from 'responses-client';
import { expect, test } from 'vitest';
import { completed, delta, done, message } from '../../support/wire.ts';

const maybe = (...values) => fc.constantFrom(...values, undefined);
const NAMES = ['output_text', 'refusal', 'reasoning_summary_text', 'function_call_arguments'];

const place = fc.record({
  type: fc.constantFrom(...NAMES.map((name) => `response.${name}.delta`)),
  item_id: maybe('a', 'b'),
  output_index: maybe(0, 0, 1),
  content_index: maybe(0, 0, 1),
  summary_index: maybe(0, 1),
});
const oddity = fc.oneof(
  { weight: 5, arbitrary: fc.constant({}) },
  fc.constantFrom(
    { sequence_number: 0 },
    { sequence_number: undefined },
    { sequence_number: 'a' },
    { obfuscation: 1 },
    { content_index: 1 },
  ),
  fc.constant({ logprobs: [{ token: 'a', logprob: 0, top_logprobs: [] }] }),
);
const run = fc
  .tuple(place, fc.array(fc.tuple(fc.string({ maxLength: 2 }), oddity), { minLength: 2, maxLength: 5 }))
  .map(([at, deltas]) => deltas.map(([delta, odd]) => ({ ...at, delta, ...odd })));
const closing = fc.constantFrom([done(message('Whole', 'a'), 0)], [done(message('', 'b'), 1)]);

/** Taking a snapshot ends a run, so one after every event has each delta go the long way. */
function fold(events, isSnapshotDue) {
  const warnings = [];
  const accumulator = new ResponseAccumulator({ onWarning: ({ message }) => warnings.push(message) });
  const delivered = events.map((event, index) => {
    const placed = accumulator.add(event);
    if (isSnapshotDue(index)) void accumulator.snapshot;
    return placed;
  });
  return { delivered, warnings, snapshot: accumulator.snapshot, cursor: accumulator.cursor };
}

test('a run of deltas comes to the same as each of them by itself', () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(run, run, closing), { maxLength: 6 }), (lists) => {
      const events = lists.flat().map((event, sequence_number) => ({ sequence_number, ...event }));
      const expected = fold(events, () => true);
      expect(fold(events, () => false)).toEqual(expected);
      expect(fold(events, (index) => index % 3 === 0)).toEqual(expected);
    }),
    { numRuns: 300 },
  );
});

test('a caller may use one object for every event', () => {
  const accumulator = new ResponseAccumulator();
  const event = { ...delta('a'), item_id: undefined };
  for (const output_index of [0, 0, 1, 1]) accumulator.add(Object.assign(event, { output_index }));
  accumulator.add(completed());
  expect(accumulator.final().output.map(({ content }) => content[0].text)).toEqual(['aa', 'aa']);
});
