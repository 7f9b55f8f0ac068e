import { setImmediate as tick } from 'node:timers/promises';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { createBridge } from 'responses-client/bridge';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { callersKey } from '../../src/bridge/admission.ts';
import { resolveBridgeSettings } from '../../src/bridge/options.ts';
import { DEFAULT_BASE_URL } from '../../src/client/settings/base-url.ts';
import { drop, json, loopback, silence } from '../support/loopback.ts';
import { bridgeOver, chatFrames, chunk, completion, DONE, eventsIn, says, stops, UPSTREAM } from './chat.ts';

const HELLO = completion({ content: 'Hello' });
const params = { model: 'm', input: 'Hi' };
const request = (url = 'http://localhost:0/v1/responses', init = {}) =>
  new Request(url, { method: 'POST', body: JSON.stringify(params), ...init });
const rejection = (message, status = 400) => Response.json({ error: { message } }, { status });
const sendsThenWaits =
  (...chunks) =>
  (response) =>
    response.write(chatFrames(...chunks));

async function overSocket(handler, options = {}) {
  const upstream = await loopback(handler);
  const fetch = createBridge({ baseURL: upstream.baseURL, ...options });
  return { ...upstream, bridge: fetch, client: upstream.client({ fetch, maxRetries: 0 }) };
}

test('one function is both a fetch and a request handler', async () => {
  const { client, bridge, requests } = await overSocket(json(HELLO, 200, { 'x-request-id': 'req_1' }));
  const response = await client.create(params);
  expect([response.output_text, response.http.requestId]).toEqual(['Hello', 'req_1']);
  expect(await (await bridge(request())).json()).toMatchObject({ object: 'response', status: 'completed' });
  expect(requests.map(({ url }) => url)).toEqual(['/v1/chat/completions', '/v1/chat/completions']);
});

test('a chained Thread sends its whole history, since nothing is stored', async () => {
  const { bridge, sent } = bridgeOver([HELLO]);
  const client = new ResponsesClient({ baseURL: UPSTREAM, fetch: bridge, onWarning: () => {} });
  const thread = new Thread(client, { model: 'm', chain: true });
  for (const text of ['A', 'B']) await thread.send(text).final();
  expect(sent.at(-1).body.messages.map(({ content }) => content)).toEqual(['A', 'Hello', 'B']);
});

test('a Thread hands the reasoning of a tool turn back', async () => {
  const tool_calls = [{ id: 'c', function: { name: 'now', arguments: '{}' } }];
  const { bridge, sent } = bridgeOver([completion({ reasoning_content: 'Hm', tool_calls }), HELLO]);
  const tools = [defineTool({ name: 'now', description: 'The time', parameters: z.object({}), execute: () => 'Noon' })];
  await new Thread(new ResponsesClient({ baseURL: UPSTREAM, fetch: bridge }), { model: 'm', tools }).send('Hi').final();
  expect(sent[1].body.messages[1]).toMatchObject({ reasoning_content: 'Hm', tool_calls });
});

test('a Thread runs a tool with no parameters when its arguments come as null, as from Groq', async () => {
  const { bridge } = bridgeOver([
    completion({ tool_calls: [{ function: { name: 'now', arguments: 'null' } }] }),
    HELLO,
  ]);
  const execute = vi.fn(() => 'Noon');
  const tools = [defineTool({ name: 'now', description: 'The time', parameters: z.object({}), execute })];
  await new Thread(new ResponsesClient({ baseURL: UPSTREAM, fetch: bridge }), { model: 'm', tools }).send('Hi').final();
  expect(execute).toHaveBeenCalledOnce();
});

test('a base URL may be pasted with its endpoint and query', async () => {
  const { post, sent } = bridgeOver([HELLO], { baseURL: ` ${UPSTREAM}/chat/completions/?api-version=1` });
  await post();
  expect(sent[0].url).toBe(`${UPSTREAM}/chat/completions?api-version=1`);
});

