import { connectionError } from '../connection-error.ts';
import { globalFetch, sendWithFetch } from '../send-fetch.ts';
import type { Dispatcher, HttpRequest, RawReply, Send } from '../types.ts';
import { metIdleClose } from './keep-alive.ts';
import { globalMockDispatcher, isFetchReplaced } from './mocks.ts';
import { ReplyHandler } from './reply-handler.ts';
import { type Route, routeFor } from './route.ts';

const CHUNK_BYTES = 256 * 1024;

/** Sends through undici, unless a mock is waiting for the request. A dispatcher that the user has chosen always gets it. */
export function sendOnNode(custom?: Dispatcher): Send {
  return async (request, signal) => {
    // The mock may be from undici 6, which refuses our handler but works with `fetch`.
    if (!custom && globalMockDispatcher()) return sendWithFetch(globalFetch)(request, signal);
    // A stream can be read only once.
    const isOnce = request.isUnrepeatable || (typeof request.body === 'object' && 'getReader' in request.body);
    for (let isFresh = isOnce; ; isFresh = true) {
      const route = routeFor({ origin: request.origin, custom, signal, isFresh });
      try {
        // A tracer cannot be told from a stub. It passes our route on to the real `fetch`, so pool, proxy and deadlines hold.
        return await (!custom && isFetchReplaced()
          ? sendWithFetch(globalFetch, { dispatch: route.dispatch })(request, signal)
          : dispatch(route, request, signal, custom !== undefined));
      } catch (cause) {
        if (isFresh || signal.aborted || !metIdleClose(route.reuse, cause))
          throw connectionError(cause, request.origin, route.proxyVariable);
        request.onResend?.();
      }
    }
  };
}

function dispatch(route: Route, request: HttpRequest, signal: AbortSignal, isCustom: boolean): Promise<RawReply> {
  const { origin, path, method, decoder, onStart } = request;
  const headers: Record<string, string> = { 'accept-encoding': 'gzip', ...request.headers };
  let body: unknown = request.body;
  if (typeof request.body === 'object' && 'toBytes' in request.body) {
    // A user's dispatcher can be a mock that matches the body, or an interceptor that signs it or sends it again.
    if (isCustom) body = request.body.toString();
    else {
      const chunks = inChunks(request.body.toBytes());
      headers['content-length'] = String(chunks.reduce((sum, { length }) => sum + length, 0));
      body = chunks.length === 1 ? chunks[0] : chunks;
    }
  }
  return new Promise((resolve, reject) => {
    // undici sends any iterable, though its types name only Node's streams.
    route.dispatch(
      { origin, path, method, headers, body: body as string | undefined },
      new ReplyHandler(signal, resolve, reject, onStart, decoder),
    );
  });
}

/** Each chunk costs a write to the socket, so short pieces are copied together. Long ones go as they are. */
function inChunks(pieces: Uint8Array[]): Uint8Array[] {
  const groups: Uint8Array[][] = [];
  let room = 0;
  for (const piece of pieces) {
    if (piece.length > room) {
      groups.push([]);
      room = CHUNK_BYTES;
    }
    groups.at(-1)?.push(piece);
    room -= piece.length;
  }
  return groups.flatMap((group) => (group.length === 1 ? group : [Buffer.concat(group)]));
}
