import { type } from 'arktype';
import { HttpResponse, http } from 'msw';
import { setupServer } from 'msw/node';
import { ResponseStream, ResponsesClient } from 'responses-client';
import { defineTool } from 'responses-client/agent';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { json, loopback, sse } from '../support/loopback.ts';
import { collect, created, failure, frames, message, responseOf, textEvents } from '../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const events = textEvents(['a', 'b']);
const createFrom = async (handler, given = params, options = {}) =>
  (await loopback(handler)).client(options).create(given);

test('a request holds what the caller set and nothing else, unknown fields included', async () => {
  const seen = [];
  const msw = setupServer(
    http.post('http://127.0.0.1/v1/responses', async ({ request }) => {
      const body = await request.json();
      seen.push([body, request.headers.get('content-type'), request.headers.get('accept')]);
      return body.stream ? new HttpResponse(frames(events)) : HttpResponse.json(responseOf());
    }),
  );
  msw.listen({ onUnhandledRequest: 'error' });
  onTestFinished(() => msw.close());
  const client = new ResponsesClient({ baseURL: 'http://127.0.0.1/v1' });
  const given = Object.freeze({ ...params, temperature: 0, chat_template_kwargs: { enable_thinking: true } });
  await client.create(given);
  await client.stream(given).final();
  expect(seen).toEqual([
    [given, 'application/json', 'application/json'],
    [{ ...given, stream: true }, 'application/json', 'text/event-stream'],
  ]);
});

test('a message with no type is given one, in a copy', async () => {
  const server = await loopback(json(responseOf()), sse(events));
  const input = ['user', 'assistant'].map((role) => Object.freeze({ role, content: 'Hi' }));
  await server.client().create({ input });
  await server.client().stream({ input }).final();
  const sent = input.map((item) => ({ ...item, type: 'message' }));
  expect(server.requests.map((request) => request.body.input)).toEqual([sent, sent]);
});

describe('create()', () => {
  test('gives the wire fields and output_text', async () => {
    const wire = responseOf([message('a'), { type: 'acme:thing' }, message('b')], { vendor: 1 });
    expect(await createFrom(json(wire))).toStrictEqual({ ...wire, output_text: 'ab' });
  });

  test('gives an empty list for an output of null', async () => {
    expect(await createFrom(json(responseOf(null)))).toMatchObject({ output: [], output_text: '' });
  });

  test('resolves an incomplete response', async () => {
    expect((await createFrom(json(responseOf([], { status: 'incomplete' })))).status).toBe('incomplete');
  });

  test('is not put off by a blank error object', async () => {
    expect((await createFrom(json(responseOf([], { error: { code: '', message: '' } })))).status).toBe('completed');
  });

  test.each([
    ['queued', 'truncated'],
    ['in_progress', 'truncated'],
    ['cancelled', 'failed'],
  ])('resolves %s only for a background response', async (status, kind) => {
    const reply = json(responseOf([], { status }));
    expect((await createFrom(reply, { ...params, background: true })).status).toBe(status);
    expect(await failure(createFrom(reply))).toMatchObject({ kind, partial: { status } });
  });

  test.each([
    [responseOf([message('a')], { status: 'failed' }), { kind: 'failed', partial: { output_text: 'a' } }],
    [responseOf([], { status: 'paused' }), { kind: 'protocol' }],
    [{ error: { code: 'nope', message: 'No' } }, { kind: 'failed', code: 'nope' }],
    [
      { id: 'chatcmpl-1', choices: [] },
      { kind: 'protocol', message: expect.stringMatching(/createBridge/) },
    ],
    [{}, { kind: 'protocol' }],
    [[], { kind: 'protocol' }],
    [null, { kind: 'protocol' }],
  ])('never takes %j for an answer', async (body, error) => {
    expect(await failure(createFrom(json(body)))).toMatchObject(error);
  });

  test.each(['text/event-stream', 'application/json'])('folds a stream that comes as %s', async (type) => {
    expect((await createFrom(sse(events, { 'content-type': type }))).output_text).toBe('ab');
    expect(await failure(createFrom(sse(events.slice(0, 4), { 'content-type': type })))).toMatchObject({
      kind: 'truncated',
      partial: { output_text: 'a' },
    });
  });

  test('with stream: true gives a stream, or rejects if the server refuses', async () => {
    const stream = await createFrom(sse(events), { ...params, stream: true });
    expect(stream).toBeInstanceOf(ResponseStream);
    expect(await collect(stream)).toEqual(events);
    expect((await failure(createFrom(json({}, 400), { ...params, stream: true }))).status).toBe(400);
  });
});

test('a server that answers a stream request with JSON still gives deltas', async () => {
  const server = await loopback(json(responseOf([message('Hi')])));
  const seen = await collect(server.client().stream(params));
  expect(seen.filter((event) => event.type === 'response.output_text.delta').map((event) => event.delta)).toEqual([
    'Hi',
  ]);
});

test('a failing stream that nobody reads is no unhandled rejection', async () => {
  const server = await loopback(json({}, 400));
  const unhandled = vi.fn();
  process.once('unhandledRejection', unhandled);
  onTestFinished(() => void process.off('unhandledRejection', unhandled));
  server.client().stream(params);
  server.client().stream(params).final();
  await failure(server.client().create(params));
  await failure(server.client().create(params));
  expect(unhandled).not.toHaveBeenCalled();
});

