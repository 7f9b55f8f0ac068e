import { expect, test } from 'vitest';
import { json, loopback, sse } from '../support/loopback.ts';
import { failure, responseOf, textEvents } from '../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const errorFor = async (handler, options?) =>
  failure((await loopback(handler)).client({ maxRetries: 0, ...options }).create(params));
const raw = (body) => (response) => response.writeHead(400).end(typeof body === 'string' ? body : JSON.stringify(body));

test.each([
  [{ error: { message: 'Bad', code: 'c', param: 'p' } }, 'HTTP 400 (c): Bad', { code: 'c', param: 'p' }],
  [{ error: { message: 'Bad', code: 400 } }, 'HTTP 400: Bad', { code: '400' }],
  [{ error: { message: 'Bad', type: 'not_found', code: null } }, 'HTTP 400 (not_found): Bad', { code: 'not_found' }],
  [{ error: 'Bad', code: 'c' }, 'HTTP 400 (c): Bad', { code: 'c' }],
  [{ message: 'Bad', object: 'error' }, 'HTTP 400: Bad', {}],
  [{ detail: 'Bad' }, 'HTTP 400: Bad', {}],
  [{ detail: [{ loc: ['body', 0], msg: 'Bad' }, 'Worse'] }, 'HTTP 400: body.0: Bad; Worse', {}],
  [[{ error: { message: 'Bad' } }], 'HTTP 400: Bad', {}],
  [{ reason: { deep: 1 } }, 'HTTP 400: {"reason":{"deep":1}}', {}],
  ['<html><title>Bad gateway</title></html>', 'HTTP 400: the reply is a web page ("Bad gateway").', {}],
  ['plain\nwords', 'HTTP 400: plain words', {}],
  ['', 'HTTP 400: the reply has no body.', {}],
  [{ error: { message: 'a\u001b[2Jb\r\nc' } }, 'HTTP 400: a [2Jb c', {}],
])('%j reads as "%s"', async (body, message, fields) => {
  expect(await errorFor(raw(body))).toMatchObject({
    name: 'ResponsesError',
    kind: 'http',
    status: 400,
    message,
    ...fields,
  });
});

test('an endless error body is refused, and the status is kept', async () => {
  const error = await errorFor((response) => response.writeHead(502).write('x'.repeat(2000)), {
    limits: { maxErrorBodySize: 1000 },
  });
  expect(error).toMatchObject({ kind: 'limit', status: 502, message: expect.stringMatching(/maxErrorBodySize/) });
});

test('an error body that stalls still gives the status', async () => {
  expect(await errorFor((response) => response.writeHead(503).write('{'), { idleTimeoutMs: 50 })).toMatchObject({
    kind: 'http',
    status: 503,
  });
});

test.each([
  ['is left open', (response, body) => response.write(body)],
  ['is dropped at its end', (response, body) => response.write(body, () => response.socket.destroy())],
  ['is written as an event', (response, body) => response.end(`event: error\ndata: ${body}\n\n`)],
])('an error body that %s still gives its reason', async (_, send) => {
  const error = await errorFor((response) => send(response.writeHead(429), '{"error":{"code":"insufficient_quota"}}'));
  expect(error).toMatchObject({ kind: 'http', code: 'insufficient_quota', retryable: false });
});

test('the request id and rate limits come with every outcome, and stay out of JSON', async () => {
  const headers = {
    'apim-request-id': 'req_1',
    'x-ratelimit-limit-requests': '60',
    'x-ratelimit-remaining-requests': '0',
    'x-ratelimit-reset-requests': '6m1.5s',
    'x-ratelimit-reset-tokens': '2',
  };
  const events = textEvents(['a']);
  const server = await loopback(
    json(responseOf(), 200, headers),
    sse(events, headers),
    sse(events.slice(0, 2), headers),
    json({}, 400, headers),
  );
  const client = server.client();
  const outcomes = [
    await client.create(params),
    await client.stream(params).final(),
    await failure(client.stream(params).final()),
    await failure(client.create(params)),
  ];
  for (const outcome of outcomes) {
    expect(outcome.http.requestId).toBe('req_1');
    expect(outcome.http.rateLimits).toEqual({
      requests: { limit: 60, remaining: 0, resetMs: 361_500 },
      tokens: { resetMs: 2000 },
    });
    expect(JSON.stringify(outcome)).not.toContain('ratelimit');
  }
  expect(outcomes.slice(2).map((error) => error.requestId)).toEqual(['req_1', 'req_1']);
});

test.each([
  [{ detail: 'Not Found' }, true],
  [{ error: { message: 'File Not Found', type: 'not_found_error' } }, true],
  [{ error: { message: 'Invalid URL (POST /v1/responses)' } }, true],
  [{ error: { message: 'Container is expired.' } }, false],
  [{ error: { message: 'Vector store vs_1 was not found.' } }, false],
  [{ error: { message: 'No endpoints found that support tool use.' } }, false],
])('whether a 404 with %j is blamed on baseURL: %s', async (body, blamed) => {
  expect((await errorFor(json(body, 404))).message.includes('baseURL')).toBe(blamed);
});

test('a body that is not JSON is kept as text, and read for an overflow', async () => {
  const text = 'The prompt is too long.';
  expect(await errorFor(raw(text))).toMatchObject({ body: text, contextOverflow: true });
  expect(await errorFor((response) => response.writeHead(413).end('<h1>Too Large</h1>'))).toMatchObject({
    contextOverflow: true,
  });
});
