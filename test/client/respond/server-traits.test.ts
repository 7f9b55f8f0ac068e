import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { json, loopback, sse, sseThenSilence } from '../../support/loopback.ts';
import { socketServer } from '../../support/socket-server.ts';
import { collect, completed, failure, message, responseOf, textEvents } from '../../support/wire.ts';

const OLLAMA = { id: 'resp_698172', store: false, previous_response_id: null, truncation: 'disabled' };
const ruled = {
  model: 'm',
  input: [
    { role: 'developer', content: 'Answer in French.' },
    { role: 'user', content: 'Hi' },
  ],
};
const schema = z.object({ city: z.string() });
const roles = ({ requests }) => requests.map(({ body }) => body.input[0].role);

function local(dialect, script, options = {}) {
  const server = scriptedServer(script, { dialect });
  return { server, client: new ResponsesClient({ ...server.clientOptions, ...options }) };
}

describe('telling servers apart', () => {
  test.each([
    ['a long random id', OLLAMA, 2],
    ["a short id among Ollama's fields", { ...OLLAMA, id: 'resp_42', presence_penalty: 0 }, 2],
    [
      "a short id among OpenAI's fields",
      { ...OLLAMA, id: 'resp_42', presence_penalty: 0, prompt_cache_retention: null },
      1,
    ],
    ['a short id alone', { ...OLLAMA, id: 'resp_42' }, 1],
    ['a stored response', { ...OLLAMA, store: true }, 1],
    ['a longer id', { ...OLLAMA, id: 'resp_6981720' }, 1],
  ])('a developer message that is answered with %s', async (_, fields, count) => {
    const server = await loopback(json(responseOf([], fields)));
    await server.client().create(ruled);
    expect(roles(server)).toEqual(['developer', 'system'].slice(0, count));
  });

  test.each([
    ['resp_wnE7gkFzustL5TUjeOIenl6qwS0GPsPH', {}, 2],
    ['resp_wnE7gkFzustL5TUjeOIenl6qwS0GPsPH', { tools: [] }, 1],
    ['resp_d487515f76384ca9b71e7a099ecb5b1b', {}, 1],
  ])('a format that is answered by %s with %j takes %d requests', async (id, fields, count) => {
    const server = await loopback(json(responseOf([message('{"city":"Paris"}')], { id, ...fields })));
    await server.client().parse({ input: 'Where?', schema });
    expect(server.requests).toHaveLength(count);
  });

  test('a gateway that turns to a server which rejects the mend gets the request as it was', async () => {
    const answer = responseOf([message('{"city":"Paris"}')]);
    const llama = json(answer, 200, { server: 'llama.cpp' });
    const unknown = json({ error: { message: 'Unknown parameter.', param: 'response_format' } }, 400);
    const server = await loopback(llama, llama, unknown, json(answer));
    const client = server.client();
    for (const model of ['local', 'hosted']) await client.parse({ model, input: 'Where?', schema });
    expect(server.requests.map(({ body }) => 'response_format' in body)).toEqual([false, true, true, false]);
  });
});

describe('what is learned', () => {
  test('belongs to one client', async () => {
    const { server, client } = local('ollama', () => 'Bonjour.');
    for (const each of [client, client, new ResponsesClient(server.clientOptions)]) await each.create(ruled);
    expect(roles(server)).toEqual(['developer', 'system', 'system', 'developer', 'system']);
  });

  test("is shared with that client's sockets", async () => {
    const server = await socketServer({ answer: ({ send }) => send(textEvents(['Bonjour.'], OLLAMA)) });
    const client = new ResponsesClient({ baseURL: server.baseURL });
    for (const _ of [1, 2]) {
      const socket = await client.connect();
      expect(await collect(socket.stream(ruled).text())).toEqual(['Bonjour.']);
      socket.close();
    }
    expect(server.frames.map(({ input }) => input[0].role)).toEqual(['developer', 'system', 'system']);
  });

  test('belongs to the client that a middleware routes to, and the middleware sees no mend', async () => {
    const spare = local('ollama', () => 'Bonjour.');
    const main = local('openai', () => 'Salut.');
    const seen = [];
    const toSpare = (request, next) => {
      seen.push(request.params);
      return next({ ...request, client: spare.client });
    };
    await main.client.stream(ruled, { middleware: [toSpare] }).final();
    await spare.client.create(ruled);
    await main.client.create(ruled);
    expect([roles(spare.server), roles(main.server), seen]).toEqual([
      ['developer', 'system', 'system'],
      ['developer'],
      [ruled],
    ]);
  });
});