test.each([
  [undefined, 'needs the baseURL'],
  [{ baseUrl: UPSTREAM }, 'needs the baseURL'],
  [{ baseURL: 'localhost:8080' }, 'no scheme'],
  [{ baseURL: UPSTREAM, maxRetries: 1 }, 'no option called maxRetries'],
  [{ baseURL: UPSTREAM, token: ' ' }, 'token is empty'],
])('the options %j are refused', (options, message) => {
  expect(() => createBridge(options)).toThrow(message);
});

test.each([
  ['GET', '/v1/responses/resp_1', {}, 400, 'stores no responses'],
  ['POST', '/v1/conversations', {}, 400, 'stores no responses'],
  ['POST', '/v1/responses/compact', {}, 400, 'compact'],
  ['GET', '/v1/responses', {}, 405, 'only POST'],
  ['GET', '/v1/other', {}, 404, '/v1/responses'],
  ['POST', '/v1/responses', { body: '{oops' }, 400, 'JSON object'],
  ['POST', '/v1/responses', { body: ' '.repeat(101) }, 413, 'maxBodySize'],
  ['POST', '/v1/responses', { headers: { 'content-encoding': 'zstd' } }, 415, 'compressed'],
])('%s %s %j gets a %i', async (method, path, init, status, message) => {
  const { bridge } = bridgeOver([], { limits: { maxBodySize: 100 } });
  const reply = await bridge(new Request(`http://localhost:0${path}`, { method, ...init }));
  expect([reply.status, (await reply.json()).error.message]).toEqual([status, expect.stringContaining(message)]);
});

describe('keys', () => {
  const headers = { authorization: 'Bearer callers-key', cookie: 'a=b' };

  test.each([
    [{}, 'Bearer callers-key'],
    [{ apiKey: 'own-key' }, 'Bearer own-key'],
    [{ apiKey: async () => 'fresh-key' }, 'Bearer fresh-key'],
    [{ apiKey: null }, undefined],
    [{ headers: { 'api-key': 'own-key' } }, undefined],
    [{ token: 'callers-key' }, undefined],
    [{ token: 'callers-key', apiKey: 'own-key' }, 'Bearer own-key'],
  ])('with %j the upstream gets %s', async (options, authorization) => {
    vi.stubEnv('OPENAI_API_KEY', 'from-environment');
    vi.stubEnv('OPENAI_BASE_URL', UPSTREAM);
    const { bridge, sent } = bridgeOver([HELLO], options);
    await bridge(`${UPSTREAM}/responses`, { method: 'POST', body: JSON.stringify(params), headers });
    expect(sent[0].headers.authorization).toBe(authorization);
    expect(sent[0].headers.cookie).toBeUndefined();
  });

  test.each([
    { apiKey: 'own-key' },
    { apiKey: async () => 'own-key' },
    { headers: { 'x-api-key': 'own-key' } },
    { query: { key: 'own-key' } },
    { baseURL: `${UPSTREAM}?key=own-key` },
  ])('with a key (%#) a route needs a token, and a client does not', async (options) => {
    const { bridge, sent } = bridgeOver([HELLO], options);
    for (const url of [undefined, `${UPSTREAM}/responses`]) {
      const reply = await bridge(request(url, { headers }), { signal: undefined });
      expect([reply.status, (await reply.json()).error.code]).toEqual([403, 'token_required']);
    }
    expect(sent).toEqual([]);
    expect((await new ResponsesClient({ baseURL: UPSTREAM, fetch: bridge }).create(params)).output_text).toBe('Hello');
    const guarded = bridgeOver([HELLO], { ...options, token: 'callers-key' }).bridge;
    expect((await guarded(request(undefined, { headers }))).status).toBe(200);
  });

  test.each([{}, { apiKey: null }])('a route with no key of its own (%j) needs no token', async (options) => {
    expect((await bridgeOver([HELLO], options).bridge(request(undefined, { headers }))).status).toBe(200);
  });

  test("a client's key goes upstream only if the client was pointed there", async () => {
    const { bridge, sent } = bridgeOver([HELLO]);
    for (const baseURL of [UPSTREAM, 'http://localhost:0/v1']) {
      await new ResponsesClient({ baseURL, apiKey: 'callers-key', fetch: bridge }).create(params);
    }
    expect(sent.map((each) => each.headers.authorization)).toEqual(['Bearer callers-key', undefined]);
  });

  test('a Request for the default host keeps its key from the upstream', () => {
    const settings = resolveBridgeSettings({ baseURL: UPSTREAM });
    expect(callersKey(request(`${DEFAULT_BASE_URL}/responses`, { headers }), settings, true)).toEqual({});
  });

  test('a key in the query is masked too', async () => {
    const { post } = bridgeOver([rejection('Bad key upstream-key', 401)], { query: { key: 'upstream-key' } });
    expect((await (await post()).json()).error.message).toBe('Bad key [redacted]');
  });

  test.each(['', 'Bearer secre', 'Bearer secret2', 'secret'])('%j is not the token', async (authorization) => {
    const { post, sent } = bridgeOver([HELLO], { token: 'secret' });
    expect((await post({}, { headers: { authorization } })).status).toBe(401);
    expect(sent).toEqual([]);
  });

  test.each([
    [{}, 1],
    [{ apiKey: 'wrong' }, 0],
  ])('with %j, a 401 brings %i warnings that no key was sent', async (options, count) => {
    const { post, warnings } = bridgeOver([rejection('Unauthorized', 401)], options);
    await post();
    expect(warnings).toEqual(Array(count).fill(expect.stringContaining('No key went')));
  });

  test('a key that the upstream quotes is masked, in a status or in a stream', async () => {
    const message = 'Bad key upstream-key';
    const { post } = bridgeOver([rejection(message, 401), chatFrames({ error: { message } })], {
      apiKey: 'upstream-key',
    });
    for (const stream of [false, true]) {
      const text = await (await post({ stream })).text();
      expect(text).toContain('Bad key [redacted]');
      expect(text).not.toContain('upstream-key');
    }
  });
});

