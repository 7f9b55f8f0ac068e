import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { promisify } from 'node:util';
import { ResponsesClient } from 'responses-client';
import { Agent } from 'undici';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { platform as webPlatform } from '../../../src/transport/platform-web.ts';
import { selfSigned } from '../../support/certificate.ts';
import { drop, json, loopback, silence } from '../../support/loopback.ts';
import { socketServer } from '../../support/socket-server.ts';
import { collect, created, delta, failure, textEvents } from '../../support/wire.ts';

const KEY = 'sk-secret-0123456789';
const hello = textEvents(['Hel', 'lo']);
const echo = ({ frame, send }) => send(textEvents([frame.input], { id: `resp_${frame.input}` }));

describe('a request', () => {
  test('is one flat frame, and its events make the same stream as over HTTP', async () => {
    const server = await socketServer({ answer: ({ send }) => send(hello) });
    const socket = await server.connect({ apiKey: KEY, query: { 'api-version': '1' }, headers: { 'x-team': 'a' } });
    const stream = socket.stream({ model: 'm', input: 'Hi', stream: true, stream_options: {}, background: false });
    expect(await collect(stream)).toMatchObject(hello);
    expect((await stream.final()).output_text).toBe('Hello');
    expect(server.frames).toEqual([{ type: 'response.create', model: 'm', input: 'Hi', stream_id: 'lane-1' }]);
    expect(server.handshakes).toMatchObject([
      { url: '/v1/responses?api-version=1', headers: { authorization: `Bearer ${KEY}`, 'x-team': 'a' } },
    ]);
  });

  test.each([
    [{ background: true }, {}, /background response cannot run/],
    [{ stream_id: 'mine' }, {}, /Leave stream_id out/],
    [{ messages: [] }, {}, /Chat Completions/],
    [{ metadata: { n: 1n } }, {}, /cannot be sent as JSON/],
    [{}, { headers: { a: 'b' } }, /Pass them to connect/],
  ])('that cannot work is refused before it is sent (%#)', async (params, options, message) => {
    const server = await socketServer();
    const error = await failure((await server.connect()).create(params, options));
    expect(error).toMatchObject({ kind: 'usage', message: expect.stringMatching(message) });
    await server.settle();
    expect(server.frames).toEqual([]);
  });

  test('reads indented and binary frames, and ignores [DONE]', async () => {
    const server = await socketServer({
      answer({ peer }) {
        for (const event of textEvents(['春', '天'])) peer.send(Buffer.from(JSON.stringify(event, null, 2)));
        peer.send('[DONE]');
      },
    });
    const socket = await server.connect();
    for (const _ of [1, 2]) expect((await socket.create({ input: 'x' })).output_text).toBe('春天');
  });

  test('passes steering frames through as unknown events', async () => {
    const accepted = { type: 'response.steer.accepted', steer: { id: 'steer_1', previous_response_id: 'resp_1' } };
    const server = await socketServer({ answer: ({ send }) => send(hello[0], accepted, hello.slice(1)) });
    expect((await collect((await server.connect()).stream({ input: 'x' })))[1]).toMatchObject(accepted);
  });
});

