import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { ResponsesClient } from 'responses-client';
import { onTestFinished } from 'vitest';
import { frames } from './wire.ts';

/**
 * A bare HTTP server, for tests that must control bytes and sockets. It closes with the test.
 * Each handler answers one request, in turn, and the last one answers the rest.
 */
export async function loopback(...handlers) {
  const requests = [];
  const sockets = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, closed: new Promise((resolve) => response.on('close', resolve)) };
    const handler = handlers[requests.push(seen) - 1] ?? handlers.at(-1);
    const body = await text(request).catch(() => '');
    seen.body = body && !headers['content-type']?.startsWith('multipart/') ? JSON.parse(body) : undefined;
    await handler(response, seen);
  });
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  const client = (options = {}) => new ResponsesClient({ baseURL, maxRetryDelayMs: 5, ...options });
  return { baseURL, requests, sockets, server, client };
}

/** A server that speaks no protocol of its own. It closes with the test. */
export async function tcpServer(onConnection) {
  const server = createTcpServer((wire) => {
    onTestEnd.push(() => wire.destroy());
    onConnection(wire.on('error', () => {}));
  });
  const onTestEnd = [() => server.close()];
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const close of onTestEnd) close();
  });
  return { server, port: server.address().port };
}

const SSE = { 'content-type': 'text/event-stream' };

export const json =
  (body, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

/** Sends the events and ends the body. */
export const sse =
  (events, headers = {}) =>
  (response) =>
    response.writeHead(200, { ...SSE, ...headers }).end(frames(events));

/** Sends the events and then nothing, with the body left open. */
export const sseThenSilence = (events) => (response) => {
  response.writeHead(200, SSE).flushHeaders();
  response.write(frames(events));
};

/** Sends the events and drops the connection. */
export const sseThenDrop = (events) => (response) => {
  response.writeHead(200, SSE).write(`${frames(events)}\n`, () => response.socket?.destroy());
};

export const silence = () => {};
export const drop = (response) => response.socket.destroy();

/**
 * Resolves when a write to `response` is waiting for its reader, and `written()` has stopped growing. Both ends are in
 * this process, so it counts turns of the event loop, in each of which the sockets are served. A pause in clock time
 * would also pass on a busy machine, before anything had been written.
 */
export async function untilHeldBack(response, written) {
  for (let still = 0, before; still < 200; await new Promise(setImmediate)) {
    still = response.writableLength > 0 && written() === before ? still + 1 : 0;
    before = written();
    if (response.writableEnded || response.destroyed) throw new Error('The writer was never held back.');
  }
}
