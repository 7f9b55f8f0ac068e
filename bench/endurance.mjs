// What a slow consumer and 20,000 mixed calls leave behind. It needs --expose-gc, and fails if anything is left.
import assert from 'node:assert/strict';
import { subscribe } from 'node:diagnostics_channel';
import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ResponsesClient } from '../dist/index.js';

const CALLS = 20_000;
const AT_ONCE = 50;
const MB = 1024 * 1024;

const sockets = new Set();
subscribe('undici:client:connected', ({ socket }) => {
  sockets.add(socket);
  socket.once('close', () => sockets.delete(socket));
});

const client = new ResponsesClient({ baseURL: process.argv[2], maxRetries: 0 });
const shared = new AbortController().signal;
const stream = (model, options) => client.stream({ model, input: 'Hello' }, { signal: shared, ...options });
const create = (model) => client.create({ model, input: 'Hello' }, { signal: shared });
const failsWith = (kind, promise) => assert.rejects(promise, { kind });

function liveMb() {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / MB;
}

async function slowConsumer() {
  await stream('deltas 1000').final();
  const before = liveMb();
  const readings = [];
  let count = 0;
  for await (const _ of stream('deltas 500000')) {
    if (++count % 500 === 0) await sleep(100);
    if (count % 2500 === 0) readings.push(liveMb() - before);
    if (count === 20_000) break;
  }
  console.log(
    `- A consumer that took 5,000 events a second, with 130 MB on offer, held at most ${Math.max(...readings).toFixed(1)} MB more than before it began.`,
  );
  assert.ok(Math.max(...readings) < 5, 'memory grew behind a slow consumer');
}

async function untilText(events, act) {
  for await (const _ of events.text()) if (act()) break;
}

const ENDINGS = [
  async () => assert.equal((await stream('deltas 20').final()).status, 'completed'),
  async () => assert.equal((await create('deltas 20')).status, 'completed'),
  () => failsWith('http', create('unknown')),
  () => failsWith('connection', stream('cut 10').final()),
  () => failsWith('timeout', stream('stall 10', { idleTimeoutMs: 5 }).final()),
  () => untilText(stream('stall 10'), () => true),
  () => {
    const controller = new AbortController();
    return failsWith(
      'aborted',
      untilText(stream('stall 10', { signal: controller.signal }), () => controller.abort()),
    );
  },
  () => {
    const events = stream('deltas 20');
    events.abort();
    return failsWith('aborted', events.final());
  },
];

async function mixedCalls(count) {
  let started = 0;
  const worker = async () => {
    while (started < count) await ENDINGS[started++ % ENDINGS.length]();
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  // The server's Keep-Alive header has idle connections close after a few seconds.
  await sleep(7000);
  return liveMb();
}

await slowConsumer();
const warm = await mixedCalls(4000);
const grownMb = (await mixedCalls(CALLS)) - warm;
const left = {
  sockets: sockets.size,
  timers: process.getActiveResourcesInfo().filter((name) => name === 'Timeout').length,
  listeners: getEventListeners(shared, 'abort').length,
};
console.log(
  `- ${CALLS.toLocaleString('en')} calls, ${AT_ONCE} at a time, left ${left.sockets} sockets, ${left.timers} timers and ${left.listeners} listeners, and changed the heap by ${grownMb.toFixed(1)} MB.`,
);
assert.deepEqual(left, { sockets: 0, timers: 0, listeners: 0 });
assert.ok(grownMb < 2, 'the heap grew');
