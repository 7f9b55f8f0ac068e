import { inspect } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { ResponseAccumulator } from 'responses-client';
import { expect, test } from 'vitest';
import { outputText } from '../../../src/protocol/output.ts';
import { added, completed, delta, done, message } from '../../support/wire.ts';

setFlagsFromString('--expose-gc');
const gc = runInNewContext('gc');

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const at = (item, part = 0) => ({ item_id: `msg_${item}`, output_index: item, content_index: part });
const opened = (index) => added({ ...message('', `msg_${index}`), status: 'in_progress', content: [] }, index);
const logprob = (index) => ({ token: `${index}`, logprob: -1, top_logprobs: [] });
const citation = (index) => ({ type: 'url_citation', url: 'u', title: 't', start_index: index, end_index: index });
const cited = (index, place = at(0)) => ({
  type: 'response.output_text.annotation.added',
  ...place,
  annotation_index: index,
  annotation: citation(index),
});
const shell = (name, index, fields) => ({ type: `response.${name}`, output_index: 0, command_index: index, ...fields });

const GROWING = {
  logprobs: (count) => times(count, (index) => ({ ...delta('a'), logprobs: [logprob(index)] })),
  items: (count) => times(count, (index) => delta('a', at(index))),
  'items that all close at the end': (count) => [
    ...times(count, opened),
    ...times(count, (index) => done(message('a', `msg_${index}`), index)),
  ],
  parts: (count) => times(count, (index) => delta('a', at(0, index))),
  annotations: (count) => [delta('a', at(0)), ...times(count, (index) => cited(index))],
  commands: (count) => times(count, (index) => shell('shell_call_command.added', index, { command: 'ls' })),
  'results of commands': (count) =>
    times(count, (index) => shell('shell_call_output_content.delta', index, { delta: { stdout: 'a' } })),
};

function snapshotsOf(events) {
  const accumulator = new ResponseAccumulator();
  return events.map((event) => {
    accumulator.add(event);
    return accumulator.snapshot;
  });
}

function lastSnapshotOf(events) {
  const accumulator = new ResponseAccumulator();
  for (const event of events) accumulator.add(event);
  return accumulator.snapshot;
}

/** Every snapshot is kept, so the memory counts whatever was copied or joined to make them. */
function bytesForEachSnapshot(events) {
  gc();
  const before = process.memoryUsage().heapUsed;
  const snapshots = snapshotsOf(events);
  gc();
  return (process.memoryUsage().heapUsed - before) / snapshots.length;
}

test.each(Object.entries(GROWING))('a snapshot of many %s does not copy them', (_, eventsOf) => {
  // A copy of the list in each snapshot would come to 32,000 bytes on average.
  expect(bytesForEachSnapshot(eventsOf(8000))).toBeLessThan(8000);
});

test.each(Object.entries(GROWING))('a snapshot of many %s that is read late shows its own moment', (_, eventsOf) => {
  const events = eventsOf(150);
  const snapshots = snapshotsOf(events);
  for (const count of [1, 64, 65, 100, events.length]) {
    expect(snapshots[count - 1]).toStrictEqual(lastSnapshotOf(events.slice(0, count)));
  }
});

test('snapshots along the way are right, whichever items and parts change and in whatever order', () => {
  const index = fc.nat(6);
  const event = fc.oneof(
    fc.tuple(fc.string(), index, index).map(([text, item, part]) => delta(text, at(item, part))),
    fc.tuple(index, index, index).map(([place, item, part]) => cited(place, at(item, part))),
    fc.tuple(fc.string(), index).map(([text, item]) => done(message(text, `msg_${item}`), item)),
    index.map(opened),
  );
  fc.assert(
    fc.property(fc.array(event, { maxLength: 40, size: 'max' }), (events) => {
      for (const [position, snapshot] of snapshotsOf(events).entries()) {
        expect(snapshot).toStrictEqual(lastSnapshotOf(events.slice(0, position + 1)));
        expect(snapshot.output_text).toBe(outputText(snapshot.output));
      }
    }),
    { numRuns: 50 },
  );
});

test('a long list can be cloned, written as JSON, frozen and replaced like any other', () => {
  const take = () => lastSnapshotOf(GROWING.items(100));
  expect(structuredClone(take()).output).toHaveLength(100);
  expect(JSON.parse(JSON.stringify(take())).output).toHaveLength(100);
  const frozen = Object.freeze(take());
  expect(frozen.output).toBe(frozen.output);
  expect(Object.assign(take(), { output: [] }).output).toEqual([]);
});

test.each(Object.entries(GROWING))('a finished response with many %s is plain data', (_, eventsOf) => {
  const response = lastSnapshotOf([...eventsOf(100), completed()]);
  expect(inspect(response, { depth: null })).not.toContain('Getter');
});
