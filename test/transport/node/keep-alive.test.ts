import { execFile } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { ResponsesClient } from 'responses-client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { selfSigned } from '../../support/certificate.ts';
import { drop, json, loopback, sse } from '../../support/loopback.ts';
import { failure, message, responseOf, textEvents } from '../../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const ok = json(responseOf([message('Hi')]));

/** Like a CDN, it keeps idle connections and sends no Keep-Alive header. */
async function patientServer(...handlers) {
  const server = await loopback(...handlers);
  server.server.keepAliveTimeout = 0;
  return server;
}

/** Lets the connection come free, and then moves on the clock by which its idle time is measured. */
async function idleFor(ms) {
  await sleep(20);
  skip(ms);
}

/** The clock then stands still, so that a slow machine adds nothing to it. */
function skip(ms) {
  const now = performance.now() + ms;
  vi.spyOn(performance, 'now').mockReturnValue(now);
}

// Only the test's own proxy ever sees the name model.invalid.
function behind(proxy) {
  vi.stubEnv('HTTP_PROXY', proxy.baseURL);
  return new ResponsesClient({ baseURL: 'http://model.invalid/v1', maxRetries: 0 });
}

test("a connection outlasts undici's own 4 s, directly and through a proxy", async () => {
  const [server, proxy] = [await patientServer(ok), await patientServer(ok)];
  const clients = [server.client(), behind(proxy)];
  for (const pauseMs of [0, 5000]) {
    await sleep(pauseMs);
    for (const client of clients) await client.create(params);
  }
  expect([server.sockets.length, proxy.sockets.length]).toEqual([1, 1]);
}, 20_000);

test('a tunnel is kept too, and no idle connection keeps the process alive', async () => {
  const { key, cert } = await selfSigned();
  const secure = createServer({ key, cert, keepAliveTimeout: 0 }, (request, response) => {
    request.resume().on('end', () => ok(response));
  });
  await once(secure.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void secure.close().closeAllConnections());
  const [server, proxy] = [await patientServer(ok), await patientServer(ok)];
  let tunnels = 0;
  proxy.server.on('connect', (_, near) => {
    tunnels++;
    const far = connect(secure.address().port, '127.0.0.1', () => near.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const end of [near, far]) end.on('error', () => {});
    near.pipe(far).pipe(near);
  });
  const script = `
    import { ResponsesClient } from './src/index.ts';
    const ask = (baseURL) => new ResponsesClient({ baseURL }).create({ input: 'Hi' });
    await ask('https://model.invalid/v1');
    await new Promise((resolve) => setTimeout(resolve, 5000));
    for (const baseURL of ['https://model.invalid/v1', '${server.baseURL}']) console.log((await ask(baseURL)).output_text);`;
  const args = ['--import', 'tsx', '--input-type=module', '--eval', script];
  // The certificate is for 127.0.0.1, and the child must use another name to be sent through the proxy.
  const env = { ...process.env, HTTPS_PROXY: proxy.baseURL, NODE_TLS_REJECT_UNAUTHORIZED: '0' };
  expect((await promisify(execFile)(process.execPath, args, { env, timeout: 40_000 })).stdout).toBe('Hi\nHi\n');
  expect(tunnels).toBe(1);
}, 45_000);

describe.each([
  ['directly', (server) => server.client({ maxRetries: 0 })],
  ['through a proxy', behind],
  ['under a tracer', (server) => vi.spyOn(globalThis, 'fetch') && server.client({ maxRetries: 0 })],
])('%s', (_, clientOf) => {
  test.each([
    ['a close', drop],
    ['a reset', (response) => response.socket.resetAndDestroy()],
  ])('a request that meets %s of an idle connection goes again on a new one, with no retries', async (_, close) => {
    const server = await patientServer(ok, ok, close, sse(textEvents(['Again'])));
    const client = clientOf(server);
    // The second idle connection may be just as dead, and must not be tried.
    await Promise.all([client.create(params), client.create(params)]);
    await idleFor(5000);
    expect((await client.stream(params).final()).output_text).toBe('Again');
    expect([server.requests.length, server.sockets.length]).toEqual([4, 3]);
  });

  test('a request that must not be sent twice never takes an idle connection', async () => {
    const server = await patientServer(ok);
    const client = clientOf(server);
    for (const each of [params, { ...params, background: true }, { ...params, background: true }, params]) {
      await client.create(each);
      await idleFor(5000);
    }
    expect(server.sockets).toHaveLength(3);
  });
});

test.each([
  ['on a connection that was in use a moment ago', 0, [drop], 2],
  ['long after the request was sent', 5000, [(response) => drop(response, skip(10_000))], 2],
  ['later than a round trip to this server takes', 5000, [(response) => drop(response, skip(600))], 2],
  ['on the new connection too', 5000, [drop, drop], 3],
])('a close %s is a failure like any other', async (_, idleMs, handlers, requests) => {
  const server = await patientServer(ok, ...handlers, ok);
  const client = server.client({ maxRetries: 0 });
  skip(0);
  await client.create(params);
  await idleFor(idleMs);
  expect(await failure(client.create(params))).toMatchObject({ kind: 'connection' });
  expect(server.requests).toHaveLength(requests);
});

test('a server that was slow to connect to is given longer for its close to arrive', async () => {
  const server = await patientServer(ok, (response) => drop(response, skip(800)), ok);
  const client = server.client({ maxRetries: 0 });
  const slowly = () => skip(600);
  subscribe('undici:client:beforeConnect', slowly);
  onTestFinished(() => void unsubscribe('undici:client:beforeConnect', slowly));
  await client.create(params);
  await idleFor(5000);
  expect((await client.create(params)).output_text).toBe('Hi');
});

test('a delete that goes again on a new connection and meets a 404 has worked', async () => {
  const server = await patientServer(ok, drop, json({ error: { message: 'No such file.' } }, 404));
  const client = server.client({ maxRetries: 0 });
  await client.create(params);
  await idleFor(5000);
  expect(await client.files.delete('file-1')).toEqual({ id: 'file-1', deleted: true });
});