describe('a mended request', () => {
  test('shows the events of one response', async () => {
    const events = await collect(local('ollama', ['Bonjour.']).client.stream(ruled));
    expect(events.flatMap(({ response }) => response?.id ?? [])).toEqual(['resp_2', 'resp_2', 'resp_2']);
  });

  test('is sent at once, while the response that it replaces is left to finish', async () => {
    let first;
    const opens = (response) => {
      first = response;
      sseThenSilence(textEvents(['Hello.'], OLLAMA).slice(0, 1))(response);
    };
    const answers = (response) => sse(textEvents([first.destroyed ? 'Dropped.' : 'Still open.'], OLLAMA))(response);
    const server = await loopback(opens, answers);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    expect((await server.client().stream(ruled).final()).output_text).toBe('Still open.');
    vi.advanceTimersByTime(250);
    await server.requests[0].closed;
  });

  test('is not sent once output has been shown, and the next call is mended', async () => {
    const late = (text) => sse(textEvents([text]).with(-1, completed([message(text)], OLLAMA)));
    const server = await loopback(late('Hello.'), late('Bonjour.'));
    const client = server.client();
    expect(await failure(client.stream(ruled).final())).toMatchObject({
      code: 'request_needs_mending',
      retryable: true,
    });
    expect((await client.stream(ruled).final()).output_text).toBe('Bonjour.');
    expect(roles(server)).toEqual(['developer', 'system']);
  });

  test('holds what the parameters held when the call was made', async () => {
    const { server, client } = local('ollama', ['Bonjour.']);
    const params = structuredClone(ruled);
    const call = client.create(params);
    params.input[1].content = 'Changed';
    await call;
    expect(server.requests[1].body.input[1].content).toBe('Hi');
  });

  test("has a thread's custom tool, its grammar, its choice and its calls in the form of a function", async () => {
    const { server, client } = local('llama.cpp', ['Done.']);
    const format = { type: 'grammar', syntax: 'regex', definition: 'SELECT .+' };
    const history = [
      { role: 'user', content: 'Count' },
      { type: 'custom_tool_call', id: 'ctc_1', call_id: 'c', name: 'sql', input: 'SELECT "1"' },
      { type: 'custom_tool_call_output', call_id: 'c', output: '7' },
    ];
    const tools = [defineTool({ type: 'custom', name: 'sql', format, execute() {} })];
    const tool_choice = { type: 'allowed_tools', mode: 'auto', tools: [{ type: 'custom', name: 'sql' }] };
    const thread = new Thread(client, { model: 'm', tools, history, tool_choice });
    await thread.send('Again').final();

    const { body } = server.requests.at(-1);
    expect(body.tools[0].parameters.properties.input.description).toContain('SELECT .+');
    expect(body.tool_choice.tools).toEqual([{ type: 'function', name: 'sql' }]);
    expect(body.input.slice(1, 3)).toEqual([
      { type: 'function_call', call_id: 'c', name: 'sql', arguments: '{"input":"SELECT \\"1\\""}' },
      { type: 'function_call_output', call_id: 'c', output: '7' },
    ]);
    expect(thread.history[1].type).toBe('custom_tool_call');
  });
});

describe('a format beside tools, on llama.cpp', () => {
  const params = { model: 'm', input: 'Where?', schema, tools: [{ type: 'function', name: 'locate' }] };
  const isHeld = ({ body }) => body.response_format !== undefined;

  test.each([
    ['fits the schema stands', ['{"city":"Paris"}'], [false, false]],
    ['is prose is asked for again', ['In Paris.', '{"city":"Paris"}'], [false, false, true]],
    ['breaks the schema is asked for again', ['{"town":"Paris"}', '{"city":"Paris"}'], [false, false, true]],
  ])('a free answer that %s, and is shown once', async (_, script, held) => {
    const { server, client } = local('llama.cpp', script);
    expect((await collect(client.parseStream(params).text())).join('')).toBe('{"city":"Paris"}');
    expect(server.requests.map(isHeld)).toEqual(held);
    expect(server.requests[1].body.instructions).toContain('"city"');
  });

  test('an abort stops the request that is not shown', async () => {
    const { server, client } = local('llama.cpp', [
      () => {
        stream.abort();
        return reply.stall();
      },
    ]);
    const stream = client.parseStream(params);
    expect((await failure(stream.final())).kind).toBe('aborted');
    expect(server.requests.at(-1).signal.aborted).toBe(true);
  });
});

test("a dropped tool is no error under tool_choice: 'none'", async () => {
  const params = { model: 'm', input: 'Hi', tools: [{ type: 'web_search' }], tool_choice: 'none' };
  expect((await local('llama.cpp', ['Hello']).client.create(params)).output_text).toBe('Hello');
});

test.each([
  [{ store: false }, 'conversation_ignored'],
  [{ conversation: null }, 'conversation_ignored'],
  [{ store: true }, undefined],
  [{ store: false, conversation: { id: 'conv_1' } }, undefined],
])('a conversation that is answered with %j gives %s', async (fields, code) => {
  const client = (await loopback(json(responseOf([], fields)))).client();
  expect((await client.create({ input: 'Hi', conversation: 'conv_1' }).catch((error) => error)).code).toBe(code);
});
