import { AsyncLocalStorage } from 'node:async_hooks';
import { imagePart, ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { frames } from '../../support/wire.ts';

// The clock is simulated, so minutes of traffic take no time and a busy machine changes nothing.
beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'] }));
afterEach(() => void vi.useRealTimers());

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const ask = (input = 'Hi', more = {}) => ({ model: 'm', input, ...more });
const tooMany = (headers = {}, error = {}) =>
  Response.json({ error: { message: 'Slow down.', code: 'rate_limit_exceeded', ...error } }, { status: 429, headers });

/** Moves the clock from timer to timer until `work` has settled. */
async function finish(work) {
  let isOver = false;
  const outcome = Promise.resolve(work).finally(() => {
    isOver = true;
  });
  outcome.catch(() => {});
  for (;;) {
    for (let i = 0; i < 2; i++) await new Promise(setImmediate);
    if (isOver) return outcome;
    vi.advanceTimersToNextTimer();
  }
}

/** `sent` has each attempt's input and time. `first` are the first replies. */
function setUp({ rateLimits, first = [], latency = () => 0, hidesLimits = false, ...options } = {}) {
  const start = performance.now();
  const sent = [];
  const answer = async () => {
    const ms = latency(sent.length);
    if (ms) await sleep(ms);
    return 'Done.';
  };
  const intercept = ({ body }) => {
    sent.push({ input: body.input, at: performance.now() - start });
    return first.shift();
  };
  const server = scriptedServer(answer, { rateLimits, intercept });
  const fetch = async (url, init) => {
    const { body, status, headers } = await server.fetch(url, init);
    const kept = [...headers].filter(([name]) => !(hidesLimits && name.startsWith('x-ratelimit')));
    return new Response(body, { status, headers: kept });
  };
  const connect = () => new ResponsesClient({ ...server.clientOptions, fetch, ...options });
  return { client: connect(), connect, sent, times: () => sent.map(({ at }) => at) };
}

async function crowd(clients, total, params = ask()) {
  const counts = { started: 0, lost: 0 };
  const start = performance.now();
  const work = async (_, index) => {
    while (counts.started++ < total) await clients[index % clients.length].create(params).catch(() => counts.lost++);
  };
  await finish(Promise.all(Array.from({ length: 64 }, work)));
  return { lost: counts.lost, minutes: (performance.now() - start) / 60_000 };
}

describe('64 workers', () => {
  const latency = (count) => 200 + ((count * 731) % 3000);

  test.each([
    ['requests', { requests: 100 }, ask(), 100],
    ['tokens', { tokens: 50_000 }, ask('Hi', { max_output_tokens: 500 }), 100],
    ['requests in an hour', { requests: 100, windowMs: 3_600_000 }, ask(), 100 / 60],
  ])('lose nothing under a limit on %s, and use it', async (_, rateLimits, params, perMinute) => {
    const { client, sent } = setUp({ rateLimits, latency });
    const { lost, minutes } = await crowd([client], 400, params);
    expect(lost).toBe(0);
    expect(sent.length).toBeLessThan(408);
    expect(400 / (100 + minutes * perMinute)).toBeGreaterThan(0.9);
  });

  test('lose requests with pace: false', async () => {
    const { client } = setUp({ rateLimits: { requests: 100 }, latency, pace: false });
    expect((await crowd([client], 400)).lost).toBeGreaterThan(40);
  });

  test('lose nothing when the limit is smaller than their first burst', async () => {
    const { client } = setUp({ rateLimits: { requests: 10 }, latency });
    const { lost, minutes } = await crowd([client], 100);
    expect(lost).toBe(0);
    expect(minutes).toBeLessThan(10);
  });

  test('lose nothing when the server sends only retry-after', async () => {
    const { client } = setUp({ rateLimits: { requests: 100 }, latency, hidesLimits: true });
    const { lost, minutes } = await crowd([client], 400);
    expect(lost).toBe(0);
    expect(minutes).toBeLessThan(4);
  });

  test('lose next to nothing when another client uses the same key', async () => {
    const { client, connect } = setUp({ rateLimits: { requests: 100 }, latency });
    expect((await crowd([client, connect()], 400)).lost).toBeLessThan(8);
  });
});

describe('before a limit is near', () => {
  test.each([undefined, { requests: 500, tokens: 30_000 }])('nothing waits, with the limits %j', async (rateLimits) => {
    const { client, times } = setUp({ rateLimits });
    await finish(client.create(ask()));
    await finish(Promise.all(Array.from({ length: 100 }, () => client.create(ask()))));
    expect(new Set(times())).toEqual(new Set([0]));
  });

  test('a photo does not count by its characters', async () => {
    const { client, times } = setUp({ pace: { tokensPerMinute: 600_000 } });
    const input = [{ role: 'user', content: [imagePart(new Uint8Array(1_000_000), 'image/png')] }];
    await finish(Promise.all([client.create(ask(input)), client.create(ask(input))]));
    expect(times()).toEqual([0, 0]);
  });

  test('a guess that is too high is put right by the headers', async () => {
    // The kit does not count metadata, and the client does.
    const { client, times } = setUp({ rateLimits: { tokens: 1000 } });
    for (let i = 0; i < 20; i++) await finish(client.create(ask('Hi', { metadata: { note: 'x'.repeat(500) } })));
    expect(new Set(times())).toEqual(new Set([0]));
  });
});

describe('the queue', () => {
  test('spreads the numbers that the user gives', async () => {
    const { client, times } = setUp({ pace: { requestsPerMinute: 120 }, maxRetryDelayMs: 1 });
    await finish(Promise.all([1, 2, 3, 4].map(() => client.stream(ask()).final())));
    expect(times().map((ms) => Math.round(ms / 10) * 10)).toEqual([0, 0, 500, 1000]);
  });

  test.each([
    ['a key in the query', (value) => ({ query: { key: value } }), 1],
    ['a key in any secret header', (value) => ({ headers: { 'x-goog-api-key': value } }), 1],
    ['a project', (value) => ({ headers: { 'openai-project': value } }), 1],
    ['an idempotency key', (value) => ({ headers: { 'idempotency-key': value } }), 2],
    ['a trace', (value) => ({ headers: { 'x-trace': value }, query: { trace: value } }), 2],
  ])('is shared or not between calls that differ in %s', async (_, optionsWith, waiting) => {
    const { client, times } = setUp({ pace: { requestsPerMinute: 6 } });
    await finish(Promise.all(['a', 'b', 'a'].map((value) => client.create(ask(), optionsWith(value)))));
    expect(times().filter((at) => at > 0)).toHaveLength(waiting);
  });

  test('does not let small requests overtake a large one', async () => {
    const { client, sent } = setUp({ pace: { tokensPerMinute: 60_000 } });
    const sizes = [900, 5000, 20, 20];
    await finish(Promise.all(sizes.map((size, i) => client.create(ask(`${i}`, { max_output_tokens: size })))));
    expect(sent.map(({ input }) => input)).toEqual(['0', '1', '2', '3']);
    expect(sent[2].at).toBeGreaterThan(4500);
  });

  test('does not count against timeoutMs, which starts when the request goes', async () => {
    const latency = (count) => (count === 3 ? 5000 : 50);
    const { client, times } = setUp({ pace: { requestsPerMinute: 6 }, timeoutMs: 100, maxRetries: 0, latency });
    const outcomes = await finish(Promise.allSettled([1, 2, 3].map(() => client.create(ask()))));
    expect(outcomes.map(({ reason }) => reason?.kind)).toEqual([undefined, undefined, 'timeout']);
    expect(times()[2]).toBeGreaterThanOrEqual(20_000);
  });

  test('lets a signal end the wait, and gives the place to the next', async () => {
    const { client, sent } = setUp({ pace: { requestsPerMinute: 1 } });
    await finish(client.create(ask('first')));
    const controller = new AbortController();
    const left = client.create(ask('left'), { signal: controller.signal });
    const stream = client.stream(ask('stream'));
    const last = client.create(ask('last'));
    setTimeout(() => controller.abort(), 1000);
    await expect(finish(left)).rejects.toMatchObject({ kind: 'aborted' });
    stream.abort();
    await finish(last);
    expect(sent.map(({ input }) => input)).toEqual(['first', 'last']);
    expect(sent[1].at).toBeCloseTo(60_000, -1);
    expect(vi.getTimerCount()).toBe(0);
  });

  test('asks for the key again after a long wait, and calls hooks in their own context', async () => {
    const storage = new AsyncLocalStorage();
    const seen = [];
    const asked = [];
    const apiKey = () => asked.push(storage.getStore()) && 'key';
    const { client } = setUp({
      pace: { requestsPerMinute: 1 },
      apiKey,
      onRequest: () => seen.push(storage.getStore()),
    });
    await finish(Promise.all(['a', 'b'].map((name) => storage.run(name, () => client.create(ask())))));
    expect([asked, seen]).toEqual([
      ['a', 'b', 'b'],
      ['a', 'b'],
    ]);
  });

  test('shortens a wait that is only its own estimate', async () => {
    const { client, times } = setUp({ rateLimits: { requests: 1, windowMs: 86_400_000 }, maxRetryDelayMs: 2000 });
    await finish(client.create(ask()));
    await expect(finish(client.create(ask()))).rejects.toMatchObject({ status: 429 });
    expect(times()).toEqual([0, 2000]);
  });

  test.each([0, -1, '500', Number.NaN])('refuses the rate %j', (requestsPerMinute) => {
    expect(() => setUp({ pace: { requestsPerMinute } })).toThrow(/pace.requestsPerMinute must be a number/);
  });

  test('refuses other mistakes', () => {
    expect(() => setUp({ pace: 500 })).toThrow(/such as \{ requestsPerMinute/);
    expect(() => setUp({ pace: { rpm: 5 } })).toThrow(/no option called rpm/);
    expect(() => setUp().client.stream(ask(), { pace: false })).toThrow(/new ResponsesClient/);
  });
});

describe('a 429', () => {
  const failOnce = (client) => finish(client.create(ask(), { maxRetries: 0 }).catch((error) => error));

  test('pauses everyone, and its retry goes first', async () => {
    const { client, sent } = setUp({ first: [tooMany({ 'retry-after': '5' })], pace: { requestsPerMinute: 60 } });
    await finish(Promise.all(['a', 'b', 'c', 'd'].map((input) => client.create(ask(input)))));
    expect(sent[1].at).toBeGreaterThanOrEqual(5000);
    expect(sent.map(({ input }) => input).join('')).toBe('aabcd');
  });

  test('pauses everyone when it comes as events under a 200', async () => {
    const response = { id: 'resp_1', status: 'in_progress', output: [] };
    const error = { code: 'rate_limit_exceeded', message: 'Rate limit reached. Please try again in 7s.' };
    const events = [
      { type: 'response.created', response },
      { type: 'error', error },
      { type: 'response.failed', response: { ...response, status: 'failed', error } },
    ];
    const first = [new Response(frames(events), { headers: { 'content-type': 'text/event-stream' } })];
    const { client, times } = setUp({ first });
    await expect(finish(client.stream(ask(), { maxRetries: 0 }).final())).rejects.toMatchObject({
      code: 'rate_limit_exceeded',
    });
    await finish(client.create(ask()));
    expect(times()[1]).toBeGreaterThanOrEqual(7000);
  });

  test('leaves other models, keys, clients and endpoints alone', async () => {
    let key = 'one';
    const { client, connect, times } = setUp({ first: [tooMany({ 'retry-after': '30' })], apiKey: () => key });
    await failOnce(client);
    await finish(client.create(ask('Hi', { model: 'other' })));
    await finish(client.create(ask(), { headers: { 'api-key': 'three' } }));
    await finish(connect().create(ask()));
    await finish(client.retrieve('resp_0').catch(() => {}));
    key = 'two';
    await finish(client.create(ask()));
    expect(times()).toEqual([0, 0, 0, 0, 0, 0]);
  });

  test.each([
    ['a spent quota', { code: 'insufficient_quota' }],
    ['a request that is too large', { message: 'Request too large for m.' }],
  ])('pauses nobody for %s', async (_, error) => {
    const { client, times } = setUp({ first: [tooMany({}, error)] });
    await failOnce(client);
    await finish(client.create(ask()));
    expect(times()).toEqual([0, 0]);
  });

  test.each([
    ['header', () => tooMany({ 'retry-after': '3600' })],
    ['body', () => tooMany({}, { code: 'usage_limit_reached', resets_in_seconds: 3600 })],
  ])('whose %s names a long wait fails those who wait and those who come, unsent', async (_, reply) => {
    const { client, sent } = setUp({ first: [reply()], pace: { requestsPerMinute: 60 } });
    const outcomes = await finish(Promise.allSettled([client.create(ask()), client.create(ask())]));
    await finish(sleep(600_000));
    const late = await finish(client.create(ask('Hi', { background: true })).catch((error) => error));
    expect(outcomes.map(({ reason }) => reason.retryAfterMs)).toEqual([3_600_000, 3_600_000]);
    expect(late).toMatchObject({ kind: 'http', status: 429, retryable: true, retryAfterMs: 3_000_000 });
    expect(sent).toHaveLength(1);

    await finish(client.create(ask(), { maxRetryDelayMs: Number.POSITIVE_INFINITY }));
    expect(sent[1].at).toBeCloseTo(3_600_000, -2);
  });
});