const circular = { ...params, metadata: {} };
circular.metadata.self = circular;
test.each([
  ['Hello', undefined, /must be an object/],
  [{ model: 'm', messages: [] }, undefined, /Pass the same list as `input`/],
  [
    { ...params, tools: [{ type: 'function', function: { name: 'f' } }] },
    undefined,
    /tools\[0\].*Drop the `function` wrapper/,
  ],
  [circular, undefined, /cannot be sent as JSON/],
  [{ ...params, tools: [defineTool({ name: 'f', execute() {} })] }, undefined, /tools\[0\] comes from defineTool/],
  [{ ...params, tools: [{ type: 'function', name: 'f', parameters: z.object({}) }] }, undefined, /is a validator/],
  [{ ...params, tools: [{ type: 'function', name: 'f', parameters: type({}) }] }, undefined, /is a validator/],
  [{ ...params, schema: z.object({}) }, undefined, /as `schema` to parse/],
  [{ ...params, text: { format: { type: 'json_schema', schema: z.object({}) } } }, undefined, /as `schema` to parse/],
  [{ ...params, signal: new AbortController().signal }, undefined, /as the last argument/],
  [params, 'Be brief.', /must be an options object/],
  [params, { apiKey: 'another' }, /apiKey. It cannot be set for one call/],
  [params, { model: 'another' }, /no option called model.*go among the parameters/],
  [params, { timeoutMS: 5 }, /Use timeoutMs/],
  [params, { middleware: () => {} }, /must be a list/],
  [params, { middleware: [{ onResponse() {} }] }, /middleware\[0\] must be a function/],
  [{ ...params, headers: { 'x-api-key': 'made-up' } }, undefined, /Pass \{ headers \} as the last argument/],
  [{ ...params, apiKey: 'made-up' }, undefined, /Pass it to new ResponsesClient/],
  [{ ...params, onFinish() {} }, undefined, /`onFinish`.*A function cannot be sent/],
  [{ ...params, maxOutputTokens: 20 }, undefined, /Write it as max_output_tokens/],
  [params, { stream: true }, /Use stream\(params\), or resume\(id\)/],
  [params, { starting_after: 3 }, /startingAfter/],
  [params, { query: new URLSearchParams('a=b') }, /query must be a plain object/],
  [params, { headers: 'a: b' }, /headers must be an object/],
  [params, { timeout: 5 }, /Use timeoutMs/],
  [params, new AbortController().signal, /\{ signal: controller\.signal \}/],
  [params, { signal: new AbortController() }, /\{ signal: controller\.signal \}/],
])('mistake %# is named before anything is sent', async (given, options, words) => {
  const server = await loopback(json(responseOf()));
  const error = { kind: 'usage', message: expect.stringMatching(words) };
  expect(await failure(server.client().create(given, options))).toMatchObject(error);
  expect(() => server.client().stream(given, options)).toThrow(expect.objectContaining(error));
  expect(server.requests).toEqual([]);
});

describe('previous_response_id', () => {
  const chained = { ...params, previous_response_id: 'resp_0' };

  test.each([{ previous_response_id: null }, { store: false }])('a reply with %j is an error', async (fields) => {
    const events = textEvents(['a'], fields).with(0, { ...created(fields), sequence_number: 0 });
    const client = (await loopback(json(responseOf([], fields)), sse(events))).client();
    const ignored = { kind: 'failed', code: 'previous_response_ignored', retryable: false };
    expect(await failure(client.create(chained))).toMatchObject(ignored);
    expect(await failure(client.stream(chained).text().next())).toMatchObject(ignored);
  });

  test.each([{ previous_response_id: 'resp_0', store: false }, {}])('a reply with %j is an answer', async (fields) => {
    const client = (await loopback(json(responseOf([], fields)), sse(textEvents(['a'], fields)))).client();
    expect((await client.create(chained)).status).toBe('completed');
    expect((await client.stream(chained).final()).output_text).toBe('a');
  });
});

describe('warnings', () => {
  test('with no handler, the warning goes to the console once', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    const client = (await loopback(json(responseOf([], { created_at: 'today' })))).client({
      onRequest() {
        throw new Error('The log is full.');
      },
    });
    for (const _ of [1, 2]) await client.create(params);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/The log is full/)]]);
  });
});

describe('hooks', () => {
  test('see each attempt, in order', async () => {
    const server = await loopback(json({}, 503), json(responseOf()));
    const log = [];
    await server
      .client({
        onRequest: ({ method, url, attempt }) => log.push(`${method} ${url} ${attempt}`),
        onReply: ({ status }, { attempt }) => log.push(`${status} ${attempt}`),
        onRetry: ({ error, attempt }) => log.push(`retry ${error.status} ${attempt}`),
      })
      .create(params);
    const post = `POST ${server.baseURL}/responses`;
    expect(log).toEqual([`${post} 1`, '503 1', 'retry 503 1', `${post} 2`, '200 2']);
  });

  test('cost no answer when they throw or reject', async () => {
    const messages = [];
    const options = {
      onRequest() {
        throw new Error('sync');
      },
      onReply: () => Promise.reject(new Error('async')),
      onWarning: ({ message }) => messages.push(message),
    };
    expect((await createFrom(json(responseOf()), params, options)).status).toBe('completed');
    await vi.waitFor(() =>
      expect(messages).toEqual(['The onRequest hook threw: sync', 'The onReply hook threw: async']),
    );
  });
});
