import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ResponsesClient } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { z } from 'zod';
import { frames, textEvents } from './support/wire.ts';

setFlagsFromString('--expose-gc');
const gc = runInNewContext('gc');
const COUNT = 8;
const events = textEvents(['{"city":"Paris"}']);
const megabyte = () => Buffer.alloc(2 ** 20, 'x').toString();
const ask = () => ({ model: 'm', input: megabyte() });
const caught = (promise) => promise.catch((error) => error);

async function heapMegabytes() {
  for (let round = 0; round < 3; round++) await sleep(5).then(() => gc());
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

/** A client for a server that keeps nothing of what it is sent. */
async function clientOf(answer, options = {}) {
  const server = createServer((request, response) => request.resume().on('end', () => answer(response)));
  const sockets = new WebSocketServer({ server }).on('connection', (peer) => {
    peer.on('message', () => events.map((event) => peer.send(JSON.stringify(event))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const peer of sockets.clients) peer.terminate();
    server.close().closeAllConnections();
  });
  return new ResponsesClient({ baseURL: `http://127.0.0.1:${server.address().port}/v1`, maxRetries: 0, ...options });
}

/** The megabytes that one result of `make` keeps alive, when each has sent a request of one megabyte. */
async function heldBy(make) {
  await make();
  const before = await heapMegabytes();
  const kept = [];
  while (kept.length < COUNT) kept.push(await make());
  return ((await heapMegabytes()) - before) / kept.length;
}

async function finished(start) {
  const { signal } = new AbortController();
  const stream = start({ signal });
  return [signal, stream, await caught(stream.final())];
}

const ENDINGS = {
  'an answer': (response) => response.end(frames(events)),
  'a rejection': (response) => response.writeHead(400).end('{"error":{"message":"No"}}'),
  'a cut': (response) => response.end(frames(events.slice(0, 4))),
  'a dropped connection': (response) => response.destroy(),
};

describe.each(Object.entries(ENDINGS))('after %s, the request is not kept by', (_, answer) => {
  test('the signal or the outcome of create()', async () => {
    const client = await clientOf(answer);
    expect(await heldBy(() => finished((options) => ({ final: () => client.create(ask(), options) })))).toBeLessThan(
      0.4,
    );
  });

  test('a stream, its signal or its outcome, with middleware', async () => {
    const client = await clientOf(answer, { middleware: [(request, next) => next(request)] });
    expect(await heldBy(() => finished((options) => client.stream(ask(), options)))).toBeLessThan(0.4);
  });

  test('a parse stream', async () => {
    const [client, schema] = [await clientOf(answer), z.object({ city: z.string() })];
    expect(await heldBy(() => finished((options) => client.parseStream({ ...ask(), schema }, options)))).toBeLessThan(
      0.4,
    );
  });

  test('a turn', async () => {
    const client = await clientOf(answer);
    const send = (options) => new Thread(client, { model: 'm' }).send(megabyte(), options);
    expect(await heldBy(() => finished(send))).toBeLessThan(0.4);
  });
});

test('an aborted stream keeps no request', async () => {
  let stream;
  const client = await clientOf(() => stream.abort());
  const start = (options) => {
    stream = client.stream(ask(), options);
    return stream;
  };
  expect(await heldBy(() => finished(start))).toBeLessThan(0.4);
});

test('a stream on a socket keeps no request', async () => {
  const socket = await (await clientOf(ENDINGS['an answer'])).connect();
  expect(await heldBy(() => finished((options) => socket.stream(ask(), options)))).toBeLessThan(0.4);
});

test('an idle thread holds its history once', async () => {
  const client = await clientOf(ENDINGS['an answer']);
  const held = await heldBy(async () => {
    const thread = new Thread(client, { model: 'm' });
    return [thread, await finished((options) => thread.send(megabyte(), options))];
  });
  expect(held).toBeGreaterThan(0.8);
  expect(held).toBeLessThan(1.4);
});

describe('a stream that nothing refers to', () => {
  async function watchedClient() {
    const texts = [];
    const middleware = [
      (request, next) => next(request).then((response) => texts.push(response.output_text) && response),
    ];
    return { client: await clientOf(ENDINGS['an answer'], { middleware }), texts };
  }

  test.each(['stream', 'parseStream'])(
    'is read to its end for its middleware, if %s() was never read',
    async (method) => {
      const { client, texts } = await watchedClient();
      const typing = method === 'parseStream' ? { schema: z.object({ city: z.string() }) } : {};
      (() => void client[method]({ model: 'm', input: 'Hi', ...typing }))();
      await vi.waitFor(() => gc() ?? expect(texts).toEqual(['{"city":"Paris"}']), { timeout: 10_000 });
    },
  );

  test('is left to a loop that has begun', async () => {
    const { client, texts } = await watchedClient();
    const loop = client.stream({ model: 'm', input: 'Hi' })[Symbol.asyncIterator]();
    await loop.next();
    await heapMegabytes();
    expect(texts).toEqual([]);
    for await (const _ of loop);
    expect(texts).toHaveLength(1);
  });
});
