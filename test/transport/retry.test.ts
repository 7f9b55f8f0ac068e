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
  ['spent credit, in words alone', problem(429, { message: 'Your team has used all available credits.' })],
  ['a plan limit with no end', problem(429, { type: 'usage_limit_reached' })],
  ['a bad key behind a gateway', problem(500, { code: 'server_error', metadata: { error_type: 'authentication' } })],
  ['spent credit behind a gateway', problem(429, { metadata: { raw: '{"error":{"code":"insufficient_quota"}}' } })],
  ['an overflow under a 500', problem(500, { message: 'Context size has been exceeded.' })],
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

test.each(['create', 'stream'])('a response that wrote something and failed is not run again by %s', async (method) => {
  const server = await loopback(
    json(responseOf([message('Half')], { status: 'failed', error: { code: 'server_error', message: 'No' } })),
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
  async function plannedDelay(headers, fields = {}, { status = 429, request = params } = {}) {
    const server = await loopback(problem(status, fields, headers));
    const controller = new AbortController();
    let planned;
    const onRetry = ({ delayMs }) => {
      planned = delayMs;
      setImmediate(() => controller.abort());
    };
    const error = await failure(
      server.client({ onRetry, maxRetryDelayMs: 60_000 }).create(request, { signal: controller.signal }),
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

  test.each([
    [{ message: 'Rate limit reached. Please try again in 1.25s. Visit our site.' }, 1250],
    [{ message: 'Please try again in 850ms.' }, 850],
    [{ message: 'Try again in 0m7.5s' }, 7500],
    [{ message: 'Please retry after 20 seconds.' }, 20_000],
    [{ message: 'Try again in 1 minute.' }, 60_000],
    [{ type: 'usage_limit_reached', resets_in_seconds: 30 }, 30_000],
    [{ details: [{ reason: 'quota' }, { retryDelay: '34s' }] }, 34_000],
    [{ metadata: { raw: 'Busy: try again in 3s' } }, 3000],
  ])('is taken from the body %j when no header names it', async (fields, ms) => {
    expect(await plannedDelay({}, fields)).toBe(ms);
    expect(await plannedDelay({ 'retry-after': '2' }, fields)).toBe(2000);
  });

  const bucket = (unit, limit, remaining, reset?) => ({
    [`x-ratelimit-limit-${unit}`]: limit,
    [`x-ratelimit-remaining-${unit}`]: remaining,
    ...(reset && { [`x-ratelimit-reset-${unit}`]: reset }),
  });
  test.each([
    ['one request of a bucket that is full in six minutes', bucket('requests', 60, 0, '6m0s'), 6000],
    ['one request of a minute, with no reset', bucket('requests', 20, 0), 3000],
    ["one request, in Mistral's names", bucket('req-minute', 10, 0), 6000],
    [
      'the output limit, in tokens',
      { ...bucket('requests', 60, 59, '1s'), ...bucket('tokens', 6000, 1000, '50s') },
      10_000,
    ],
    ['nothing, when there is room', bucket('requests', 60, 5, '55s'), 375],
  ])('is otherwise the time to refill %s', async (_, headers, ms) => {
    const delay = await plannedDelay(headers, {}, { request: { ...params, max_output_tokens: 2000 } });
    expect(delay).toBeGreaterThanOrEqual(ms);
    expect(delay).toBeLessThan(ms * 1.34);
  });

  test('owes nothing to the limits when the failure is not about them', async () => {
    expect(await plannedDelay(bucket('requests', 1, 0, '50s'), {}, { status: 503 })).toBeLessThanOrEqual(500);
  });

  test('that we worked out ourselves is shortened to maxRetryDelayMs, and fails nothing', async () => {
    const server = await loopback(problem(429, {}, bucket('requests', 1, 0, '24h')), ok);
    expect((await server.client().create(params)).output_text).toBe('Hi');
  });

  test.each([
    [{ type: 'usage_limit_reached', resets_in_seconds: 200_000 }, 200_000_000],
    [{ type: 'usage_limit_reached', resets_at: Date.now() / 1000 + 200_000 }, 200_000_000],
    [{ message: 'Try again in 2 days, 3 hours and 1 minute.' }, 183_660_000],
  ])('of days, as in %j, is reported and not waited for', async (fields, ms) => {
    const server = await loopback(problem(429, fields));
    const error = await failure(server.client({ maxRetryDelayMs: undefined }).create(params));
    expect(error.retryAfterMs / ms).toBeCloseTo(1);
    expect(server.requests).toHaveLength(1);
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
    ['failed', sse([...events.slice(0, 2), overloaded])],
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
