import { bodyOf } from './body/from-chunks.ts';
import type { Dispatcher, Fetch, RawReply, Send } from './types.ts';

export function sendWithFetch(fetch: Fetch, dispatcher?: Dispatcher): Send {
  return async ({ method, origin, path, headers, body }, attempt) => {
    // Cancelling the body is not enough for a `fetch` that has cloned it, as loggers and mocks do.
    const request = new AbortController();
    attempt.addEventListener('abort', () => request.abort(attempt.reason));
    const init: RequestInit = { method, headers, body, signal: request.signal, redirect: 'manual' };
    const response = await fetch(origin + path, { ...init, ...(dispatcher && { dispatcher }) });
    return replyOf(response, () => request.abort());
  };
}

export function replyOf(response: Response, onCancel?: () => void): RawReply {
  const headers = Object.fromEntries(response.headers);
  return { status: response.status, headers, body: bodyOf(response.body ?? [], onCancel) };
}
