import { describe, expect, test } from 'vitest';
import { drop, json, loopback, silence, sse, sseThenDrop } from '../support/loopback.ts';
import { collect, failure, message, responseOf, textEvents } from '../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const ok = json(responseOf([message('Hi')]));
const events = textEvents(['a', 'b']);
const problem = (status, error = {}, headers = {}) => json({ error: { message: 'No', ...error } }, status, headers);

test.each([
  ...[408, 409, 429, 500, 502, 503, 529].map((status) => [status, problem(status)]),
  ['a dropped connection', drop],
  ['a 400 with x-should-retry', problem(400, {}, { 'x-should-retry': 'true' })],
  ['a locked conversation', problem(400, { code: 'conversation_locked' })],
  ['an overload under a 200', problem(200, { code: 'server_is_overloaded' })],
  ['a cut JSON body', (response) => response.end('{"id":"resp_1","out')],
])('%s is retried', async (_, first) => {
  const server = await loopback(first, ok);
  expect((await server.client().create(params)).output_text).toBe('Hi');
  expect(server.requests.map((request) => request.body)).toEqual([params, params]);
});

test.each([
  ...[400, 401, 402, 403, 404, 422].map((status) => [status, problem(status)]),
  ['a 500 with x-should-retry', problem(500, {}, { 'x-should-retry': 'false' })],
  ['a quota by type', problem(429, { type: 'insufficient_quota', code: 'other' })],
  ['a quota, whatever the header says', problem(429, { code: 'insufficient_quota' }, { 'x-should-retry': 'true' })],
  ['a spend limit', problem(429, { code: 'project_spend_limit_exceeded' })],
  [
    'a request above the whole allowance',
    problem(429, { code: 'rate_limit_exceeded', message: 'Request too large for m' }),
  ],
])('%s is final', async (_, reply) => {
  const server = await loopback(reply, ok);
  expect(await failure(server.client().create(params))).toMatchObject({ kind: 'http', retryable: false });
  expect(server.requests).toHaveLength(1);
});

test.each(['create', 'stream'])('a response that ran and failed is not run again by %s', async (method) => {
  const server = await loopback(
    json(responseOf([], { status: 'failed', error: { code: 'server_error', message: 'No' } })),
    ok,
  );
  const call = method === 'create' ? server.client().create(params) : server.client().stream(params).final();
  expect(await failure(call)).toMatchObject({ kind: 'failed', retryable: true });
  expect(server.requests).toHaveLength(1);
});

test('maxRetries bounds the attempts, and one call can override it', async () => {
  const server = await loopback(problem(500));
  const client = server.client();
  await failure(client.create(params));
  expect(server.requests).toHaveLength(3);
  await failure(client.create(params, { maxRetries: 0 }));
  expect(server.requests).toHaveLength(4);
});

describe('the wait', () => {
  /** The first wait that the client plans. Aborting in the hook also shows that the wait can be cut short. */
  async function plannedDelay(headers) {
    const server = await loopback(problem(429, {}, headers));
    const controller = new AbortController();
    let planned;
    const onRetry = ({ delayMs }) => {
      planned = delayMs;
      setImmediate(() => controller.abort());
    };
    const error = await failure(
      server.client({ onRetry, maxRetryDelayMs: 60_000 }).create(params, { signal: controller.signal }),
    );
    expect([error.kind, server.requests.length]).toEqual(['aborted', 1]);
    return planned;
  }

  test('is what the server asks for', async () => {
    expect(await plannedDelay({ 'retry-after': '59' })).toBe(59_000);
    expect(await plannedDelay({ 'retry-after': '59', 'retry-after-ms': '50000.5' })).toBe(50_000.5);
    expect(await plannedDelay({ 'retry-after': new Date(Date.now() + 59_000).toUTCString() })).toBeGreaterThan(30_000);
  });

  test.each(['', 'soon', '-1'])('is half a second less jitter when retry-after is "%s"', async (value) => {
    const delay = await plannedDelay({ 'retry-after': value });
    expect(delay).toBeGreaterThanOrEqual(375);
    expect(delay).toBeLessThan(500);
  });

  test('fails at once, with retryAfterMs, when it would be too long', async () => {
    const server = await loopback(problem(429, {}, { 'retry-after': '3600' }));
    const error = await failure(server.client({ maxRetryDelayMs: undefined }).create(params));
    expect(error).toMatchObject({ kind: 'http', status: 429, retryable: true, retryAfterMs: 3_600_000 });
    expect(server.requests).toHaveLength(1);
  });
});

describe('a stream', () => {
  const overloaded = { type: 'error', error: { code: 'server_is_overloaded', message: 'Busy' } };

  test.each([
    ['an overload as its very first event', sse([overloaded])],
    [
      'an overload and its response.failed',
      sse([overloaded, { type: 'response.failed', response: { id: 'resp_0', vendor: 1 } }]),
    ],
    ['a drop before any event', sseThenDrop([])],
    ['an empty body', sse([])],
  ])('is retried after %s, and no trace of that attempt shows', async (_, first) => {
    const server = await loopback(first, sse(events));
    const stream = server.client().stream(params);
    expect(await collect(stream)).toEqual(events);
    expect(await stream.final()).not.toHaveProperty('vendor');
  });

  test('shares one budget between HTTP errors and first events', async () => {
    const server = await loopback(problem(503), sse([overloaded]));
    expect(await failure(server.client().stream(params).final())).toMatchObject({
      kind: 'failed',
      code: 'server_is_overloaded',
    });
    expect(server.requests).toHaveLength(3);
  });

  test.each([
    ['failed', sse([events[0], overloaded])],
    ['connection', sseThenDrop([events[0]])],
    ['truncated', sse([events[0]])],
  ])('is never retried once an event was delivered: %s', async (kind, first) => {
    const server = await loopback(first, sse(events));
    expect((await failure(server.client().stream(params).final())).kind).toBe(kind);
    expect(server.requests).toHaveLength(1);
  });
});

describe('a background request', () => {
  const job = { ...params, background: true };

  test.each([
    ['a dropped connection', drop],
    ['a gateway timeout', problem(504)],
    ['a missed deadline', silence],
  ])('is not sent again after %s, and the error says why', async (_, first) => {
    const server = await loopback(first, ok);
    const retries = [];
    const client = server.client({
      timeoutMs: first === silence ? 100 : undefined,
      onRetry: (retry) => retries.push(retry),
    });
    expect(await failure(client.create(job))).toMatchObject({
      retryable: false,
      message: expect.stringMatching(/may have been created/),
    });
    expect(retries).toEqual([]);
  });

  test('is sent again when the server has refused it', async () => {
    const server = await loopback(problem(429), ok);
    expect((await server.client().create(job)).status).toBe('completed');
  });
});
