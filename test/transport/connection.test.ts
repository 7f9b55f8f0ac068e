import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants, createGzip, gzipSync } from 'node:zlib';
import { ResponsesClient } from 'responses-client';
import { Agent } from 'undici';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { json, loopback, silence, sse, sseThenDrop, sseThenSilence } from '../support/loopback.ts';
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
  const stream = await server.client().create({ ...params, stream: true });
  await server.requests[0].closed;
  await sleep(20);
  expect((await stream.final()).output_text).toBe('ab');
});

test('a consumer that has paused holds the server back', async () => {
  const block = frame(delta('x'.repeat(64 * 1024)));
  let written = 0;
  const server = await loopback(async (response) => {
    while (written < 2000 && !response.destroyed) {
      written++;
      await new Promise((resolve) => response.write(block, resolve));
    }
  });
  for await (const _ of server.client().stream(params)) {
    for (let before = -1; before !== written; await sleep(100)) before = written;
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

test('HTTP_PROXY is used, and NO_PROXY exempts a host', async () => {
  const server = await loopback(json(answer));
  const { host, port } = new URL(server.baseURL);
  const tunnels = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push(request.url);
    const upstream = connect(Number(port), '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const end of [socket, upstream]) end.on('error', () => {});
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  vi.stubEnv('HTTP_PROXY', `http://127.0.0.1:${proxy.address().port}`);

  vi.stubEnv('NO_PROXY', '127.0.0.1');
  await server.client().create(params);
  expect(tunnels).toEqual([]);
  vi.stubEnv('NO_PROXY', '');
  await server.client().create(params);
  expect(tunnels).toEqual([host]);
});
