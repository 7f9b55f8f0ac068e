import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serve } from '../../src/serve/listen.ts';

async function listen(handler, options) {
  const listener = await serve(handler, options);
  onTestFinished(() => listener.close());
  return listener;
}

test('a request and its reply pass through whole', async () => {
  const { url } = await listen(async (request) =>
    Response.json([request.url, request.headers.get('x-a'), await request.text()], { status: 201 }),
  );
  const response = await fetch(`${url}//other/v1?q=1`, { method: 'POST', headers: { 'x-a': 'b' }, body: '春' });
  expect([response.status, await response.json()]).toEqual([201, [`${url}//other/v1?q=1`, 'b', '春']]);
});

test.each([
  ['declared', () => 'x'.repeat(11)],
  ['undeclared', () => new Blob(['x'.repeat(11)]).stream()],
])('a body past the limit gets a 413 (length %s)', async (_, body) => {
  const handler = vi.fn();
  const { url } = await listen(async (request) => handler(await request.text()), { maxBodyBytes: 10 });
  expect((await fetch(url, { method: 'POST', body: body(), duplex: 'half' })).status).toBe(413);
  expect(handler).not.toHaveBeenCalled();
});

test.each([
  [413, 'too large', { maxBodyBytes: 10 }],
  [401, 'turned away unread', { maxBodyBytes: Infinity }],
])('a caller that goes on sending after a %i (%s) gets the reply, and is hung up on', async (status, _, options) => {
  const { url } = await listen(() => new Response('No', { status: 401 }), options);
  const wire = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  wire.write('POST / HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: 999999999\r\n\r\n');
  const sending = setInterval(() => wire.write(Buffer.alloc(10_000)), 20);
  onTestFinished(() => clearInterval(sending));
  expect(String(await once(wire, 'data'))).toMatch(new RegExp(`^HTTP/1.1 ${status} .*connection: close`, 'is'));
  await new Promise((resolve) => wire.on('close', resolve));
});

test('a caller that reads only after it has sent a large body still gets its 413', async () => {
  const { url } = await listen((request) => request.text(), { maxBodyBytes: 100_000 });
  const wire = connect(Number(new URL(url).port), '127.0.0.1').pause();
  const size = 16 * 2 ** 20;
  wire.write(`POST / HTTP/1.1\r\nhost: 127.0.0.1\r\ntransfer-encoding: chunked\r\n\r\n${size.toString(16)}\r\n`);
  wire.write(Buffer.alloc(size));
  expect(await new Promise((resolve) => wire.write('\r\n0\r\n\r\n', resolve))).toBeFalsy();
  expect((await wire.toArray()).join('')).toMatch(/^HTTP\/1.1 413 /);
});

test("an idle connection is kept for longer than a load balancer's 60 s", async () => {
  const response = await fetch((await listen(() => new Response('Hi'))).url);
  expect(Number(/timeout=(\d+)/.exec(response.headers.get('keep-alive'))[1])).toBeGreaterThan(60);
});

test('a handler that throws gives a 500 without its detail', async () => {
  const { url } = await listen(() => Promise.reject(new Error('private')));
  const response = await fetch(url);
  expect(response.status).toBe(500);
  expect(await response.text()).not.toContain('private');
});

test('a body that fails does not pass for a whole one', async () => {
  const { url } = await listen(() => new Response(new ReadableStream({ pull: (body) => body.error(new Error()) })));
  await expect((await fetch(url)).text()).rejects.toThrow('terminated');
});

test('a slow caller holds the body back, and one that leaves aborts the request and cancels the body', async () => {
  let signal;
  let megabytes = 0;
  const cancel = vi.fn();
  const { url } = await listen((request) => {
    signal = request.signal;
    const pull = (body) => (++megabytes < 200 ? body.enqueue(new Uint8Array(2 ** 20)) : body.close());
    return new Response(new ReadableStream({ pull, cancel }));
  });
  const response = await fetch(url);
  await sleep(100);
  expect(megabytes).toBeLessThan(100);
  await response.body.cancel();
  await vi.waitFor(() => expect([signal.aborted, cancel.mock.calls.length]).toEqual([true, 1]), 10_000);
});

test('a caller that left before the reply began has its body cancelled', async () => {
  const caller = new AbortController();
  const cancel = vi.fn();
  const { url } = await listen(async ({ signal }) => {
    caller.abort();
    await once(signal, 'abort');
    return new Response(new ReadableStream({ cancel }));
  });
  await expect(fetch(url, { signal: caller.signal })).rejects.toThrow();
  await vi.waitFor(() => expect(cancel).toHaveBeenCalledOnce(), 10_000);
});

test('a reply with no body keeps its status and each of its cookies', async () => {
  const headers = ['a=1', 'b=2'].map((cookie) => ['set-cookie', cookie]);
  const response = await fetch((await listen(() => new Response(null, { status: 204, headers }))).url);
  expect([response.status, response.headers.getSetCookie()]).toEqual([204, ['a=1', 'b=2']]);
});

test('closing lets a request finish within the grace period', async () => {
  let closed;
  const listener = await listen(async () => {
    closed = listener.close(60_000);
    await sleep(20);
    return new Response('done');
  });
  expect(await (await fetch(listener.url)).text()).toBe('done');
  await closed;
});

test('a port in use is named', async () => {
  const port = Number(new URL((await listen(vi.fn())).url).port);
  await expect(serve(vi.fn(), { port })).rejects.toThrow(`port ${port}`);
});
