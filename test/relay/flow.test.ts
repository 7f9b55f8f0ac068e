import { once } from 'node:events';
import { get } from 'node:http';
import { connect, createServer } from 'node:http2';
import { setImmediate as turn } from 'node:timers/promises';
import { readStream } from 'responses-client';
import { relay, relayTo } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loopback, sse, untilHeldBack } from '../support/loopback.ts';
import { completed, delta, frame, textEvents } from '../support/wire.ts';
import { modelServer } from './model-server.ts';

const request = { model: 'm', input: 'Hi' };

/** A stream that makes each delta only when it is asked for one. */
function counted(total, text) {
  const source = { made: 0 };
  function* chunks() {
    for (; source.made < total; source.made++) yield frame(delta(text));
    yield frame(completed());
  }
  return Object.assign(source, { stream: readStream(chunks()) });
}

/** A web server that relays `makeStream()`, and the promises of its relays. */
async function site(makeStream, options?) {
  const [relays, responses] = [[], []];
  const { baseURL: url } = await loopback((response) => {
    response.setHeader('x-app', 'mine');
    responses.push(response);
    relays.push(relayTo(response, makeStream(), options));
  });
  return { url, relays, responses };
}

test('a web body takes events only as fast as it is read', async () => {
  const source = counted(1000, 'x');
  const reader = relay(source.stream, { onResponse() {} }).body.getReader();
  for (let read = 0; read < 5; read++) await reader.read();
  await turn();
  expect(source.made).toBeLessThan(10);
  await reader.cancel();
});

test('a Node response takes events only as fast as its socket, and goes on when it drains', async () => {
  const source = counted(500, 'x'.repeat(50_000));
  let outgoing;
  const { baseURL } = await loopback((response) => {
    outgoing = response;
    return relayTo(response, source.stream);
  });
  const [incoming] = await once(get(baseURL), 'response');
  await untilHeldBack(outgoing, () => source.made);
  expect(source.made).toBeLessThan(500);
  expect(outgoing.writableLength).toBeLessThan(200_000);
  expect((await readStream(incoming).final()).output_text.length).toBe(25_000_000);
});

test('a silence is filled with comments, which do not pile up and which end with the stream', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const reader = relay(readStream(new ReadableStream())).body.getReader();
  const received = [];
  const read = () => reader.read().then(({ value }) => received.push(new TextDecoder().decode(value)));
  await read();
  read();
  await vi.advanceTimersByTimeAsync(14_999);
  expect(received).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(150_001);
  for (let count = 0; count < 5; count++) read();
  await turn();
  expect(received).toEqual(Array(3).fill(': keep-alive\n\n'));
  await reader.cancel();
  expect(vi.getTimerCount()).toBe(0);
});

test('a Node response gets comments in a silence too, and none after its end', async () => {
  let model;
  const body = new ReadableStream({ start: (controller) => (model = controller) });
  let write;
  const relays = [];
  const { baseURL } = await loopback((response) => {
    write = vi.spyOn(response, 'write');
    relays.push(relayTo(response, readStream(body), { keepAliveMs: 5 }));
  });
  const reading = readStream(await fetch(baseURL)).final();
  await vi.waitUntil(() => write.mock.calls.length >= 3, 20_000);
  expect(write.mock.calls.slice(0, 3).flat()).toEqual(Array(3).fill(': keep-alive\n\n'));
  model.enqueue(textEvents(['Hi']).map(frame).join(''));
  expect((await reading).output_text).toBe('Hi');
  await relays[0];
  write.mockClear();
  await new Promise((resolve) => setTimeout(resolve, 30));
  expect(write).not.toHaveBeenCalled();
});

test('both forms answer as an event stream, with none of the upstream headers', async () => {
  const model = await loopback(sse(textEvents(['春', '天']), { 'openai-organization': 'acme' }));
  const onResponse = vi.fn();
  const { url } = await site(() => model.client().stream(request), { onResponse });
  const fromNode = await fetch(url);
  expect(fromNode.headers.get('x-app')).toBe('mine');
  for (const response of [fromNode, relay(model.client().stream(request), { onResponse })]) {
    expect(response.headers.get('content-type')).toContain('text/event-stream');
    expect(response.headers.has('openai-organization')).toBe(false);
    expect((await readStream(response).final()).output_text).toBe('春天');
  }
  expect(onResponse.mock.calls.map(([{ http }]) => http.headers['openai-organization'])).toEqual(['acme', 'acme']);
});

test.each([
  ['before the model answers', reply.stall(), ''],
  ['in the middle', reply.stall('So far'), 'So far'],
])('a browser that leaves %s hangs up on the model', async (_, script, text) => {
  const model = await modelServer([script]);
  const onError = vi.fn();
  const { url, relays } = await site(() => model.client().stream(request), { onError });
  const browser = readStream(await fetch(url));
  if (text) await browser.text().next();
  await vi.waitUntil(() => model.requests[0], 20_000);
  browser.abort();
  await Promise.all([vi.waitUntil(() => model.requests[0].signal.aborted, 20_000), relays[0]]);
  expect(onError).toHaveBeenCalledOnce();
  expect(onError.mock.calls[0][0].kind).toBe('aborted');
  expect(onError.mock.calls[0][0].partial?.output_text ?? '').toBe(text);
});

test('a browser that leaves while its socket is full ends the relay', async () => {
  const source = counted(2000, 'x'.repeat(50_000));
  const onError = vi.fn();
  const { url, relays, responses } = await site(() => source.stream, { onError });
  const [incoming] = await once(get(url), 'response');
  await untilHeldBack(responses[0], () => source.made);
  incoming.destroy();
  await relays[0];
  expect(onError.mock.calls[0][0].kind).toBe('aborted');
});

test('a browser that has already left ends the stream at once', async () => {
  const onError = vi.fn();
  const { baseURL } = await loopback(async (response) => {
    await once(response.destroy(), 'close');
    await relayTo(response, readStream(new ReadableStream()), { onError });
  });
  await fetch(baseURL).catch(() => {});
  await vi.waitFor(() => expect(onError.mock.calls[0][0].kind).toBe('aborted'), 20_000);
});

test('an HTTP/2 reader that left before the relay began ends the stream too', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const session = connect(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => void server.close());
  session.request().on('error', () => {});
  const [, response] = await once(server, 'request');
  session.destroy();
  await once(response, 'close');
  const onError = vi.fn();
  await relayTo(response, readStream(new ReadableStream()), { onError });
  expect(onError.mock.calls[0][0].kind).toBe('aborted');
});

test('a web body that is cancelled unread ends the stream', async () => {
  const [onError, cancel] = [vi.fn(), vi.fn()];
  await relay(readStream(new ReadableStream({ cancel })), { onError }).body.cancel();
  expect(cancel).toHaveBeenCalled();
  expect(onError.mock.calls[0][0].kind).toBe('aborted');
});

test('swapped arguments are named', async () => {
  await expect(relayTo(readStream(''), {})).rejects.toThrow(/a Node response, then a stream/);
});