describe('upstream failures', () => {
  test('an error keeps its status, message, code and waiting time, and is not retried', async () => {
    const error = { message: 'Slow down.', type: 'tokens', param: null, code: 'rate_limit_exceeded' };
    const { bridge, requests } = await overSocket(json({ error }, 429, { 'retry-after': '7', 'set-cookie': 'a=b' }));
    const reply = await bridge(request());
    expect([reply.status, await reply.json()]).toEqual([429, { error }]);
    expect([reply.headers.get('retry-after'), reply.headers.get('set-cookie')]).toEqual(['7', null]);
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['a page', (response) => response.writeHead(503).end('<title>Down</title>'), 503, 'Down'],
    ['a wrong path', (response) => response.writeHead(404).end('Not found.'), 404, "upstream's URL"],
    ['a redirect', json({}, 307, { location: '/elsewhere' }), 502, 'redirects are not followed'],
    ['a dropped connection', drop, 502, 'No reply from'],
  ])('%s is explained', async (_, handler, status, message) => {
    const { client } = await overSocket(handler);
    await expect(client.create(params)).rejects.toMatchObject({ status, message: expect.stringContaining(message) });
  });

  test.each([
    ['is left open', (response, body) => response.write(body)],
    ['is dropped at its end', (response, body) => response.write(body, () => response.socket.destroy())],
    ['is written as an event', (response, body) => response.end(`event: error\ndata: ${body}\n\n`)],
  ])('an error body that %s still gives its reason', async (_, send) => {
    const body = '{"error":{"code":"insufficient_quota"}}';
    const { client } = await overSocket((response) => send(response.writeHead(429), body));
    await expect(client.create(params)).rejects.toMatchObject({ status: 429, code: 'insufficient_quota' });
  });

  test('silence is a 504', async () => {
    const { client } = await overSocket(silence, { timeoutMs: 20 });
    await expect(client.create(params)).rejects.toMatchObject({ status: 504, code: 'upstream_timeout' });
  });

  const dropsAfter =
    (...chunks) =>
    (response) =>
      response.write(chatFrames(...chunks), () => response.socket.end());
  test.each([
    ['upstream_connection_failed', dropsAfter(says('Hel')), {}],
    ['upstream_timeout', sendsThenWaits(says('Hel')), { idleTimeoutMs: 300 }],
  ])('%s in mid-stream fails with the text so far', async (code, handler, options) => {
    const { client } = await overSocket(handler, options);
    await expect(client.stream(params).final()).rejects.toMatchObject({ code, partial: { output_text: 'Hel' } });
  });

  test.each([
    ['dropped after the finish_reason', dropsAfter(says('Hi'), stops())],
    ['left open after [DONE]', sendsThenWaits(says('Hi'), DONE)],
  ])('a connection %s costs nothing', async (_, handler) => {
    const { client } = await overSocket(handler);
    expect((await client.stream(params).final()).output_text).toBe('Hi');
  });

  test('fields that the bridge chose are withdrawn when the server names them', async () => {
    const detail = [{ loc: ['body', 'messages', 0, 'reasoning_content'], msg: 'Extra inputs are not permitted' }];
    const { post, sent, warnings } = bridgeOver([
      rejection("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
      rejection('Unknown field stream_options'),
      Response.json({ detail }, { status: 422 }),
      HELLO,
    ]);
    const said = { role: 'assistant', content: 'A' };
    const input = [{ type: 'reasoning', content: [{ text: 'Hm' }] }, said];
    expect((await post({ input, stream: true, max_output_tokens: 20 })).status).toBe(200);
    expect(sent[3].body).toEqual({ model: 'm', messages: [said], stream: true, max_completion_tokens: 20 });
    expect(warnings).toEqual([expect.stringContaining('reasoning_content')]);
  });

  test('a template that takes only one system message gets the later ones as user text, with a warning', async () => {
    const { post, sent, warnings } = bridgeOver([rejection('System message must be at the beginning.'), HELLO]);
    const input = ['user', 'developer', 'user'].map((role, at) => ({ role, content: `${at}` }));
    expect((await post({ instructions: 'A', input })).status).toBe(200);
    expect(sent[1].body.messages).toEqual([
      { role: 'system', content: 'A' },
      { role: 'user', content: '0\n\n<system>\n1\n</system>\n\n2' },
    ]);
    expect(warnings).toEqual([expect.stringContaining('as user text')]);
  });

  const DEMAND = 'The `reasoning_content` in the thinking mode must be passed back to the API.';
  const turns = [
    { type: 'reasoning', content: [{ text: 'Hm' }] },
    ...['assistant', 'user', 'assistant', 'user'].map((role) => ({ role, content: 'A' })),
  ];

  test('a server that demands reasoning keeps what there is, and gets a blank for a turn that had none', async () => {
    const { post, sent } = bridgeOver([rejection(DEMAND), HELLO]);
    expect((await post({ input: turns })).status).toBe(200);
    expect(sent[1].body.messages.flatMap((message) => message.reasoning_content ?? [])).toEqual(['Hm', ' ']);
  });

  test('rejections that contradict each other come to an end', async () => {
    const rejections = [...Array(20).keys()].map((at) => rejection(at % 2 ? DEMAND : 'No reasoning_content, please'));
    const { post, sent } = bridgeOver(rejections);
    expect([(await post({ input: turns })).status, sent.length]).toEqual([400, 9]);
  });

  test('only a rejection is sent again, whatever another failure names', async () => {
    const { post, sent } = bridgeOver([rejection('Lower max_completion_tokens, or wait', 429), HELLO]);
    expect([(await post({ max_output_tokens: 20 })).status, sent.length]).toEqual([429, 1]);
  });

  test('a rejection that no fallback cures is passed on', async () => {
    const rejections = [1, 2].map(() => rejection('max_completion_tokens is too large'));
    const { post, sent } = bridgeOver(rejections);
    expect((await (await post({ max_output_tokens: 20 })).json()).error.message).toContain('too large');
    expect(sent).toHaveLength(2);
  });
});

describe('flow', () => {
  test('text arrives before the upstream has finished, and leaving closes the upstream', async () => {
    const { client, requests } = await overSocket(sendsThenWaits(says('Hel')));
    let text;
    for await (const event of client.stream(params)) {
      text = event.delta;
      if (text) break;
    }
    expect(text).toBe('Hel');
    await requests[0].closed;
  });

  test.each([
    ['before the headers', silence, false],
    ['during a whole reply', (response) => response.write('{"choi'), false],
    ['during a stream', sendsThenWaits(says('Hel')), true],
  ])('an abort %s closes the upstream and rejects as fetch does', async (_, handler, stream) => {
    const { bridge, requests, baseURL } = await overSocket(handler);
    const controller = new AbortController();
    const init = { method: 'POST', body: JSON.stringify({ ...params, stream }), signal: controller.signal };
    const text = bridge(`${baseURL}/responses`, init).then((reply) => reply.text());
    await vi.waitUntil(() => requests[0]?.body, { timeout: 20_000 });
    controller.abort();
    await expect(text).rejects.toBe(controller.signal.reason);
    await requests[0].closed;
  });

  test('an abort while only usage is awaited is still an abort', async () => {
    const controller = new AbortController();
    const pieces = [chatFrames(says('Hi'), stops())];
    const pull = (stream) => (pieces.length > 0 ? stream.enqueue(pieces.pop()) : controller.abort());
    const { post } = bridgeOver([new ReadableStream({ pull }, { highWaterMark: 0 })]);
    await expect(post({}, { signal: controller.signal })).rejects.toMatchObject({ name: 'AbortError' });
  });

  test('the upstream is read only as fast as the caller reads, and is cancelled with the body', async () => {
    const source = { pull: vi.fn((controller) => controller.enqueue(chatFrames(says('word ')))), cancel: vi.fn() };
    const reader = (await bridgeOver([new ReadableStream(source)]).post({ stream: true })).body.getReader();
    for (let reads = 0; reads < 3; reads++) await reader.read();
    for (let turns = 0; turns < 20; turns++) await tick();
    expect(source.pull.mock.calls.length).toBeLessThanOrEqual(4);
    await reader.cancel();
    expect(source.cancel).toHaveBeenCalled();
  });

  test('a quiet upstream keeps the caller alive, and one that lingers after its finish_reason is left', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
    onTestFinished(() => void vi.useRealTimers());
    let upstream;
    const source = {
      start(controller) {
        upstream = controller;
      },
      cancel: vi.fn(),
    };
    const text = (await bridgeOver([new ReadableStream(source)]).post({ stream: true })).text();
    for (const piece of ['', ': busy\n\n', chatFrames(chunk({ content: 'Hi' }, 'stop'))]) {
      upstream.enqueue(piece);
      await tick();
      await vi.advanceTimersByTimeAsync(5000);
    }
    expect(eventsIn(await text).filter(({ type }) => type === 'response.in_progress')).toHaveLength(2);
    expect(eventsIn(await text).at(-1).type).toBe('response.completed');
    expect(source.cancel).toHaveBeenCalled();
  });
});

test('without onWarning, each warning reaches the console once', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const { post } = bridgeOver([HELLO], { onWarning: undefined });
  for (const type of ['web_search', 'web_search', 'tool_search']) await post({ tools: [{ type }] });
  expect(warn.mock.calls).toEqual([[expect.stringContaining('web_search')], [expect.stringContaining('tool_search')]]);
});
