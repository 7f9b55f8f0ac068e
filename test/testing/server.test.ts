import { http } from 'msw';
import { setupServer } from 'msw/node';
import OpenAI from 'openai';
import { citations, ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, onTestFinished, test } from 'vitest';

const ask = { model: 'm', input: 'Hi' };

const connections = {
  fetch: async (server) => server.clientOptions,
  async socket(server) {
    onTestFinished(() => server.close());
    return (await server.listen()).clientOptions;
  },
  async msw(server) {
    const baseURL = 'http://127.0.0.1:0/openai/v1';
    const msw = setupServer(...server.handlers(http, `${baseURL}/`));
    msw.listen({ onUnhandledRequest: 'error' });
    onTestFinished(() => msw.close());
    return { baseURL, apiKey: 'scripted-key', fetch: (url, init) => fetch(url, init) };
  },
};

describe.each(Object.keys(connections))('through %s', (way) => {
  const connect = async (server, options = {}) =>
    new ResponsesClient({ ...(await connections[way](server)), maxRetries: 0, ...options });

  test.each([false, true])('a tool turn runs and is recorded (stream: %s)', async (stream) => {
    const server = scriptedServer([
      [reply.reasoning('Hm.'), reply.functionCall('weather', { city: '北京' })],
      'Sunny.',
    ]);
    const client = await connect(server);
    const send = (params) => (stream ? client.stream(params).final() : client.create(params));

    const first = await send(ask);
    expect(first.output).toMatchObject([{ id: 'rs_1' }, { call_id: 'call_1', arguments: '{"city":"北京"}' }]);
    const input = [...first.output, { type: 'function_call_output', call_id: 'call_1', output: 'sun' }];
    const second = await send({ model: 'm', input });

    expect(second).toMatchObject({ output_text: 'Sunny.', model: 'm' });
    expect(second.http.requestId).toBe('req_2');
    expect(server.requests[1]).toMatchObject({
      method: 'POST',
      path: '/responses',
      headers: { authorization: 'Bearer scripted-key' },
      body: { input },
    });
  });

  test.each([false, true])('a cut stream delivers what came before the cut (clean: %s)', async (clean) => {
    const client = await connect(scriptedServer([reply.cut('one two three', { afterEvents: 6, clean })]));
    const error = await client
      .stream(ask)
      .final()
      .catch((thrown) => thrown);
    expect(clean ? ['truncated'] : ['truncated', 'connection']).toContain(error.kind);
    expect(error.partial.output_text).toBe('one two');
  });

  test('a connection can drop before the headers', async () => {
    const client = await connect(scriptedServer([reply.cut()]));
    await expect(client.create(ask)).rejects.toMatchObject({ kind: 'connection' });
  });

  test('a cut JSON body is a failure', async () => {
    const client = await connect(scriptedServer([reply.cut('Hello')]));
    await expect(client.create(ask)).rejects.toMatchObject({ kind: expect.stringMatching(/connection|truncated/) });
  });

  test('a stall holds the stream open until the client gives up', async () => {
    const client = await connect(scriptedServer([reply.stall('one two'), reply.stall(), reply.stall('one')]));
    const stream = client.stream(ask);
    const reading = async () => {
      for await (const _ of stream.text()) setTimeout(() => stream.abort(), 20);
    };
    await expect(reading()).rejects.toMatchObject({ kind: 'aborted', partial: { output_text: 'one' } });
    await expect(client.create(ask, { timeoutMs: 300 })).rejects.toMatchObject({ kind: 'timeout' });
    await expect(client.create(ask, { idleTimeoutMs: 50 })).rejects.toMatchObject({ kind: 'timeout' });
  });

  test('a 429 says how long to wait, and the retry gets the next reply', async () => {
    const limited = reply.httpError(429, { retryAfterMs: 5 });
    const client = await connect(scriptedServer([limited, limited, 'Hello']));
    await expect(client.create(ask)).rejects.toMatchObject({ code: 'rate_limit_exceeded', retryAfterMs: 5 });
    expect((await client.create(ask, { maxRetries: 1 })).output_text).toBe('Hello');
  });
});

const clientOf = (...args) => new ResponsesClient(scriptedServer(...args).clientOptions);

test('a failure comes after the output, as an error event and then response.failed', async () => {
  const server = scriptedServer(() => reply.fail('Half', { code: 'insufficient_quota' }));
  await expect(new ResponsesClient(server.clientOptions).stream(ask).final()).rejects.toMatchObject({
    kind: 'failed',
    code: 'insufficient_quota',
    partial: { output_text: 'Half' },
  });
  const response = await server.fetch(`${server.baseURL}/responses`, { method: 'POST', body: '{"stream":true}' });
  expect((await response.text()).match(/^event: .*/gm).slice(-2)).toEqual(['event: error', 'event: response.failed']);
});

