import { setTimeout as sleep } from 'node:timers/promises';
import { ResponsesClient, ResponsesError } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { json, loopback, silence, sse, sseThenSilence } from '../../support/loopback.ts';
import { socketServer } from '../../support/socket-server.ts';
import { collect, failure, message, responseOf, textEvents } from '../../support/wire.ts';

const ask = { model: 'm', input: 'Hi' };
const schema = z.object({ city: z.string() });
const hello = textEvents(['Hel', 'lo']);

function connect(script, options = {}) {
  const server = scriptedServer(script);
  return { server, client: new ResponsesClient({ ...server.clientOptions, maxRetries: 0, ...options }) };
}

const changing = (changes) => (request, next) => next({ ...request, params: { ...request.params, ...changes } });

/** Notes how each request ends. */
const watching = (endings) => async (request, next) => {
  try {
    const response = await next(request);
    endings.push(response.status);
    return response;
  } catch (error) {
    endings.push(error.kind);
    throw error;
  }
};

const WAYS = {
  create: (client, options?) => client.create(ask, options),
  stream: (client, options?) => client.stream(ask, options).final(),
  'create with stream': async (client, options?) => (await client.create({ ...ask, stream: true }, options)).final(),
  turn: async (client, options?) => (await new Thread(client, { model: 'm' }).send('Hi', options).final()).responses[0],
};

describe.each(Object.entries(WAYS))('around %s', (_, call) => {
  test("it changes the request, the call's own inside the client's", async () => {
    const { server, client } = connect(['Hello'], { middleware: [changing({ model: 'outer', temperature: 0 })] });
    await call(client, { middleware: [{ response: changing({ model: 'inner' }) }] });
    expect(server.requests[0].body).toMatchObject({ model: 'inner', temperature: 0 });
  });

  test('it answers from a cache, with no request', async () => {
    const kept = JSON.stringify(await connect(['Hello again']).client.create(ask));
    const { server, client } = connect([], { middleware: [async () => JSON.parse(kept)] });
    expect((await call(client)).output_text).toBe('Hello again');
    expect(server.requests).toEqual([]);
  });

  test("it sends through another client, with that one's key and none of the call's secrets", async () => {
    const theirs = vi.fn();
    const main = await loopback(json({ error: { message: 'Down' } }, 503));
    const spare = await loopback(sse(hello));
    const other = spare.client({ apiKey: 'spare-key', middleware: [theirs] });
    const fallback = (request, next) => next(request).catch(() => next({ ...request, client: other }));
    const client = main.client({ apiKey: 'main-key', maxRetries: 1, middleware: [fallback] });
    const response = await call(client, { headers: { 'x-secret': 'made-up' }, query: { key: 'made-up' } });
    expect([response.output_text, response.http.baseURL]).toEqual(['Hello', spare.baseURL]);
    expect([main.requests.length, theirs.mock.calls.length]).toEqual([2, 0]);
    expect(spare.requests[0].headers.authorization).toBe('Bearer spare-key');
    expect(JSON.stringify([spare.requests[0].headers, spare.requests[0].url])).not.toContain('made-up');
  });

  test('it sees every ending before the caller does', async () => {
    const endings = [];
    const script = ['Hello', reply.incomplete('Hel'), reply.httpError(400), reply.fail('Hel'), reply.stall('Hel lo')];
    const { client } = connect(script, { middleware: [watching(endings)] });
    for (const count of [1, 2, 3, 4, 5]) {
      await call(client, { signal: count === 5 ? AbortSignal.timeout(50) : undefined }).catch(() => {});
      expect(endings).toHaveLength(count);
    }
    expect(endings).toEqual(['completed', 'incomplete', 'http', 'failed', 'aborted']);
  });

  test('what it throws is a callback error, unless it is one of ours', async () => {
    const [own, ours] = [new Error('No.'), new ResponsesError('No.', { kind: 'usage' })];
    const { client } = connect(() => 'Hello');
    const throwing = (error) => ({ middleware: [(request, next) => next(request).then(() => Promise.reject(error))] });
    expect(await failure(call(client, throwing(own)))).toMatchObject({ kind: 'callback', cause: own });
    expect(await failure(call(client, throwing(ours)))).toBe(ours);
  });

  test.each([
    ['nothing', async (request, next) => void (await next(request)), 'callback'],
    ['a failed response', async () => responseOf([], { status: 'failed', error: { message: 'No' } }), 'failed'],
    ['an unfinished response', async () => responseOf([], { status: 'in_progress' }), 'truncated'],
  ])('returning %s is no success', async (_, middleware, kind) => {
    expect((await failure(call(connect(['Hello']).client, { middleware: [middleware] }))).kind).toBe(kind);
  });

  test('one that never settles cannot hold up an abort', async () => {
    const options = { middleware: [() => new Promise(() => {})], signal: AbortSignal.timeout(10) };
    expect((await failure(call(connect([]).client, options))).kind).toBe('aborted');
  });

  test('a signal of its own stops one request, and the call goes on', async () => {
    const { client, requests } = await loopback(silence, sse(hello));
    const deadline = new AbortController();
    const patient = (request, next) => next({ ...request, signal: deadline.signal }).catch(() => next(request));
    const answer = call(client({ middleware: [patient] }));
    await vi.waitFor(() => expect(requests).toHaveLength(1));
    deadline.abort();
    await requests[0].closed;
    expect((await answer).output_text).toBe('Hello');
  });

  test('firstOutputAt() tells whether output has begun', async () => {
    const times = [];
    const note = (request, next) => next(request).finally(() => times.push(request.firstOutputAt()));
    const { client } = connect([reply.fail([], { code: 'invalid_prompt' }), reply.fail('Hel'), 'Hello'], {
      middleware: [note],
    });
    const before = performance.now();
    for (let count = 0; count < 3; count++) await call(client).catch(() => {});
    expect(times.map((time) => time && time >= before && time <= performance.now())).toEqual([undefined, true, true]);
  });
});

