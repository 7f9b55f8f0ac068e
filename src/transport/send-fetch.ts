import { usageError } from '../errors.ts';
import { bodyOf } from './body/from-chunks.ts';
import type { Dispatcher, Fetch, RawReply, Send } from './types.ts';

/** Looks `fetch` up for each request, since test tools and tracers replace it late. */
export const globalFetch: Fetch = (url, init) => fetch(url, init);

export function sendWithFetch(fetch: Fetch, dispatcher?: Dispatcher): Send {
  return async ({ method, origin, path, headers, body, onStart }, attempt) => {
    // Cancelling the body is not enough for a `fetch` that has cloned it, as loggers and mocks do.
    const request = new AbortController();
    attempt.addEventListener('abort', () => request.abort(attempt.reason));
    const init: RequestInit = { method, headers, body, signal: request.signal, redirect: 'manual' };
    // `fetch` does not tell when it has connected.
    onStart?.();
    const response = await fetch(origin + path, { ...init, ...(dispatcher && { dispatcher }) });
    if (typeof response?.status !== 'number' || !response.headers) {
      throw usageError('fetch did not give a Response. If it is a stub, have it return Response.json(…).');
    }
    return replyOf(response, () => request.abort());
  };
}

export function replyOf(response: Response, onCancel?: () => void): RawReply {
  const headers = Object.fromEntries(response.headers);
  return { status: response.status, headers, body: bodyOf(response.body ?? wholeText(response), onCancel) };
}

/** React Native's responses have no `body`, and can only be read whole. */
function wholeText(response: Response): AsyncIterable<string> {
  if (response.bodyUsed) throw usageError('This body has already been read. A body can be read once.');
  return (async function* () {
    yield await response.text();
  })();
}
