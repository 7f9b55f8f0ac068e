import { ResponsesClient, readStream } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { drop, json, loopback, silence, sse, sseThenDrop, sseThenSilence } from '../../support/loopback.ts';
import { collect, completed, failure, frames, message, responseOf, textEvents } from '../../support/wire.ts';

const JOB = { model: 'm', input: 'Go', background: true };
const WORDS = ['One', ' two', ' three'];
const TEXT = WORDS.join('');
const events = textEvents(WORDS, { background: true });
const throughFirstWord = events.slice(0, 4);
const whole = json(responseOf([message(TEXT)]));
const running = json(responseOf([], { status: 'in_progress' }));
const tooOld = json({ error: { message: 'This response can no longer be streamed.' } }, 400);
const routes = ({ requests }) =>
  requests.map(({ method, url }) => `${method} ${url.replace('/v1/responses', '')}`.trim());
const replay =
  (list) =>
  (response, { url }) =>
    sse(list.slice(Number(/starting_after=(\d+)/.exec(url)?.[1] ?? -1) + 1))(response);

describe('wait()', () => {
  test('polls a job from queued to its answer', async () => {
    const client = new ResponsesClient(scriptedServer([TEXT]).clientOptions);
    const { id, status } = await client.create(JOB);
    expect([status, (await client.wait(id, { maxIntervalMs: 1 })).output_text]).toEqual(['queued', TEXT]);
  });

  test('pauses longer each time, up to maxIntervalMs', async () => {
    const times = [];
    const fetch = async () =>
      Response.json(responseOf([], { status: times.push(Date.now()) < 6 ? 'queued' : 'completed' }));
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const finished = new ResponsesClient({ baseURL: 'http://127.0.0.1:0/v1', fetch }).wait('resp_1', {
      maxIntervalMs: 600,
    });
    while (times.length < 6) await vi.advanceTimersByTimeAsync(1);
    await finished;
    expect(times.slice(1).map((time, index) => Math.round((time - times[index]) / 25) * 25)).toEqual([
      250, 375, 550, 600, 600,
    ]);
  });

  test('gives every poll retries of its own', async () => {
    const server = await loopback(drop, running, json({}, 503), running, drop, whole);
    expect((await server.client({ maxRetries: 1 }).wait('resp_1', { maxIntervalMs: 1 })).output_text).toBe(TEXT);
  });

  test.each([
    [{ status: 'failed', error: { code: 'server_error', message: 'It broke.' } }, 'server_error'],
    [{ status: 'cancelled' }, 'cancelled'],
  ])('rejects a job that ends as %j', async (fields, code) => {
    const server = await loopback(json(responseOf([message('One')], fields)));
    expect(await failure(server.client().wait('resp_1'))).toMatchObject({
      kind: 'failed',
      code,
      partial: { output_text: 'One' },
    });
  });

  test('stops at its signal with the last state, and leaves the job alone', async () => {
    const controller = new AbortController();
    const server = await loopback(running, () => controller.abort());
    const error = await failure(server.client().wait('resp_1', { signal: controller.signal }));
    expect(error).toMatchObject({ kind: 'aborted', partial: { id: 'resp_1', status: 'in_progress' } });
    expect(routes(server)).toEqual(['GET /resp_1', 'GET /resp_1']);
  });
});

