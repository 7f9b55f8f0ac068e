import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bridgeOver, completion, UPSTREAM } from './chat.ts';

const HELLO = completion({ content: 'Hello' });
const bodyOf = (length, stream = false) => JSON.stringify({ model: 'm', input: 'x'.repeat(length), stream });
const request = (body, init) => new Request(`${UPSTREAM}/responses`, { method: 'POST', body, duplex: 'half', ...init });
const route = () => bridgeOver([HELLO], { maxBytesInFlight: 1000 });

test.each([
  ['is read to its end', (reply) => reply.text()],
  ['is cancelled', (reply) => reply.body.cancel()],
  ['loses its caller', (_, caller) => caller.abort()],
])('a request past the cap gets a 503 until an open reply %s', async (_, end) => {
  const { bridge, sent } = route();
  const caller = new AbortController();
  const open = await bridge(request(bodyOf(600, true)), { signal: caller.signal });
  const busy = await bridge(request(bodyOf(600)));
  expect([busy.status, busy.headers.get('retry-after'), sent.length]).toEqual([503, '1', 1]);
  expect((await bridge(request(bodyOf(100)))).status).toBe(200);
  await end(open, caller);
  expect((await bridge(request(bodyOf(600)))).status).toBe(200);
});

test('a declared length is turned away before any of the body comes, and takes no room itself', async () => {
  const { bridge } = route();
  const stalled = () => request(new ReadableStream(), { headers: { 'content-length': '900' } });
  void bridge(stalled());
  await tick();
  expect((await bridge(request(bodyOf(600, true)))).status).toBe(200);
  expect((await bridge(stalled())).status).toBe(503);
});

test('a request that is alone may pass the cap, and one that fails gives its room back', async () => {
  const { bridge } = route();
  const statuses = [];
  for (const body of ['x'.repeat(2000), bodyOf(2000), bodyOf(2000)])
    statuses.push((await bridge(request(body))).status);
  expect(statuses).toEqual([400, 200, 200]);
});

test('a client that has the bridge as its fetch is not capped', async () => {
  const { post } = route();
  for (const _ of [1, 2]) expect((await post({ input: 'x'.repeat(900), stream: true })).status).toBe(200);
});