describe('the handshake', () => {
  test('fails as an HTTP call does, without the key', async () => {
    const refusal = { error: { code: 'invalid_api_key', message: `Bad key ${KEY}` } };
    const server = await loopback(json(refusal, 401, { 'x-request-id': 'req_1' }));
    const error = await failure(server.client({ apiKey: KEY }).connect());
    expect(error).toMatchObject({ kind: 'http', status: 401, code: 'invalid_api_key', requestId: 'req_1' });
    expect(error.message).toContain('Bad key [redacted]');
    expect(server.requests).toHaveLength(1);
  });

  test('is retried, with a fresh key each time', async () => {
    let attempts = 0;
    const server = await socketServer({ verifyClient: (_, done) => done(++attempts > 1, 503), answer: echo });
    const socket = await server.connect({ apiKey: () => `key-${attempts}` });
    expect((await socket.create({ input: 'a' })).output_text).toBe('a');
    expect(server.handshakes[0].headers.authorization).toBe('Bearer key-1');
  });

  test.each([
    ['a plain reply', json({}), { kind: 'protocol' }],
    ['a missing route', json({}, 404), { kind: 'http', message: expect.stringContaining('no WebSocket') }],
    ['a redirect', json({}, 307, { location: '/elsewhere' }), { kind: 'http', status: 307 }],
    ['a drop', drop, { kind: 'connection' }],
    [
      'a forged upgrade',
      (response) => response.writeHead(101, { connection: 'upgrade', upgrade: 'websocket' }).end(),
      { kind: 'connection', message: expect.stringContaining('handshake') },
    ],
  ])('reports %s', async (_, handler, expected) => {
    const server = await loopback(handler);
    expect(await failure(server.client({ maxRetries: 0 }).connect())).toMatchObject(expected);
    expect(server.requests).toHaveLength(1);
  });

  test('has a deadline and a signal, and each lets the connection go', async () => {
    const server = await loopback(silence);
    const controller = new AbortController();
    const aborted = failure(server.client().connect({ signal: controller.signal }));
    await vi.waitUntil(() => server.requests.length === 1, 10_000);
    controller.abort();
    expect((await aborted).kind).toBe('aborted');
    expect((await failure(server.client().connect({ timeoutMs: 50, maxRetries: 0 }))).kind).toBe('timeout');
    await Promise.all(server.requests.map((request) => request.closed));
  });

  test('lets go of its signal once the socket is open', async () => {
    const server = await socketServer({ answer: echo });
    const controller = new AbortController();
    const socket = await server.client().connect({ signal: controller.signal });
    controller.abort();
    expect((await socket.create({ input: 'a' })).output_text).toBe('a');
  });

  test("goes through the client's dispatcher", async () => {
    const server = await socketServer({ answer: echo });
    const dispatcher = new Agent().compose(
      (dispatch) => (options, handler) => dispatch({ ...options, path: '/v1/rerouted' }, handler),
    );
    expect((await (await server.connect({ dispatcher })).create({ input: 'a' })).output_text).toBe('a');
    expect(server.handshakes[0].url).toBe('/v1/rerouted');
  });

  test('uses HTTP/1.1 with an agent that allows HTTP/2, and keeps its TLS settings', async () => {
    const { key, cert } = await selfSigned();
    const server = createSecureServer({ key, cert, allowHTTP1: true });
    new WebSocketServer({ server }).on('connection', (peer) =>
      peer.on('message', () => {
        for (const event of hello) peer.send(JSON.stringify(event));
      }),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const agent = new Agent({ allowH2: true, connect: { ca: cert } });
    onTestFinished(() => agent.destroy().then(() => void server.close()));
    const connect = (dispatcher) =>
      new ResponsesClient({ baseURL: `https://127.0.0.1:${server.address().port}/v1`, dispatcher }).connect();

    const socket = await connect(agent);
    expect((await socket.create({ input: 'a' })).output_text).toBe('Hello');
    socket.close();
    expect(
      await failure(connect(agent.compose((dispatch) => (options, handler) => dispatch(options, handler)))),
    ).toMatchObject({
      retryable: false,
      message: expect.stringContaining('allowH2: false'),
    });
  });

  test('is refused where it would bypass a custom fetch, and outside Node', async () => {
    const server = await loopback(json({}));
    const client = new ResponsesClient({ baseURL: server.baseURL, fetch });
    expect(await failure(client.connect())).toMatchObject({ kind: 'usage', message: expect.stringContaining('fetch') });
    expect(() => webPlatform.createSocket({})).toThrow(expect.objectContaining({ kind: 'usage' }));
  });
});

describe('the end of the socket', () => {
  test.each([
    ['a drop', (peer) => peer.terminate(), 'connection', 'dropped'],
    ['a reset', (peer) => peer._socket.resetAndDestroy(), 'connection', 'dropped'],
    ['a close frame', (peer) => peer.close(1011, `no more for ${KEY}`), 'connection', '1011 no more for [redacted]'],
    ['a frame that is no event', (peer) => peer.send('<html>'), 'protocol', '<html>'],
    ['a malformed frame', (peer) => peer.send(Buffer.from([0xff]), { binary: false }), 'protocol', 'malformed'],
  ])('by %s fails each open stream with its own partial output', async (_, end, kind, words) => {
    const server = await socketServer({ answer: ({ frame, send }) => send(created(), delta(frame.input)) });
    const socket = await server.connect({ apiKey: KEY });
    const errors = Promise.all(['one', 'two'].map((input) => failure(socket.create({ input }))));
    await server.next();
    await server.next();
    await server.settle();
    end(server.peers[0]);
    const message = expect.stringContaining(words);
    expect(await errors).toMatchObject(
      ['one', 'two'].map((output_text) => ({ kind, message, partial: { output_text } })),
    );

    expect(socket.closed).toBe(true);
    expect((await failure(socket.create({ input: 'late' }))).message).toContain('was not sent.');
    expect([server.frames.length, server.handshakes.length]).toEqual([2, 1]);
  });

  test('tells a request that may have run from one that never left', async () => {
    const server = await socketServer({ answer: ({ peer }) => peer.terminate() });
    const socket = await server.connect();
    const [sent, queued] = await Promise.all(['a', 'b'].map((input) => failure(socket.create({ input }))));
    expect(sent.message).toContain('it may have run');
    expect(queued.message).toContain('was not sent.');
  });

  test('does not cost a response that had already arrived', async () => {
    const server = await socketServer({
      answer({ send, peer }) {
        send(hello);
        peer.close();
      },
    });
    const socket = await server.connect();
    const stream = socket.stream({ input: 'x' });
    await vi.waitUntil(() => socket.closed, 10_000);
    expect((await stream.final()).output_text).toBe('Hello');
  });

  test('does not cost a long response from a server that would compress it', async () => {
    const long = textEvents(Array(500).fill('word '));
    const server = await socketServer({
      perMessageDeflate: { threshold: 0 },
      answer({ send, peer }) {
        send(long);
        peer.send('[DONE]', () => peer._socket.end());
      },
    });
    expect((await (await server.connect()).create({ input: 'x' })).output_text).toHaveLength(2500);
  });

  test('among many requests prints no warning of a leak', async () => {
    const emitWarning = vi.spyOn(process, 'emitWarning');
    const server = await socketServer({
      answer({ send, peer }) {
        send(created());
        if (server.frames.length === 20) peer.terminate();
      },
    });
    const socket = await server.connect();
    await Promise.all(Array.from({ length: 20 }, () => failure(socket.create({ input: 'x' }))));
    expect(emitWarning).not.toHaveBeenCalled();
  });

  test('for a request that is too large is final, and points to HTTP', async () => {
    const socket = await (await socketServer({ maxPayload: 1000 })).connect();
    expect(await failure(socket.create({ input: 'x'.repeat(5000) }))).toMatchObject({
      retryable: false,
      message: expect.stringContaining('client.stream()'),
    });
  });

  test('by close() aborts what is open, tells the server and refuses more', async () => {
    const server = await socketServer({ answer: ({ send }) => send(hello.slice(0, 4)) });
    const socket = await server.connect();
    const error = failure(socket.create({ input: 'x' }));
    const { peer } = await server.next();
    await server.settle();
    socket.close();
    socket.close();
    expect(await error).toMatchObject({ kind: 'aborted', partial: { output_text: 'Hel' } });
    expect(await new Promise((resolve) => peer.on('close', resolve))).toBe(1000);
    expect((await failure(socket.create({ input: 'x' }))).kind).toBe('usage');
  });

  test('is not needed for the process to exit, which waits only for answers', async () => {
    const server = await socketServer({
      answer: (request) => request.frame.input === 'slow' && setTimeout(() => echo(request), 300),
    });
    const script = `
      import { ResponsesClient } from './src/index.ts';
      const forever = { timeoutMs: Infinity, idleTimeoutMs: Infinity };
      const socket = await new ResponsesClient({ baseURL: '${server.baseURL}', ...forever }).connect();
      console.log((await socket.create({ input: 'slow' })).output_text);
      socket.stream({ input: 'never answered' }).abort();`;
    const args = ['--import', 'tsx', '--input-type=module', '--eval', script];
    expect((await promisify(execFile)(process.execPath, args, { timeout: 25_000 })).stdout).toBe('slow\n');
  });
});

describe('deadlines and limits', () => {
  test('timeoutMs runs until the first event, and idleTimeoutMs between events', async () => {
    const server = await socketServer({
      answer: ({ frame, send }) => frame.input === 'stall' && send(hello.slice(0, 4)),
    });
    const socket = await server.connect();
    expect(await failure(socket.create({ input: 'stall' }, { idleTimeoutMs: 300 }))).toMatchObject({
      kind: 'timeout',
      message: expect.stringContaining('idleTimeoutMs'),
    });
    expect(await failure(socket.create({ input: 'mute' }, { timeoutMs: 50 }))).toMatchObject({
      kind: 'timeout',
      message: expect.stringContaining('did not start its reply'),
    });
    expect(socket.closed).toBe(false);
  });

  test('an event over maxEventSize fails its stream alone', async () => {
    const server = await socketServer({ answer: echo });
    const socket = await server.connect({ limits: { maxEventSize: 1000 } });
    expect((await failure(socket.create({ input: 'x'.repeat(5000) }))).kind).toBe('limit');
    expect((await socket.create({ input: 'a' })).output_text).toBe('a');
  });

  test('a frame far over it is refused by its header, before it is buffered', async () => {
    const announces32MiB = Buffer.from([0x81, 127, 0, 0, 0, 0, 2, 0, 0, 0]);
    const server = await socketServer({ answer: ({ peer }) => peer._socket.write(announces32MiB) });
    const socket = await server.connect({ limits: { maxEventSize: 1000 } });
    expect((await failure(socket.create({ input: 'x' }))).message).toContain('maxEventSize');
  });

  test.each([
    ['is kept for it', {}, { output_text: 'x'.repeat(1_000_000) }],
    [
      'fails it at maxBodySize',
      { maxBodySize: 200_000 },
      { kind: 'limit', message: expect.stringContaining('not been read') },
    ],
  ])('what a slow reader has not taken holds no other lane up, and %s', async (_, limits, outcome) => {
    const flood = textEvents(Array(1000).fill('x'.repeat(1000)));
    const server = await socketServer({
      answer: (request) => (request.frame.input === 'flood' ? request.send(flood) : echo(request)),
    });
    const socket = await server.connect({ limits });
    const unread = socket.stream({ input: 'flood' });
    expect((await socket.create({ input: 'a' })).output_text).toBe('a');
    expect(await unread.final().catch((error) => error)).toMatchObject(outcome);
  });
});
