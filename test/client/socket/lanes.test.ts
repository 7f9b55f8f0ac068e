import { describe, expect, test, vi } from 'vitest';
import { socketServer } from '../../support/socket-server.ts';
import { collect, created, delta, failure, responseOf, textEvents } from '../../support/wire.ts';

const eventsFor = ({ input }) => textEvents([...input], { id: `resp_${input}` });
const echo = ({ frame, send }) => send(eventsFor(frame));
const texts = async (promises) => (await Promise.all(promises)).map((response) => response.output_text);
const problem = { code: 'server_error', message: 'It broke.' };
const errorFrame = { type: 'error', error: problem };
const failedFrame = { type: 'response.failed', response: responseOf([], { status: 'failed', error: problem }) };

/** Two requests that are both under way. */
async function twoRunning() {
  const server = await socketServer({ answer: ({ frame, send }) => send(eventsFor(frame).slice(0, 4)) });
  const socket = await server.connect();
  const streams = ['one', 'two'].map((input) => socket.stream({ input }));
  return { server, socket, streams, requests: [await server.next(), await server.next()] };
}

describe('on a server with lanes', () => {
  test('interleaved events reach their own streams', async () => {
    const { streams, requests } = await twoRunning();
    for (let index = 4; index < 10; index++) for (const { frame, send } of requests) send(eventsFor(frame)[index]);
    expect(await Promise.all(streams.map((stream) => collect(stream.text())))).toEqual([[...'one'], [...'two']]);
  });

  test('100 requests at once share 32 lanes, one request to a lane at a time', async () => {
    const running = new Map();
    let overlaps = 0;
    let flowing = false;
    const finish = ({ frame, send }) => {
      running.delete(frame.stream_id);
      send(eventsFor(frame).slice(1));
    };
    const server = await socketServer({
      answer(request) {
        if (running.has(request.frame.stream_id)) overlaps++;
        running.set(request.frame.stream_id, request);
        request.send(eventsFor(request.frame)[0]);
        flowing ||= running.size === 32;
        if (flowing) setImmediate(() => [...running.values()].forEach(finish));
      },
    });
    const socket = await server.connect();
    const inputs = Array.from({ length: 100 }, (_, index) => `n${index}`);
    expect(await texts(inputs.map((input) => socket.create({ input })))).toEqual(inputs);
    expect([new Set(server.frames.map((frame) => frame.stream_id)).size, overlaps]).toEqual([32, 0]);
  });

  test("a continuation takes its parent's lane, which other requests leave alone", async () => {
    const server = await socketServer({ answer: echo });
    const socket = await server.connect();
    await socket.create({ input: 'a' });
    for (let turn = 1; turn <= 3; turn++) {
      for (let other = 0; other < 20; other++) await socket.create({ input: `other${turn}-${other}` });
      await socket.create({ input: 'a'.repeat(turn + 1), previous_response_id: `resp_${'a'.repeat(turn)}` });
    }
    const onFirstLane = server.frames.filter((frame) => frame.stream_id === 'lane-1');
    expect(onFirstLane.map((frame) => frame.input)).toEqual(['a', 'aa', 'aaa', 'aaaa']);
  });

  test('an error on one lane leaves the other running', async () => {
    const { streams, requests } = await twoRunning();
    requests[0].send(errorFrame, failedFrame);
    requests[1].send(eventsFor(requests[1].frame).slice(4));
    expect(await failure(streams[0].final())).toMatchObject({ kind: 'failed', partial: { output_text: 'o' } });
    expect((await streams[1].final()).output_text).toBe('two');
  });

  test.each([
    ['an error', errorFrame, { kind: 'connection', code: 'server_error' }],
    ['output', delta('whose?'), { kind: 'protocol' }],
  ])('%s that could belong to either of two requests fails both', async (_, frame, expected) => {
    const { socket, streams, requests } = await twoRunning();
    requests[0].peer.send(JSON.stringify(frame));
    expect(await Promise.all(streams.map((stream) => failure(stream.final())))).toMatchObject([
      { ...expected, partial: { output_text: 'o' } },
      { ...expected, partial: { output_text: 't' } },
    ]);
    expect(socket.closed).toBe(true);
  });

  test('a notice with no lane reaches every open stream', async () => {
    const { streams, requests } = await twoRunning();
    requests[0].peer.send('{"type":"acme:limits"}');
    for (const { frame, send } of requests) send(eventsFor(frame).slice(4));
    for (const stream of streams) expect((await collect(stream))[4]).toEqual({ type: 'acme:limits' });
  });
});