describe('a background stream', () => {
  test('does not resume from the number of a keepalive', async () => {
    const keepalive = { type: 'keepalive', sequence_number: 50 };
    const server = await loopback(sseThenDrop([...throughFirstWord, keepalive]), replay(events));
    expect((await server.client().stream(JOB).final()).output_text).toBe(TEXT);
    expect(routes(server)).toEqual(['POST', 'GET /resp_1?stream=true&starting_after=3']);
  });

  const cuts = events.slice(1).flatMap((_, index) => [
    [index + 1, 'dropped', sseThenDrop],
    [index + 1, 'ended', sse],
  ]);

  test.each(cuts)('cut after %i events (%s) resumes with each event once', async (count, _, cut) => {
    const server = await loopback(cut(events.slice(0, count)), replay(events));
    const stream = server.client().stream(JOB);
    expect(await collect(stream)).toEqual(events);
    expect(await stream.final()).toEqual(await readStream(frames(events)).final());
    expect(routes(server)).toEqual(['POST', `GET /resp_1?stream=true&starting_after=${count - 1}`]);
  });

  test.each(cuts)(
    'cut after %i events (%s) and too old to resume is polled for the missing text',
    async (count, _, cut) => {
      const server = await loopback(cut(events.slice(0, count)), tooOld, whole);
      const stream = server.client().stream(JOB);
      expect((await collect(stream.text())).join('')).toBe(TEXT);
      expect((await stream.final()).output).toEqual([message(TEXT)]);
      expect(routes(server).slice(2)).toEqual(['GET /resp_1']);
    },
  );

  test('survives more drops than maxRetries while each resume brings something', async () => {
    const server = await loopback(...events.map((event) => sseThenDrop([event])));
    expect(await collect(server.client({ maxRetries: 0 }).stream(JOB))).toEqual(events);
  });

  test('resumes after a stall, asking for the same extra data', async () => {
    const server = await loopback(sseThenSilence(throughFirstWord), replay(events));
    const stream = server.client({ idleTimeoutMs: 300 }).stream({ ...JOB, include: ['reasoning.encrypted_content'] });
    expect(await collect(stream.text())).toEqual(WORDS);
    expect(decodeURI(server.requests[1].url)).toContain('include[]=reasoning.encrypted_content');
  });

  test.each([
    ['has no numbers', throughFirstWord.map(({ sequence_number, ...event }) => event)],
    [
      'numbers only its first event',
      throughFirstWord.map((event, index) => (index ? { ...event, sequence_number: undefined } : event)),
    ],
    ['uses one number for everything', throughFirstWord.map((event) => ({ ...event, sequence_number: 0 }))],
  ])('from a server that %s goes straight to polling', async (_, head) => {
    const server = await loopback(sseThenDrop(head), running, whole);
    expect(await collect(server.client().stream(JOB).text())).toEqual(['One', ' two three']);
    expect(routes(server)).toEqual(['POST', 'GET /resp_1', 'GET /resp_1']);
  });

  test.each([
    ['bring nothing new', sse(throughFirstWord), 3],
    ['are dropped', drop, 3],
    ['get a 503', json({}, 503, { 'retry-after-ms': '1' }), 3],
    ['get the running response as JSON', running, 3],
    ['get an error under a 200', json({ error: { message: 'No.' } }), 1],
  ])('whose resumes %s is polled in the end', async (_, resume, resumes) => {
    const server = await loopback(sseThenDrop(throughFirstWord), (response, { url }) =>
      (url.includes('stream=') ? resume : whole)(response),
    );
    expect(await collect(server.client().stream(JOB).text())).toEqual(['One', ' two three']);
    expect(server.requests).toHaveLength(resumes + 2);
  });

  test.each([
    ['is gone', json({ error: { message: 'No response with that id.' } }, 404)],
    ['is stored without its output', json(responseOf([]))],
  ])('that %s fails with what it had, and is not worth repeating', async (_, poll) => {
    const server = await loopback(sseThenDrop(throughFirstWord), tooOld, poll);
    expect(await failure(server.client().stream(JOB).final())).toMatchObject({
      kind: 'connection',
      retryable: false,
      partial: { id: 'resp_1', output_text: 'One' },
      cause: { name: 'ResponsesError' },
    });
  });

  test.each(['failed', 'cancelled'])('that polling finds %s fails with what it had', async (status) => {
    const server = await loopback(sseThenDrop(throughFirstWord), tooOld, json(responseOf([], { status })));
    expect(await failure(server.client().stream(JOB).final())).toMatchObject({
      kind: 'failed',
      partial: { status, output_text: 'One' },
    });
  });

  test.each([
    ['a resumed stream', [(quote) => sse([{ type: 'error', message: quote }])]],
    ['a refused poll', [() => tooOld, (quote) => json({ error: { message: quote } }, 401)]],
    [
      'a polled failure',
      [() => tooOld, (quote) => json(responseOf([], { status: 'failed', error: { message: quote } }))],
    ],
  ])('keeps a key that has changed since it began out of %s', async (_, replies) => {
    let keys = 0;
    const quoting = replies.map(
      (answer) =>
        (response, { headers }) =>
          answer(headers.authorization)(response),
    );
    const server = await loopback(sseThenDrop(throughFirstWord), ...quoting);
    const error = await failure(
      server
        .client({ apiKey: () => `sk-rotating-${keys++}` })
        .stream(JOB)
        .final(),
    );
    expect(error.message).toContain('Bearer [redacted]');
    expect(JSON.stringify([error, error.cause?.message])).not.toContain('sk-rotating');
  });

  test('can be aborted while it polls, which does not cancel the job', async () => {
    const server = await loopback(sseThenDrop(throughFirstWord), tooOld, () => stream.abort());
    const stream = server.client().stream(JOB);
    expect(await failure(stream.final())).toMatchObject({ kind: 'aborted', partial: { output_text: 'One' } });
    await server.requests[2].closed;
    expect(server.requests).toHaveLength(3);
  });

  test('ends as cancelled when the job is cancelled from elsewhere', async () => {
    const server = scriptedServer([reply.stall(TEXT)]);
    const client = new ResponsesClient({ ...server.clientOptions, maxRetryDelayMs: 1 });
    const stream = client.stream(JOB);
    const read = async () => {
      for await (const _ of stream.text()) await client.cancel(stream.snapshot.id);
    };
    expect(await failure(read())).toMatchObject({ kind: 'failed', code: 'cancelled' });
  });
});

