import fc from 'fast-check';
import { readStream } from 'responses-client';
import { afterEach, expect, test, vi } from 'vitest';
import { DEFAULT_LIMITS } from '../../../src/core/limits.ts';
import { EventFeed } from '../../../src/stream/decode/event-feed.ts';
import { Orderer } from '../../../src/stream/decode/orderer.ts';
import { Body } from '../../../src/transport/body/body.ts';
import { collect, failure, frames, textEvents } from '../../support/wire.ts';

afterEach(() => vi.useRealTimers());

/** Pushes events written as `3a`: number 3, payload a. `-a` has no number, and `3k` is a keepalive. */
function order(script, cursor?) {
  const delivered = [];
  const orderer = new Orderer((event) => delivered.push(event.name), cursor);
  for (const name of script.split(' ')) {
    const sequence_number = name.startsWith('-') ? undefined : Number.parseInt(name, 10);
    orderer.push({ type: name.endsWith('k') ? 'keepalive' : 'x', sequence_number, name }, name);
  }
  return delivered.join(' ');
}

test('a gap is given up on before it holds many large events, and a large repeat is still dropped', () => {
  const delivered = [];
  const orderer = new Orderer((event) => delivered.push(event.sequence_number));
  const large = 'A'.repeat(6_000_000);
  for (const sequence_number of [0, 2, 3]) orderer.push({ type: 'x', sequence_number }, large);
  expect(delivered).toEqual([0]);
  for (const sequence_number of [4, 4]) orderer.push({ type: 'x', sequence_number }, large);
  expect([delivered, orderer.trusted]).toEqual([[0, 2, 3, 4], true]);
});

test.each([
  ['the first number is the baseline', '7a 8a', '7a 8a'],
  ['an early event waits for the missing one', '0a 2a 3a 1a', '0a 1a 2a 3a'],
  ['an event behind the baseline is delivered at once', '5a 3a 6a', '5a 3a 6a'],
  ['a repeat is dropped, delivered or held', '0a 0a 2a 2a 1a 1a', '0a 1a 2a'],
  ['an unnumbered event releases what is held and is never a repeat', '0a 2a -a -a', '0a 2a -a -a'],
  ['a reused number ends all ordering and all dropping', '0a 3a 0b 0b 9a 5a', '0a 3a 0b 0b 9a 5a'],
  ['a keepalive in the sequence fills its place', '0a 2a 1k 3a', '0a 1k 2a 3a'],
  ['a keepalive with a count of its own disturbs nothing', '0a 1a 0k 2k 2a 2a 3a', '0a 1a 0k 2k 2a 3a'],
])('%s', (_, arrival, delivery) => expect(order(arrival)).toBe(delivery));

test('after a resume, everything up to the cursor is dropped whatever it holds', () => {
  expect(order('2z 3z 5a 4a', 3)).toBe('4a 5a');
});

test('a full buffer is released without waiting', () => {
  const ahead = Array.from({ length: 300 }, (_, i) => `${i + 2}a`).join(' ');
  expect(order(`0a ${ahead}`)).toBe(`0a ${ahead}`);
});

test('deltas under one number are told apart by their text or their size', () => {
  for (const other of [{ delta: 'b' }, { delta: 'a', item_id: 'msg_2' }]) {
    const delivered = [];
    const orderer = new Orderer((event) => delivered.push(event));
    const [first, second] = [{ delta: 'a' }, other].map((fields) => ({ type: 'x', sequence_number: 0, ...fields }));
    for (const event of [first, first, second]) orderer.push(event, JSON.stringify(event));
    expect(delivered).toEqual([first, second]);
  }
});

test('large events are told apart, and their repeats dropped', () => {
  const [a, b] = [`1${'a'.repeat(20_000)}`, `1${'a'.repeat(19_999)}b`];
  expect(order(`0a ${a} ${a} ${b}`)).toBe(`0a ${a} ${b}`);
});

const events = textEvents(['a', 'b', 'b', 'c']);

test('any shuffle with repeats, after the first event, is delivered in order', async () => {
  const rest = [...events.slice(1), ...events];
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(rest, { minLength: rest.length }), async (shuffled) => {
      expect(await collect(readStream(frames([events[0], ...shuffled])))).toEqual(events);
    }),
  );
});

test('one timer releases everything behind any number of gaps', async () => {
  vi.useFakeTimers();
  async function* gappy() {
    yield frames([events[0], events[3], events[5]]);
    await new Promise(() => {});
  }
  const stream = readStream(gappy());
  stream.final();
  await vi.advanceTimersByTimeAsync(49);
  expect(stream.snapshot.output_text).toBe('');
  await vi.advanceTimersByTimeAsync(1);
  expect(stream.snapshot.output_text).toBe('ab');
  expect(vi.getTimerCount()).toBe(0);
});

test('a broken connection releases what is held before it fails', async () => {
  async function* broken() {
    yield frames([events[0], events[3]]);
    throw new Error('reset');
  }
  expect(await failure(readStream(broken()).final())).toMatchObject({
    kind: 'connection',
    partial: { output_text: 'a' },
  });
});

test('an event that arrived in time is put in its place, however slow the consumer', async () => {
  vi.useFakeTimers();
  const body = new Body({ pull() {}, cancel() {} });
  const feed = new EventFeed(body, { limits: DEFAULT_LIMITS, cursor: 0, wake() {} });
  body.push(frames([events[2]]));
  expect(feed.next()).toBeUndefined();
  body.push(frames([events[1]]));
  await vi.advanceTimersByTimeAsync(100);
  expect([feed.next(), feed.next()]).toEqual([events[1], events[2]]);
});

test('a gap that follows an expired wait gets a wait of its own', async () => {
  vi.useFakeTimers();
  const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  async function* gappy() {
    yield frames([events[0], events[2]]);
    await after(100);
    yield frames([events[4]]);
    await after(10);
    yield frames([events[3], ...events.slice(5)]);
  }
  const delivered = collect(readStream(gappy()));
  await vi.advanceTimersByTimeAsync(200);
  expect(await delivered).toEqual([events[0], ...events.slice(2)]);
});
