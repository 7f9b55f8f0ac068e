import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

function setUp(rateLimits, script = () => 'Done.') {
  const server = scriptedServer(script, { rateLimits });
  const client = new ResponsesClient({ ...server.clientOptions, pace: false, maxRetries: 0 });
  return (params = {}, options = {}) => client.create({ model: 'm', input: 'Hi', ...params }, options);
}

test('a bucket empties, rejects without using the script, and refills steadily', async () => {
  const create = setUp({ requests: 2 }, ['One.', 'Two.', 'Three.']);
  expect((await create()).http.rateLimits.requests).toEqual({ limit: 2, remaining: 1, resetMs: 30_000 });
  await create();
  vi.advanceTimersByTime(15_000);
  const error = await create().catch((error) => error);
  expect(error).toMatchObject({ status: 429, code: 'rate_limit_exceeded', retryable: true, retryAfterMs: 15_000 });
  expect(error.http.rateLimits).toEqual({ requests: { limit: 2, remaining: 0, resetMs: 45_000 }, tokens: {} });
  vi.advanceTimersByTime(15_000);
  expect((await create()).output_text).toBe('Three.');
});

test('each key and each model has its own', async () => {
  const create = setUp({ requests: 1 });
  await create();
  await create({ model: 'other' });
  await create({}, { headers: { authorization: 'Bearer another' } });
  await expect(create()).rejects.toMatchObject({ status: 429 });
});

test('a request counts as its output limit, and one above the whole limit never passes', async () => {
  const create = setUp({ tokens: 1000 });
  expect((await create({ max_output_tokens: 600 })).http.rateLimits.tokens.remaining).toBe(400);
  await expect(create({ max_output_tokens: 600 })).rejects.toMatchObject({ retryAfterMs: 12_000 });
  await expect(create({ input: 'word '.repeat(1000) })).rejects.toMatchObject({ status: 429, retryable: false });
});

test.each([5, { requests: 0 }, { requestsPerMinute: 5 }, { windowMs: '1s' }])('%j is refused', (rateLimits) => {
  expect(() => setUp(rateLimits)).toThrow(/rateLimits/);
});