describe('a job is never created twice', () => {
  const starts = [
    ['create', (client) => client.create(JOB)],
    ['stream', (client) => client.stream(JOB).final()],
  ];

  describe.each(starts)('by %s()', (_, start) => {
    test.each([
      ['a drop', drop],
      ['an empty reply', sse([])],
      ['a gateway timeout', json({}, 504)],
      ['silence', silence],
    ])('after %s', async (_, handler) => {
      const server = await loopback(handler);
      const onRequest = vi.fn();
      const error = await failure(start(server.client({ timeoutMs: 300, onRequest })));
      expect(error).toMatchObject({ retryable: false, message: expect.stringContaining('may have been created') });
      expect(onRequest).toHaveBeenCalledOnce();
    });

    test('though a plain refusal is tried again', async () => {
      const server = await loopback(json({}, 429), whole);
      expect((await start(server.client())).output_text).toBe(TEXT);
    });
  });
});

describe('resume()', () => {
  const withEmptyEnd = [...events.slice(0, -1), { ...completed([]), sequence_number: events.length - 1 }];

  test("picks up another client's stream from the start", async () => {
    const server = scriptedServer([reply.stall(TEXT)]);
    const first = new ResponsesClient(server.clientOptions).stream(JOB);
    for await (const _ of first.text()) break;
    const second = new ResponsesClient(server.clientOptions).resume(first.snapshot.id);
    expect((await collect(second.text())).join('')).toBe(TEXT);
  });

  test.each(events.map((_, index) => index))(
    'after event %i gives only what follows, and the whole response',
    async (startingAfter) => {
      const client = (await loopback(replay(withEmptyEnd))).client();
      const stream = client.resume('resp_1', { startingAfter });
      expect(await collect(stream)).toEqual(withEmptyEnd.slice(startingAfter + 1));
      expect((await stream.final()).output).toEqual([message(TEXT)]);
      expect(await collect(client.resume('resp_1', { startingAfter }).text())).toEqual(
        WORDS.slice(Math.max(0, startingAfter - 2)),
      );
    },
  );

  test('goes on after drops, even one before any event', async () => {
    const server = await loopback(sse([]), sseThenDrop(events.slice(0, 2)), replay(events));
    expect(await collect(server.client().resume('resp_1', { startingAfter: 3 }).text())).toEqual(WORDS.slice(1));
  });

  test('polls for exactly the missing text once the replay has reached startingAfter', async () => {
    const onWarning = vi.fn();
    const server = await loopback(sseThenDrop(throughFirstWord), tooOld, whole);
    expect(await collect(server.client({ onWarning }).resume('resp_1', { startingAfter: 3 }).text())).toEqual([
      ' two three',
    ]);
    expect(onWarning).not.toHaveBeenCalled();
  });

  test('refused outright gives the whole text', async () => {
    const server = await loopback(tooOld, whole);
    expect(await collect(server.client().resume('resp_1').text())).toEqual([TEXT]);
  });

  test.each([
    ['can only be polled', [tooOld, whole]],
    ['has no numbers', [sse(events.map(({ sequence_number: _, ...event }) => event))]],
  ])('text() throws rather than repeat itself when the response %s', async (_, replies) => {
    const stream = (await loopback(...replies)).client().resume('resp_1', { startingAfter: 3 });
    const error = await failure(stream.text().next());
    expect([error.code, error.partial.output_text]).toEqual(['resume_position_lost', TEXT]);
    expect((await stream.final()).output_text).toBe(TEXT);
  });

  test('a loop over the events of a polled response gets the terminal event, which repeats nothing', async () => {
    const stream = (await loopback(tooOld, whole)).client().resume('resp_1', { startingAfter: 3 });
    expect((await collect(stream)).map(({ type }) => type)).toEqual(['response.completed']);
  });

  test('fails for an id that the server does not know, and for a job that failed', async () => {
    const client = new ResponsesClient(scriptedServer([reply.fail()]).clientOptions);
    expect(await failure(client.resume('resp_none').final())).toMatchObject({ kind: 'http', status: 404 });
    const { id } = await client.create(JOB);
    expect(await failure(client.resume(id).final())).toMatchObject({ kind: 'failed', code: 'server_error' });
  });

  test.each(['3', 1.5, -2, Number.NaN])('refuses startingAfter: %j', (startingAfter) => {
    const client = new ResponsesClient(scriptedServer().clientOptions);
    expect(() => client.resume('resp_1', { startingAfter })).toThrow(expect.objectContaining({ kind: 'usage' }));
  });
});

