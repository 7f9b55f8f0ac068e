import { readStream } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { relay } from 'responses-client/relay';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { json, loopback, sse, sseThenDrop, sseThenSilence } from '../../support/loopback.ts';
import { added, collect, created, failure, message, numbered, responseOf, textEvents } from '../../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const ANSWER = '{"n":1}';
const answer = textEvents(['{"n":', '1}']);
const opening = created({ id: 'resp_0', vendor: 1 });
const problem = (code = 'server_is_overloaded') => ({ code, message: 'No' });
const errorEvent = (code?) => ({ type: 'error', error: problem(code) });
const failedResponse = (error, output = []) => responseOf(output, { id: 'resp_0', status: 'failed', error });
const failed = (error, output?) => ({ type: 'response.failed', response: failedResponse(error, output) });
const failing = (...events) => sse(numbered([opening, ...events]));
const overloaded = failing(errorEvent(), failed(problem()));
const shown = async (source) => (await collect(source.text())).join('');

const CALLS = Object.entries({
  stream: (client, more) => shown(client.stream({ ...params, ...more })),
  create: async (client, more) => (await client.create({ ...params, ...more })).output_text,
  parseStream: (client, more) => shown(client.parseStream({ ...params, ...more, schema: z.object({ n: z.number() }) })),
  'a page': (client, more) => shown(readStream(relay(client.stream({ ...params, ...more })))),
});
const TURN = ['a turn', (client) => shown(new Thread(client, { model: 'm' }).send('Hi'))];

describe.each([...CALLS, TURN])('%s', (_, ask) => {
  test.each([
    ['both events', overloaded],
    ['an error alone', failing(errorEvent('rate_limit_exceeded'))],
    ['response.failed alone', failing(failed(problem('server_error')))],
    ['a keepalive before the reason', failing(failed(null), { type: 'keepalive' }, errorEvent())],
    ['a JSON response', json(failedResponse(problem()))],
  ])('is retried after a failure before any output, reported as %s', async (_, first) => {
    const server = await loopback(first, sse(answer));
    expect([await ask(server.client()), server.requests.length]).toEqual([ANSWER, 2]);
  });

  test.each([
    ['an item that has begun', failing(added(message(''), 0), errorEvent()), 'failed'],
    ['output in the failed response', failing(failed(problem(), [message('Half')])), 'failed'],
    ['a spent quota', failing(failed(null), { type: 'keepalive' }, errorEvent('insufficient_quota')), 'failed'],
    ['a cut', sse([opening]), 'truncated'],
    ['a drop', sseThenDrop([opening]), 'connection'],
    ['a silence', sseThenSilence([opening]), 'timeout'],
  ])('is not retried after %s', async (_, first, kind) => {
    const server = await loopback(first, sse(answer));
    const error = await failure(ask(server.client({ idleTimeoutMs: kind === 'timeout' ? 200 : undefined })));
    expect([error.kind, server.requests.length]).toEqual([kind, 1]);
  });
});

describe.each(CALLS)('%s', (_, ask) => {
  test.each([
    { background: true },
    { conversation: 'conv_1' },
    { tools: [{ type: 'mcp', server_label: 'crm', server_url: 'http://127.0.0.1:0/', require_approval: 'never' }] },
  ])('is not retried when the response may have had an effect: %j', async (more) => {
    for (const first of [overloaded, json(failedResponse(problem()))]) {
      const server = await loopback(first, sse(answer));
      expect([(await failure(ask(server.client(), more))).kind, server.requests.length]).toEqual(['failed', 1]);
    }
  });
});

test('the loop sees both openings and no failure, and the result is the last attempt', async () => {
  const retries = [];
  const server = await loopback(overloaded, sse(answer));
  const stream = server.client({ onRetry: ({ error }) => retries.push(error.code) }).stream(params);
  expect(await collect(stream)).toEqual([{ ...opening, sequence_number: 0 }, ...answer]);
  expect(await stream.final()).toEqual({ ...responseOf([message(ANSWER)]), usage: null, output_text: ANSWER });
  expect(retries).toEqual(['server_is_overloaded']);
});

test.each([
  ['the last failure', overloaded, ['response.created', 'response.created', 'error', 'response.failed'], 'failed'],
  ['no failure but the last', json({ error: problem('bad') }, 400), ['response.created'], 'http'],
])('when the retries run out, the loop sees %s', async (_, second, types, kind) => {
  const server = await loopback(overloaded, second);
  const seen = [];
  const read = async () => {
    for await (const { type } of server.client({ maxRetries: 1 }).stream(params)) seen.push(type);
  };
  expect([(await failure(read())).kind, seen]).toEqual([kind, types]);
});

test('audio is output, though it belongs to no item', async () => {
  const server = await loopback(failing({ type: 'response.audio.delta', delta: 'AAAA' }, errorEvent()), sse(answer));
  expect((await failure(server.client().stream(params).final())).kind).toBe('failed');
});

test('an abort during the wait is an abort', async () => {
  const server = await loopback(overloaded, sse(answer));
  const stream = server
    .client({ maxRetryDelayMs: 60_000, onRetry: () => setImmediate(() => stream.abort()) })
    .stream(params);
  expect([(await failure(stream.final())).kind, server.requests.length]).toEqual(['aborted', 1]);
});

test('middleware sees one request, whose first output is that of the last attempt', async () => {
  const times = [];
  let request;
  const layer = async (given, next) => {
    request = given;
    const response = await next(given);
    times.push(request.firstOutputAt());
    return response;
  };
  const server = await loopback(overloaded, sse(answer));
  await server
    .client({ middleware: [layer], onRetry: () => times.push(request.firstOutputAt()) })
    .stream(params)
    .final();
  expect(times).toEqual([undefined, expect.any(Number)]);
});
