import { usageError } from '../errors.ts';
import { bodyOf } from './body/from-chunks.ts';
import type { ChunkDecoder, Dispatcher, Fetch, RawReply, Send } from './types.ts';

/** Looks `fetch` up for each request, since test tools and tracers replace it late. */
export const globalFetch: Fetch = (url, init) => fetch(url, init);

/** Unless it has no window and may meet no redirect, `fetch` keeps a copy of all that it sends. */
const STREAMED_BODY = { duplex: 'half', redirect: 'error', window: null };

export function sendWithFetch(fetch: Fetch, dispatcher?: Dispatcher): Send {
  return async ({ method, origin, path, headers, body: given, decoder, onStart }, attempt) => {
    // A user's own `fetch`, a mock and a tracer all expect JSON to be a string.
    const body = typeof given === 'object' && 'toBytes' in given ? given.toString() : given;
    // Cancelling the body is not enough for a `fetch` that has cloned it, as loggers and mocks do.
    const request = new AbortController();
    attempt.addEventListener('abort', () => request.abort(attempt.reason));
    const init: RequestInit = { method, headers, body, signal: request.signal, redirect: 'manual' };
    if (typeof body === 'object' && 'getReader' in body) Object.assign(init, STREAMED_BODY);
    // `fetch` does not tell when it has connected.
    onStart?.();
    const response = await fetch(origin + path, { ...init, ...(dispatcher && { dispatcher }) });
    if (typeof response?.status !== 'number' || !response.headers) {
      throw usageError('fetch did not give a Response. If it is a stub, have it return Response.json(…).');
    }
    return replyOf(response, () => request.abort(), response.status < 300 ? decoder : undefined);
  };
}

export function replyOf(response: Response, onCancel?: () => void, decoder?: ChunkDecoder): RawReply {
  const headers = Object.fromEntries(response.headers);
  return {
    status: response.status,
    headers,
    body: bodyOf(response.body ?? wholeBody(response, decoder), onCancel, decoder),
  };
}

/** React Native's responses have no `body`, and can only be read whole. */
function wholeBody(response: Response, decoder?: ChunkDecoder): AsyncIterable<string | Uint8Array> {
  if (response.bodyUsed) throw usageError('This body has already been read. A body can be read once.');
  return (async function* () {
    yield decoder ? new Uint8Array(await response.arrayBuffer()) : await response.text();
  })();
}