test('an incomplete response marks only its last item', async () => {
  const response = await clientOf([reply.incomplete(['Done.', reply.functionCall('f', '{"a')])]).create(ask);
  expect(response).toMatchObject({
    status: 'incomplete',
    incomplete_details: { reason: 'max_output_tokens' },
    output: [{ status: 'completed' }, { status: 'incomplete', arguments: '{"a' }],
  });
});

test('a function answers every request, after whatever was enqueued', async () => {
  const server = scriptedServer(async ({ body }) => `You said ${body.input}`);
  server.enqueue('First');
  const client = new ResponsesClient(server.clientOptions);
  expect((await client.create(ask)).output_text).toBe('First');
  expect((await client.create(ask)).output_text).toBe('You said Hi');
});

test('a script can choose fields, send any item, or send a Response of its own', async () => {
  const usage = { input_tokens: 1, output_tokens: 2, total_tokens: 3 };
  const item = { type: 'acme:trace', id: 't1', steps: [1] };
  const client = clientOf([{ id: 'r', output: item, usage }, new Response('Teapot', { status: 418 })]);
  const response = await client.stream(ask).final();
  expect([response.id, response.output, response.usage]).toEqual(['r', [item], usage]);
  await expect(client.create(ask)).rejects.toMatchObject({ status: 418 });
});

test.each([
  ['runs out', [], 'script_exhausted', /no reply left/],
  ['throws', () => JSON.parse('{'), 'script_failed', /JSON/],
  ['returns nothing', () => {}, 'script_failed', /a reply must be/],
  ['returns a bare value', [{ city: 'Paris' }], 'script_failed', /a reply must be/],
])('a script that %s fails the call at once and says why', async (_, script, code, message) => {
  const server = scriptedServer(script);
  const call = new ResponsesClient(server.clientOptions).create(ask);
  await expect(call).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(server.requests).toHaveLength(1);
});

test('a bad script or dialect is refused by name', () => {
  expect(() => scriptedServer('Hello')).toThrow(/list of replies/);
  expect(() => scriptedServer([], { dialect: 'llamacpp' })).toThrow(/llama\.cpp/);
});

test('intercept answers routes that the server lacks, and lets the others through', async () => {
  const intercept = ({ path }) => (path === '/conversations' ? Response.json({ id: 'conv_1' }) : undefined);
  const server = scriptedServer(['Hello'], { intercept });
  const post = (path, body) => server.fetch(server.baseURL + path, { method: 'POST', body });
  expect(await (await post('/conversations')).json()).toEqual({ id: 'conv_1' });
  expect((await post('/batches')).status).toBe(404);
  expect((await post('/responses', '{')).status).toBe(400);
  expect((await post('/responses', '{}')).status).toBe(200);
});

test('text comes word by word, or as the split option says', async () => {
  const deltas = async (options) => {
    const pieces = [];
    for await (const piece of clientOf(['春天 is  here'], options).stream(ask).text()) pieces.push(piece);
    return pieces;
  };
  expect(await deltas()).toEqual(['春天', ' is', ' ', ' here']);
  expect(await deltas({ split: (text) => text.match(/.{1,6}/g), delayMs: 1 })).toEqual(['春天 is ', ' here']);
});

test('the openai package accepts the stream', async () => {
  const output = [reply.reasoning('Hm hm.'), 'Let me look.', reply.refusal('No.'), reply.functionCall('f', { a: 1 })];
  const stream = new OpenAI(scriptedServer([output]).clientOptions).responses.stream(ask);
  expect(await stream.finalResponse()).toMatchObject({
    output_text: 'Let me look.',
    output: [{ type: 'reasoning' }, {}, { content: [{ refusal: 'No.' }] }, { arguments: '{"a":1}' }],
  });
});

test.each(['create', 'stream'])('the annotations of reply.text() reach %s() as citations', async (method) => {
  const annotations = [{ type: 'file_citation', file_id: 'file-1', filename: 'q3.pdf', index: 13 }];
  const client = new ResponsesClient(scriptedServer([reply.text('Revenue rose.', { annotations })]).clientOptions);
  const response = await (method === 'create' ? client.create(ask) : client.stream(ask).final());
  expect(citations(response)).toMatchObject(annotations);
  expect(response.output[0]).not.toHaveProperty('annotations');
});
