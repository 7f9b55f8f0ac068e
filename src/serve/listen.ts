import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { finished } from 'node:stream/promises';
import { messageOf, usageError } from '../errors.ts';
import { Upload } from './upload.ts';
import { writeResponse } from './write-response.ts';

/** A load balancer keeps an idle connection for 60 s. If this side hung up first, it would race the next request. */
const IDLE_MS = 75_000;
/** How long a caller that was turned away may go on sending. Many read no reply until they have sent their body. */
const LINGER_MS = 3000;

/** Answers a request. `Response.error()` drops the connection, and so does a body that fails. */
type RequestHandler = (request: Request) => Response | Promise<Response>;

interface ServeOptions {
  /** Default: 127.0.0.1. */
  host?: string;
  /** Default: any free port. */
  port?: number;
  /** A larger request body gets a 413. Default: 64 MiB. */
  maxBodyBytes?: number;
}

export interface Listener {
  /** The origin, such as `http://127.0.0.1:8080`. */
  url: string;
  /** Stops listening, gives open requests `graceMs` to finish, then drops them. */
  close(graceMs?: number): Promise<void>;
}

/**
 * Serves a web-standard handler over HTTP. The request's body arrives as the handler reads it, and its signal aborts
 * when its caller leaves. `@hono/node-server` does not fit: it turns a body that fails early into a whole 500, so a
 * scripted server could not cut a stream.
 */
export async function serve(handler: RequestHandler, options: ServeOptions = {}): Promise<Listener> {
  const { host = '127.0.0.1', port = 0, maxBodyBytes = 64 * 2 ** 20 } = options;
  // A new connection that has sent nothing yet is idle too, and falls under the second limit.
  const server = createServer({ keepAliveTimeout: IDLE_MS, headersTimeout: IDLE_MS });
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
      const upload = new Upload(incoming, maxBodyBytes);
      const request = toRequest(incoming, url, upload.body, departure.signal);
      // A Request follows its signal only until it is collected, so hold it until the reply has ended.
      outgoing.on('close', () => request);
      const answered = upload.isTooLarge ? undefined : await answer(handler, request);
      const response =
        answered && !upload.isTooLarge
          ? answered
          : errorReply(413, `The request body is over ${maxBodyBytes} bytes. Send less.`);
      upload.discardRest();
      if (response.type === 'error') outgoing.destroy();
      else if (response.status === 413 || (!response.ok && !incoming.complete))
        await hangUp(incoming, outgoing, response);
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

/** Sends a rejection and closes the connection. Closing it at once would reset it, and the caller could lose the reply. */
async function hangUp(incoming: IncomingMessage, outgoing: ServerResponse, response: Response): Promise<void> {
  const body = Buffer.from(await response.arrayBuffer());
  outgoing.setHeaders(response.headers);
  outgoing.writeHead(response.status, { connection: 'close', 'content-length': body.length }).write(body);
  await finished(incoming, { signal: AbortSignal.timeout(LINGER_MS) }).catch(() => {});
  outgoing.end();
}

function toRequest(incoming: IncomingMessage, origin: string, body: ReadableStream, signal: AbortSignal): Request {
  const { method = 'GET', url = '/', headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  // Joined, not resolved: a target such as `//elsewhere/` must not change the origin.
  const target = origin + (url.startsWith('/') ? url : `/${url}`);
  const sent = method !== 'GET' && method !== 'HEAD' && { body, duplex: 'half' as const };
  return new Request(target, { method, headers, signal, ...sent });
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