describe('the events of a stream', () => {
  test('reach the loop while next() is still pending', async () => {
    const endings = [];
    const { client } = await loopback(sseThenSilence(hello.slice(0, 4)));
    for await (const text of client()
      .stream(ask, { middleware: [watching(endings)] })
      .text()) {
      expect([text, endings]).toEqual(['Hel', []]);
      break;
    }
    await vi.waitFor(() => expect(endings).toEqual(['aborted']));
  });

  test('are made up for a response that came from no request', async () => {
    const stream = connect([]).client.stream(ask, { middleware: [async () => responseOf([message('Hello')])] });
    const events = await collect(stream);
    expect(events.map(({ type }) => type)).toEqual(
      textEvents(['Hello'])
        .map(({ type }) => type)
        .toSpliced(1, 0, 'response.in_progress'),
    );
    expect(stream.snapshot.output_text).toBe('Hello');
  });

  test('show nothing of a failure that a second request made good', async () => {
    const { client } = connect([reply.fail([], { code: 'invalid_prompt' }), 'Hello']);
    const again = (request, next) => next(request).catch(() => next(request));
    const types = (await collect(client.stream(ask, { middleware: [again] }))).map(({ type }) => type);
    expect(types.filter((type) => /error|failed|response.completed/.test(type))).toEqual(['response.completed']);
  });

  test('end only when the middleware has, so that leaving at the last one keeps the answer', async () => {
    const slow = (request, next) => next(request).then((response) => sleep(20, response));
    const stream = connect(['Hello']).client.stream(ask, { middleware: [slow] });
    for await (const { type } of stream) if (type === 'response.completed') break;
    expect((await stream.final()).output_text).toBe('Hello');
  });

  test('come from the later of two requests, and the earlier one is closed', async () => {
    const { client, requests } = await loopback(silence, sse(hello));
    const hedge = (request, next) =>
      Promise.any([next(request), vi.waitFor(() => expect(requests).toHaveLength(1)).then(() => next(request))]);
    expect(
      await collect(
        client()
          .stream(ask, { middleware: [hedge] })
          .text(),
      ),
    ).toEqual(['Hel', 'lo']);
    await requests[0].closed;
  });
});

test('it sees the parameters as they were when the call was made', async () => {
  const { server, client } = connect(['Hello'], {
    middleware: [(request, next) => sleep(5).then(() => next(request))],
  });
  const input = [{ role: 'user', content: 'First' }];
  const answer = client.create({ model: 'm', input });
  input[0].content = 'Second';
  await answer;
  expect(server.requests[0].body.input[0].content).toBe('First');
});

test('a response that it changes keeps its http, and its text follows its output', async () => {
  const shout = async (request, next) => ({ ...(await next(request)), output: [message('HELLO')] });
  const response = await connect(['Hello']).client.create(ask, { middleware: [shout] });
  expect([response.output_text, response.http.status]).toEqual(['HELLO', 200]);
});

test('a middleware can be an instance of a class, and can warn', async () => {
  class Counter {
    #count = 0;
    response(request, next) {
      request.warn({ code: 'counted', message: String(++this.#count) });
      return next(request);
    }
  }
  const onWarning = vi.fn();
  await connect(['Hello'], { middleware: [new Counter()], onWarning }).client.create(ask);
  expect(onWarning).toHaveBeenCalledWith({ code: 'counted', message: '1' });
});

test.each(['parse', 'parseStream'])('it runs for %s() and for each correction', async (method) => {
  const endings = [];
  const answers = [{ city: 5 }, { city: 'Paris' }].map((args) => reply.functionCall('structured_output', args));
  const result = connect(answers).client[method]({ ...ask, schema, mode: 'tool' }, { middleware: [watching(endings)] });
  expect((await (result.final?.() ?? result)).output_parsed).toEqual({ city: 'Paris' });
  expect(endings).toEqual(['completed', 'completed']);
});

test('it runs for compact(), which it can tell apart, and not for a token count', async () => {
  const compacted = {
    id: 'cmp_1',
    object: 'response.compaction',
    output: [{ type: 'compaction', id: 'c', encrypted_content: 'x' }],
  };
  const server = await loopback(json(compacted), json({ input_tokens: 3 }));
  const seen = [];
  const client = server.client({ middleware: [(request, next) => seen.push(request.operation) && next(request)] });
  expect(await client.compact(ask, { middleware: [changing({ model: 'small' })] })).toEqual(compacted);
  await client.countTokens(ask);
  expect([seen, server.requests[0].body.model]).toEqual([['compact'], 'small']);
  await expect(client.countTokens(ask, { middleware: [] })).rejects.toThrow('only around calls that run a model');
});

test('it runs on a socket, and can move a request from there to a client', async () => {
  const server = await socketServer({ answer: ({ send }) => send(hello) });
  const socket = await server.connect({ middleware: [changing({ model: 'outer' })] });
  await socket.create(ask, { middleware: [changing({ temperature: 0 })] });
  const spare = connect(['Over HTTP']);
  const moved = await socket.create(ask, {
    middleware: [(request, next) => next({ ...request, client: spare.client })],
  });
  expect(server.frames).toMatchObject([{ model: 'outer', temperature: 0 }]);
  expect([moved.output_text, spare.server.requests[0].body.model]).toEqual(['Over HTTP', 'outer']);
});
