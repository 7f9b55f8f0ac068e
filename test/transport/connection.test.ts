import { randomBytes } from 'node:crypto';
import { channel } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants, createGzip, gzipSync } from 'node:zlib';
import { ResponsesClient } from 'responses-client';
import { readStream } from 'responses-client/stream';
import { Agent } from 'undici';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  json,
  loopback,
  silence,
  sse,
  sseThenDrop,
  sseThenSilence,
  tcpServer,
  untilHeldBack,
} from '../support/loopback.ts';
import { collect, delta, failure, frame, frames, message, responseOf, textEvents } from '../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const answer = responseOf([message('ab')]);
const events = textEvents(['a', 'b']);
const head = events.slice(0, 4);

afterEach(() => vi.useRealTimers());

describe.each([
  ['undici', {}],
  ['fetch', { fetch: globalThis.fetch }],
])('over %s', (_, transport) => {
  async function serve(handler, options = {}) {
    const server = await loopback(handler);
    return { ...server, client: server.client({ ...transport, maxRetries: 0, ...options }) };
  }

  test('a body left open after the terminal event delays nothing, and its socket is released', async () => {
    const { client, requests } = await serve(sseThenSilence(events));
    expect((await client.stream(params).final()).output_text).toBe('ab');
    await requests[0].closed;
  });

  test('leaving the loop closes the socket', async () => {
    const { client, requests } = await serve(sseThenSilence(head));
    for await (const text of client.stream(params).text()) if (text === 'a') break;
    await expect(requests[0].closed).resolves.toBeUndefined();
  });

  test('an abort before the headers closes the socket', async () => {
    const { client, requests } = await serve(() => stream.abort());
    const stream = client.stream(params);
    expect((await failure(stream.final())).kind).toBe('aborted');
    await requests[0].closed;
  });

  test('an abort ends a JSON body that is still coming', async () => {
    const controller = new AbortController();
    const onReply = () => setImmediate(() => controller.abort());
    const { client, requests } = await serve((response) => response.write('{"id":'), { onReply });
    expect((await failure(client.create(params, { signal: controller.signal }))).kind).toBe('aborted');
    await requests[0].closed;
  });

  test('headers that never come are a timeout', async () => {
    const { client } = await serve(silence, { timeoutMs: 50 });
    expect(await failure(client.create(params))).toMatchObject({
      kind: 'timeout',
      message: expect.stringMatching(/timeoutMs/),
    });
  });

  test('silence is a timeout, in a stream and in a JSON body', async () => {
    const streamed = await serve(sseThenSilence(head), { idleTimeoutMs: 300 });
    expect(await failure(streamed.client.stream(params).final())).toMatchObject({
      kind: 'timeout',
      partial: { output_text: 'a' },
    });
    const whole = await serve((response) => response.write('{"id":'), { idleTimeoutMs: 50 });
    await expect(whole.client.create(params)).rejects.toThrow(/idleTimeoutMs/);
  });

  test('a silent server is dropped although no loop has begun, and what it sent is kept', async () => {
    const { client, requests } = await serve(sseThenSilence(head), { idleTimeoutMs: 300 });
    const stream = await client.create({ ...params, stream: true });
    await requests[0].closed;
    expect(await failure(stream.final())).toMatchObject({ kind: 'timeout', partial: { output_text: 'a' } });
  });

  test('a server that is only held back by a loop that has not begun is not dropped', async () => {
    const long = textEvents(Array(100).fill('x'.repeat(10_000)));
    const { client } = await serve(sse(long), { idleTimeoutMs: 300 });
    const stream = await client.create({ ...params, stream: true });
    await sleep(700);
    expect((await stream.final()).output_text).toHaveLength(1_000_000);
  });

  test.each([
    ['idleTimeoutMs', head, events.slice(4)],
    ['timeoutMs', undefined, events],
  ])('a blocked event loop does not use up %s', async (deadline, before, during) => {
    const { client } = await serve(
      async (response) => {
        if (before) sseThenSilence(before)(response);
        await sleep(50);
        setImmediate(() => {
          response.write(frames(during));
          response.socket.uncork();
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 900);
        });
      },
      { [deadline]: 700 },
    );
    expect((await client.stream(params).final()).output_text).toBe('ab');
  });

  test.each([204, 200])('an empty %i that is labelled gzip is a success', async (status) => {
    const { client } = await serve((response) => response.writeHead(status, { 'content-encoding': 'gzip' }).end());
    expect((await client.delete('resp_1')).deleted).toBe(true);
  });

  test('headers that are too large are not paid for again', async () => {
    const { client, requests } = await serve(json(answer, 200, { 'x-trace': 'x'.repeat(20_000) }), { maxRetries: 2 });
    expect((await failure(client.create(params))).message).toContain('--max-http-header-size');
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['protocol version', 70],
    ['handshake failure', 40],
    ['unrecognized name', 112],
  ])('the TLS alert "%s" is final', async (_, alert) => {
    const { port } = await tcpServer((wire) =>
      wire.once('data', () => wire.end(Buffer.from([21, 3, 3, 0, 2, 2, alert]))),
    );
    const client = new ResponsesClient({ ...transport, baseURL: `https://127.0.0.1:${port}/v1` });
    expect(await failure(client.create(params))).toMatchObject({
      retryable: false,
      message: expect.stringContaining('refused the TLS handshake'),
    });
  });

  test('a background request whose handshake was cut was never sent, and may be sent again', async () => {
    const { port } = await tcpServer((wire) => wire.once('data', () => wire.end()));
    const client = new ResponsesClient({ ...transport, baseURL: `https://127.0.0.1:${port}/v1`, maxRetries: 0 });
    expect(await failure(client.create({ ...params, background: true }))).toMatchObject({
      kind: 'connection',
      retryable: true,
    });
  });

  test('a gzipped stream arrives as it is sent', async () => {
    const gzip = createGzip();
    const { client } = await serve((response) => {
      gzip.pipe(response.writeHead(200, { 'content-encoding': 'gzip' })).flushHeaders();
      gzip.write(frames(head));
      gzip.flush();
    });
    const stream = client.stream(params);
    for await (const text of stream.text()) if (text === 'a') gzip.end(frames(events.slice(4)));
    expect((await stream.final()).output_text).toBe('ab');
  });

  test.each([
    ['gzip', gzipSync],
    ['br', brotliCompressSync],
  ])('a %s body is read, and its limit counts what it expands to', async (encoding, compress) => {
    const body = compress(JSON.stringify({ ...answer, instructions: 'x'.repeat(50_000) }));
    const handler = (response) => response.writeHead(200, { 'content-encoding': encoding }).end(body);
    expect((await (await serve(handler)).client.create(params)).output_text).toBe('ab');
    const { client } = await serve(handler, { limits: { maxBodySize: 10_000 } });
    expect((await failure(client.create(params))).kind).toBe('limit');
  });

  test('an informational reply is passed over', async () => {
    const { client } = await serve((response) =>
      response.writeEarlyHints({ link: '</a>; rel=preload' }, () => sse(events)(response)),
    );
    expect((await client.stream(params).final()).output_text).toBe('ab');
  });

  test('a character that is split between chunks stays whole', async () => {
    const bytes = Buffer.from(frames(textEvents(['春'])));
    const middle = bytes.indexOf('春') + 1;
    const { client } = await serve((response) => {
      response.write(bytes.subarray(0, middle));
      response.end(bytes.subarray(middle));
    });
    expect(await collect(client.stream(params).text())).toEqual(['春']);
  });

  test('a gzipped reply larger than every buffer arrives whole', async () => {
    const text = randomBytes(500_000).toString('hex');
    const body = gzipSync(JSON.stringify(responseOf([message(text)])));
    const { client } = await serve((response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(body));
    expect((await client.create(params)).output_text === text).toBe(true);
  });

  test('a redirect is not followed', async () => {
    const elsewhere = await loopback(json(answer));
    const { client } = await serve((response) =>
      response.writeHead(307, { location: `${elsewhere.baseURL}/responses` }).end(),
    );
    expect(await failure(client.create(params))).toMatchObject({
      kind: 'http',
      status: 307,
      message: expect.stringMatching(/Point baseURL/),
    });
    expect(elsewhere.requests).toEqual([]);
  });

  test('a refused connection names the address and the remedy', async () => {
    const { client, server, baseURL } = await serve(silence);
    await once(server.close(), 'close');
    const error = await failure(client.create(params));
    expect(error).toMatchObject({ kind: 'connection', retryable: true });
    expect(error.message).toContain(new URL(baseURL).origin);
    expect(error.message).toContain('check that the server is running');
  });

  test('https to a plain server says so, and is not retried', async () => {
    const { baseURL } = await loopback(silence);
    const client = new ResponsesClient({ ...transport, baseURL: baseURL.replace('http:', 'https:') });
    expect(await failure(client.create(params))).toMatchObject({
      retryable: false,
      message: expect.stringMatching(/with http:\/\//),
    });
  });
});

test('leaving the loop closes the socket of a fetch that has cloned the reply', async () => {
  const server = await loopback(sseThenSilence(head));
  const logging = async (url, init) => {
    const response = await fetch(url, init);
    response
      .clone()
      .text()
      .catch(() => {});
    return response;
  };
  for await (const _ of server.client({ fetch: logging }).stream(params)) break;
  await expect(server.requests[0].closed).resolves.toBeUndefined();
});

test('what was gzipped before a drop reaches the partial response', async () => {
  const unfinished = gzipSync(frames(head), { finishFlush: constants.Z_SYNC_FLUSH });
  const server = await loopback((response) => {
    response.writeHead(200, { 'content-encoding': 'gzip' }).write(unfinished, () => response.socket.destroy());
  });
  expect(await failure(server.client().stream(params).final())).toMatchObject({
    kind: 'connection',
    partial: { output_text: 'a' },
  });
});

test('sequential calls keep their connection, across clients too', async () => {
  const server = await loopback((response, { body }) => (body.stream ? sse(events) : json(answer))(response));
  for (let i = 0; i < 10; i++) {
    await server.client().create(params);
    await server.client().stream(params).final();
  }
  // A call can start before the last one's body has ended, and then takes a second connection.
  expect(server.sockets.length).toBeLessThanOrEqual(3);
});

test('a consumer slower than idleTimeoutMs is no timeout', async () => {
  let finish;
  const server = await loopback((response) => {
    sseThenSilence(head)(response);
    finish = () => response.end(frames(events.slice(4)));
  });
  const stream = server.client({ idleTimeoutMs: 500 }).stream(params);
  for await (const text of stream.text()) if (text === 'a') await sleep(700).then(finish);
  expect((await stream.final()).output_text).toBe('ab');
});

test('events that arrived before a drop all reach a slow consumer', async () => {
  const server = await loopback(sseThenDrop(events));
  const sockets = channel('undici:client:connected');
  const dropped = new Promise((resolve) => {
    const watch = ({ socket }) => socket.on('close', resolve);
    sockets.subscribe(watch);
    onTestFinished(() => sockets.unsubscribe(watch));
  });
  const stream = await server.client().create({ ...params, stream: true });
  await dropped;
  expect((await stream.final()).output_text).toBe('ab');
});

test('a consumer that has paused holds the server back', async () => {
  const block = frame(delta('x'.repeat(64 * 1024)));
  let written = 0;
  let outgoing;
  const server = await loopback(async (response) => {
    outgoing = response;
    while (written < 2000 && !response.destroyed) {
      written++;
      await new Promise((resolve) => response.write(block, resolve));
    }
    response.end();
  });
  for await (const _ of server.client().stream(params)) {
    await untilHeldBack(outgoing, () => written);
    break;
  }
  expect(written).toBeLessThan(1000);
});

test("a reply that takes over 300 s to send its headers is waited for, as undici's own deadlines are off", async () => {
  const agent = new Agent({ headersTimeout: 1, bodyTimeout: 1 });
  onTestFinished(() => agent.destroy());
  // The agent stands in for undici's default, which its timers would enforce within about a second.
  const server = await loopback((response) => sleep(1600).then(() => json(answer)(response)));
  expect((await server.client({ dispatcher: agent, maxRetries: 0 }).create(params)).output_text).toBe('ab');
  expect(Object.keys(agent.stats)).toEqual([new URL(server.baseURL).origin]);
});

test('the default deadline is ten minutes, and binds a fetch that ignores its signal', async () => {
  vi.useFakeTimers();
  const client = new ResponsesClient({
    baseURL: 'http://127.0.0.1/v1',
    fetch: () => new Promise(() => {}),
    maxRetries: 0,
  });
  let error;
  client.create(params).catch((thrown) => {
    error = thrown;
  });
  await vi.advanceTimersByTimeAsync(599_999);
  expect(error).toBeUndefined();
  await vi.advanceTimersByTimeAsync(1);
  expect(error.kind).toBe('timeout');
});

test('no ending leaves a timer behind', async () => {
  vi.useFakeTimers();
  const client = (body) =>
    new ResponsesClient({ baseURL: 'http://127.0.0.1/v1', fetch: async () => new Response(body) });
  await client(JSON.stringify(answer)).create(params);
  await client(frames(events)).stream(params).final();
  await failure(client(frames(head)).stream(params).final());
  for await (const _ of client(frames(events)).stream(params)) break;
  await vi.advanceTimersByTimeAsync(1);
  expect(vi.getTimerCount()).toBe(0);
});

test('a dispatcher from undici 6 is named as the cause', async () => {
  const server = await loopback(json(answer));
  // undici 6 checks a handler for methods that later versions have renamed.
  const dispatch = () => {
    throw Object.assign(new Error('invalid onError method'), { code: 'UND_ERR_INVALID_ARG' });
  };
  const client = server.client({ dispatcher: { dispatch } });
  for (const call of [() => client.create(params), () => client.connect()]) {
    expect(await failure(call())).toMatchObject({ retryable: false, message: expect.stringContaining('undici 7') });
  }
});

describe('a server that takes the connection and never answers the TLS handshake', () => {
  async function mute() {
    const { port, server } = await tcpServer((wire) => wire.resume());
    return {
      server,
      client: (options) => new ResponsesClient({ baseURL: `https://127.0.0.1:${port}/v1`, ...options }),
    };
  }

  test.each(['create', 'connect'])('is let go when %s() is aborted', async (method) => {
    const { server, client } = await mute();
    const controller = new AbortController();
    const options = { signal: controller.signal };
    const error = failure(method === 'create' ? client().create(params, options) : client().connect(options));
    const [wire] = await once(server, 'connection');
    controller.abort();
    expect((await error).kind).toBe('aborted');
    // undici's own deadline would close it after ten seconds.
    await vi.waitUntil(() => wire.closed, 5000);
  });

  test('has not been sent the request, so a background one is tried again after timeoutMs', async () => {
    const onRetry = vi.fn();
    const client = (await mute()).client({ timeoutMs: 50, maxRetries: 1, maxRetryDelayMs: 1, onRetry });
    expect(await failure(client.create({ ...params, background: true }))).toMatchObject({
      kind: 'timeout',
      retryable: true,
    });
    expect(onRetry).toHaveBeenCalledOnce();
  });

  test('is taken for a plain server, and asked once', async () => {
    const onRetry = vi.fn();
    expect((await failure((await mute()).client({ onRetry }).create(params))).message).toContain(
      'start baseURL with http://',
    );
    expect(onRetry).not.toHaveBeenCalled();
  });
});

test('aborting one call closes no connection of another', async () => {
  const held = [];
  const server = await loopback(json(answer), (response) => held.push(response));
  const first = new AbortController();
  await server.client().create(params, { signal: first.signal });
  const second = new AbortController();
  const kept = server.client({ maxRetries: 0 }).create(params);
  const dropped = failure(server.client().create(params, { signal: second.signal }));
  await vi.waitUntil(() => held.length === 2, 10_000);
  for (const controller of [first, second]) controller.abort();
  await dropped;
  held.forEach(json(answer));
  expect((await kept).output_text).toBe('ab');
});

describe('a response with no body stream, as in React Native,', () => {
  const bodiless = async (url, init) => {
    const response = await fetch(url, init);
    return { status: response.status, headers: response.headers, bodyUsed: false, text: () => response.text() };
  };

  test('is read whole, from one request', async () => {
    const server = await loopback(json(answer), sse(events), json({ error: { message: 'No' } }, 400), sse(events));
    const client = server.client({ fetch: bodiless });
    expect((await client.create(params)).output_text).toBe('ab');
    expect(await collect(client.stream(params).text())).toEqual(['a', 'b']);
    expect((await failure(client.create(params))).message).toBe('HTTP 400: No');
    expect((await readStream(await bodiless(server.baseURL)).final()).output_text).toBe('ab');
    expect(server.requests).toHaveLength(4);
  });
});