describe('on a server that ignores stream_id', () => {
  async function firstRunning() {
    const server = await socketServer({ lanes: false });
    const socket = await server.connect();
    const first = socket.stream({ input: 'one' });
    const request = await server.next();
    request.send(eventsFor(request.frame).slice(0, 4));
    return { server, socket, first, finishFirst: () => request.send(eventsFor(request.frame).slice(4)) };
  }

  test.each([
    ['is read', (stream) => stream.final()],
    ['is aborted', (stream) => stream.abort()],
    ['is left by break', (stream) => stream.text().return()],
  ])('a request waits for the end of one that %s, and gets none of its events', async (_, treat) => {
    const { server, socket, first, finishFirst } = await firstRunning();
    await server.settle();
    treat(first);
    const second = collect(socket.stream({ input: 'two' }).text());
    await server.settle();
    expect(server.frames).toHaveLength(1);
    finishFirst();
    echo(await server.next());
    expect(await second).toEqual([...'two']);
    expect(server.frames[1]).toEqual({ type: 'response.create', input: 'two' });
  });

  test('a request that is aborted or times out while it waits is never sent', async () => {
    const { server, socket, first, finishFirst } = await firstRunning();
    const controller = new AbortController();
    const aborted = failure(socket.create({ input: 'two' }, { signal: controller.signal }));
    const late = await failure(socket.create({ input: 'three' }, { timeoutMs: 20 }));
    controller.abort();
    expect((await aborted).kind).toBe('aborted');
    expect(late).toMatchObject({ kind: 'timeout', message: expect.stringContaining('was not sent') });
    finishFirst();
    await first.final();
    await server.settle();
    expect(server.frames).toHaveLength(1);
  });

  test.each([
    ['error, then response.failed', [errorFrame, failedFrame], []],
    ['response.failed, then error', [failedFrame, errorFrame], []],
    ['response.failed alone', [failedFrame], []],
    ['error, with the rest far behind', [errorFrame], [delta('stale'), failedFrame]],
  ])('a failure as %s does not spill into the next request', async (_, prompt, stragglers) => {
    const server = await socketServer({ lanes: false });
    const socket = await server.connect();
    const first = failure(socket.create({ input: 'one' }));
    const second = collect(socket.stream({ input: 'two' }).text());
    (await server.next()).send(created(), prompt);
    const request = await server.next();
    request.send(stragglers);
    echo(request);
    expect(await first).toMatchObject({ kind: 'failed', code: 'server_error' });
    expect(await second).toEqual([...'two']);
  });

  test('a response.done after response.completed does not answer the next request', async () => {
    const server = await socketServer({
      lanes: false,
      answer: ({ frame, send }) => send(eventsFor(frame), { ...eventsFor(frame).at(-1), type: 'response.done' }),
    });
    const socket = await server.connect();
    expect(await texts(['a', 'b'].map((input) => socket.create({ input })))).toEqual(['a', 'b']);
  });

  test('one that rejects the field is not sent it again', async () => {
    const rejection = { type: 'error', status: 400, error: { code: 'unknown_parameter', param: 'stream_id' } };
    const server = await socketServer({
      lanes: false,
      answer: (request) => (request.frame.stream_id ? request.send(rejection) : echo(request)),
    });
    const socket = await server.connect();
    expect((await failure(socket.create({ input: 'a' }))).param).toBe('stream_id');
    expect((await socket.create({ input: 'a' })).output_text).toBe('a');
  });
});

describe('a request that the server stops answering', () => {
  const stall = ({ frame, send }) => send(eventsFor(frame).slice(0, frame.input === 'ok' ? undefined : 4));

  test.each([
    ['idleTimeoutMs', stall],
    ['timeoutMs', () => {}],
  ])(
    'closes a socket with one lane after %s, and what waits is told that it was not sent',
    async (deadline, answer) => {
      const socket = await (await socketServer({ lanes: false, answer })).connect();
      const stalled = failure(socket.create({ input: 'one' }, { [deadline]: 200 }));
      const waiting = failure(socket.create({ input: 'two', conversation: 'conv_1' }));
      expect((await stalled).kind).toBe('timeout');
      expect(await waiting).toMatchObject({ retryable: true, message: expect.stringContaining('was not sent') });
      expect(socket.closed).toBe(true);
    },
  );

  test('does the same if it had been aborted', async () => {
    const socket = await (await socketServer({ lanes: false, answer: stall })).connect();
    for await (const _ of socket.stream({ input: 'one' }, { idleTimeoutMs: 200 })) break;
    expect(socket.closed).toBe(false);
    await vi.waitUntil(() => socket.closed, 10_000);
  });

  test('leaves a socket with lanes open until every one of them has stalled', async () => {
    const socket = await (await socketServer({ answer: stall })).connect({ idleTimeoutMs: 200 });
    await Promise.all(Array.from({ length: 31 }, () => failure(socket.create({ input: 'one' }))));
    expect((await socket.create({ input: 'ok' })).output_text).toBe('ok');
    await failure(socket.create({ input: 'one' }));
    await vi.waitUntil(() => socket.closed, 10_000);
  });
});

describe('an error frame', () => {
  test.each([
    [400, 'previous_response_not_found', false],
    [429, 'insufficient_quota', false],
    [503, 'busy', true],
  ])('with status %i and code %s fails its request, which is not sent again', async (status, code, retryable) => {
    const apiKey = 'sk-secret-0123456789';
    const refusal = { type: 'error', status, error: { code, message: `No, ${apiKey}` } };
    const server = await socketServer({
      answer: (request) => (request.frame.input ? echo(request) : request.send(refusal)),
    });
    const socket = await server.connect({ apiKey });
    const error = await failure(socket.create({}));
    expect(error).toMatchObject({ kind: 'failed', status, code, retryable });
    expect(error.message).toContain('No, [redacted]');
    expect(error.body).toMatchObject({ status, error: { code, message: 'No, [redacted]' } });
    expect((await socket.create({ input: 'a' })).output_text).toBe('a');
    expect(server.frames).toHaveLength(2);
  });

  test("that ends the connection's time closes it, and later requests say why", async () => {
    const code = 'websocket_connection_limit_reached';
    const server = await socketServer();
    const socket = await server.connect();
    const closed = new Promise((resolve) => server.peers[0].on('close', resolve));
    server.peers[0].send(JSON.stringify({ type: 'error', status: 400, error: { code, message: 'An hour is up.' } }));
    await closed;
    expect(await failure(socket.create({ input: 'a' }))).toMatchObject({ kind: 'connection', code, retryable: true });
  });
});
