import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, usageError } from '../errors.ts';
import { writeResponse } from './write-response.ts';

/** Answers a request. `Response.error()` drops the connection, and so does a body that fails. */
type RequestHandler = (request: Request) => Response | Promise<Response>;

interface ServeOptions {
  /** Default: 127.0.0.1. */
  host?: string;
  /** Default: any free port. */
  port?: number;
  /** A larger request body gets a 413. Default: 64 MiB. */
  maxBodyBytes?: number;
  /** Words that rejection. It is given the request without its body. */
  tooLarge?: RequestHandler;
}

export interface Listener {
  /** The origin, such as `http://127.0.0.1:8080`. */
  url: string;
  /** Stops listening, gives open requests `graceMs` to finish, then drops them. */
  close(graceMs?: number): Promise<void>;
}

/**
 * Serves a web-standard handler over HTTP. The request's signal aborts when its caller leaves. `@hono/node-server` does
 * not fit: it turns a body that fails early into a whole 500, so a scripted server could not cut a stream.
 */
export async function serve(handler: RequestHandler, options: ServeOptions = {}): Promise<Listener> {
  const { host = '127.0.0.1', port = 0, maxBodyBytes = 64 * 2 ** 20 } = options;
  const { tooLarge = () => errorReply(413, `The request body is over ${maxBodyBytes} bytes. Send less.`) } = options;
  const server = createServer();
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    throw usageError(`Cannot listen on ${host} port ${port} (${messageOf(cause)}). Choose another address.`, cause);
  }
  // A server that listens on a port, not a pipe, always has this kind of address.
  const bound = server.address() as AddressInfo;
  const url = `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`;

  server.on('request', async (incoming, outgoing) => {
    const departure = new AbortController();
    outgoing.on('close', () => {
      if (!outgoing.writableFinished) departure.abort();
      if (!server.listening) server.closeIdleConnections();
    });
    try {
      const body = await readBody(incoming, maxBodyBytes);
      const request = toRequest(incoming, url, body ?? Buffer.alloc(0), departure.signal);
      // A Request follows its signal only until it is collected, so hold it until the reply has ended.
      outgoing.on('close', () => request);
      const response = await answer(body ? handler : tooLarge, request);
      if (response.type === 'error') outgoing.destroy();
      else await writeResponse(outgoing, response);
    } catch {
      // What was written still goes out, but with no closing chunk, so that it cannot pass for a whole reply.
      incoming.socket.destroySoon();
    }
  });

  return {
    url,
    async close(graceMs = 0) {
      const deadline = setTimeout(() => server.closeAllConnections(), graceMs);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(deadline);
    },
  };
}

/** Resolves to `undefined` as soon as the body is known to be too large. The rest is then discarded as it comes. */
function readBody(incoming: IncomingMessage, maxBytes: number): Promise<Buffer<ArrayBuffer> | undefined> {
  return new Promise((resolve, reject) => {
    if (Number(incoming.headers['content-length']) > maxBytes) return resolve(undefined);
    const chunks: Buffer[] = [];
    let size = 0;
    incoming.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else resolve(undefined);
    });
    incoming.on('end', () => resolve(Buffer.concat(chunks))).on('error', reject);
  });
}

function toRequest(incoming: IncomingMessage, origin: string, body: Buffer<ArrayBuffer>, signal: AbortSignal): Request {
  const { method = 'GET', url = '/', headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  // Joined, not resolved: a target such as `//elsewhere/` must not change the origin.
  const target = origin + (url.startsWith('/') ? url : `/${url}`);
  return new Request(target, { method, headers, signal, body: method === 'GET' || method === 'HEAD' ? null : body });
}

async function answer(handler: RequestHandler, request: Request): Promise<Response> {
  try {
    return await handler(request);
  } catch {
    return errorReply(500, 'The server failed while handling the request.');
  }
}

function errorReply(status: number, message: string): Response {
  const type = status < 500 ? 'invalid_request_error' : 'server_error';
  return Response.json({ error: { message, type, param: null, code: null } }, { status });
}
