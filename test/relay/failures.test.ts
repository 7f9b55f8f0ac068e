import { ResponsesError, readStream } from 'responses-client';
import { relay } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import {
  collect,
  completed,
  created,
  delta,
  failure,
  frames,
  message,
  responseOf,
  textEvents,
} from '../support/wire.ts';
import { modelServer } from './model-server.ts';

const request = { model: 'm', input: 'Hi', instructions: 'SECRET' };
const sse = (events) => new Response(frames(events));
const start = [created({ instructions: 'SECRET' }), delta('So far')];
const error = { code: 'server_error', message: 'SECRET', param: 'SECRET' };
const failed = (output = []) => ({
  type: 'response.failed',
  response: responseOf(output, { status: 'failed', error }),
});

test.each([
  ['a refused key', reply.httpError(401, { message: 'SECRET', code: 'SECRET' }), 'http', false, ''],
  ['an overloaded server', reply.httpError(503, error), 'http', true, ''],
  ['a connection dropped at once', reply.cut(), 'connection', true, ''],
  ['a connection dropped later', reply.cut('So far'), 'connection', true, 'So far'],
  ['a stall', reply.stall('So far'), 'timeout', true, 'So far'],
  ['an early end', reply.cut('So far', { clean: true }), 'truncated', true, 'So far'],
  ['a malformed event', sse([...start, delta({ SECRET: 1 })]), 'protocol', false, 'So far'],
  ['a flat error event', sse([...start, { type: 'error', ...error }]), 'failed', true, 'So far'],
  [
    'a spent quota',
    sse([...start, { type: 'error', error: { ...error, code: 'insufficient_quota' } }]),
    'failed',
    false,
    'So far',
  ],
  ['both failure events', reply.fail('So far', error), 'failed', true, 'So far'],
  ['a failure with more output', sse([...start, failed([message('So far, so')])]), 'failed', true, 'So far, so'],
  ['a completed event that holds an error', sse([...start, completed([], { error })]), 'failed', true, 'So far'],
  ['a failed JSON reply', Response.json(failed([message('Some')]).response), 'failed', true, 'Some'],
])('%s reaches the browser typed, and the server whole', async (_, script, kind, retryable, text) => {
  const { client } = await modelServer([script]);
  const idleTimeoutMs = kind === 'timeout' ? 1000 : undefined;
  const stream = client({ apiKey: 'SECRET-0123456789', maxRetries: 0, idleTimeoutMs }).stream(request);
  const [onError, onResponse] = [vi.fn(), vi.fn()];
  const wire = await relay(stream, { onError, onResponse }).text();
  expect(wire).not.toMatch(/SECRET|quota|127\.0\.0\.1|response\.completed/);

  const seen = await failure(readStream(wire).final());
  expect(seen).toBeInstanceOf(ResponsesError);
  expect(seen).toMatchObject({ kind, retryable, partial: { output_text: text } });
  expect(seen.status).toBeUndefined();
  expect(onError).toHaveBeenCalledOnce();
  expect(onError.mock.calls[0][0]).toBe(await failure(stream.final()));
  expect(onResponse).not.toHaveBeenCalled();
});

test('a rate limit keeps its code and its delay', async () => {
  const { client } = await modelServer([reply.httpError(429, { retryAfterMs: 7000 })]);
  const browser = readStream(relay(client({ maxRetries: 0 }).stream(request)));
  await expect(collect(browser)).rejects.toMatchObject({ code: 'rate_limit_exceeded', retryAfterMs: 7000 });
});

test('a stream that the server aborts is aborted in the browser', async () => {
  const { client } = await modelServer([reply.stall('So far')]);
  const stream = client().stream(request);
  const text = readStream(relay(stream)).text();
  await text.next();
  stream.abort('SECRET');
  await expect(text.next()).rejects.toMatchObject({ kind: 'aborted', partial: { output_text: 'So far' } });
});

test('a parsed value goes to the server, and an invalid one fails in the browser', async () => {
  const { client } = await modelServer(['{"n":1}', '{"n":"x"}']);
  const parsing = () => client().parseStream({ ...request, schema: z.object({ n: z.number() }) });
  const onResponse = vi.fn();
  await readStream(relay(parsing(), { onResponse })).final();
  expect(onResponse.mock.calls[0][0].output_parsed).toEqual({ n: 1 });
  await expect(readStream(relay(parsing())).final()).rejects.toMatchObject({ kind: 'invalid_output' });
});

test('an answer that the server could not save is a failure', async () => {
  const cause = new Error('SECRET');
  const onError = vi.fn();
  const stream = readStream(frames(textEvents(['Hi'])));
  const wire = await relay(stream, { onResponse: () => Promise.reject(cause), onError }).text();
  expect(wire).not.toContain('SECRET');
  await expect(readStream(wire).final()).rejects.toMatchObject({ kind: 'failed', partial: { output_text: 'Hi' } });
  expect(onError.mock.calls[0][0].cause).toBe(cause);
});

test('an onError that throws does not cost the browser its error', async () => {
  const response = relay(readStream(frames(start)), { onError: () => Promise.reject(new Error('No log')) });
  await expect(readStream(response).final()).rejects.toMatchObject({ kind: 'truncated' });
});

test('a kind that this version does not know is a plain failure', async () => {
  const wire = frames([{ type: 'error', error: { type: 'relay_error', kind: 'constructor' } }]);
  await expect(readStream(wire).final()).rejects.toMatchObject({ kind: 'failed' });
});

test('mistakes are named at the call', async () => {
  const stream = () => readStream(frames(textEvents(['Hi'])));
  expect(() => relay(Promise.resolve(stream()))).toThrow(/Await a promise/);
  expect(() => relay(stream(), { include: 'response.metadata' })).toThrow(/include must be a list/);
  expect(() => relay(stream(), { keepAliveMs: 0 })).toThrow(/keepAliveMs/);
  const used = stream();
  await used.final();
  expect(() => relay(used)).toThrow(/only once/);
});