describe('cancel() that is rejected', () => {
  const tooLate = json({ error: { message: 'It cannot be cancelled.' } }, 400);

  test.each(['completed', 'failed', 'cancelled'])('gives a job that is %s', async (status) => {
    const server = await loopback(tooLate, json(responseOf([], { status, background: true })));
    expect((await server.client().cancel('resp_1')).status).toBe(status);
  });

  test.each([
    ['is still running', running],
    ['was never a job', json(responseOf([], { background: false }))],
    ['cannot be looked up', json({}, 404)],
  ])('throws that rejection for a response that %s', async (_, lookup) => {
    expect((await failure((await loopback(tooLate, lookup)).client().cancel('resp_1'))).status).toBe(400);
  });
});

test('a job with a long window is created without a stream, and polled', async () => {
  const answer = json(responseOf([message('{"n":1}')]));
  const queued = json(responseOf([], { status: 'queued' }));
  const server = await loopback(queued, answer, queued, answer);
  const params = { ...JOB, background_options: { completion_window: '2h' } };
  const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
  expect((await server.client().parse({ ...params, schema })).output_parsed).toEqual({ n: 1 });
  expect(await collect(server.client().stream(params).text())).toEqual(['{"n":1}']);
  expect(routes(server)).toEqual(['POST', 'GET /resp_1', 'POST', 'GET /resp_1']);
  expect(server.requests.filter(({ body }) => body?.stream)).toEqual([]);
});
