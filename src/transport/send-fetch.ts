import type { Dispatcher, Fetch, RawReply, Send } from './send.ts';
import { bodyOf } from './web-body.ts';

export function sendWithFetch(fetch: Fetch, dispatcher?: Dispatcher): Send {
  return async ({ method, origin, path, headers, body }, signal) => {
    const init: RequestInit = { method, headers, body, signal, redirect: 'manual', ...(dispatcher && { dispatcher }) };
    return replyOf(await fetch(origin + path, init));
  };
}

export function replyOf(response: Response): RawReply {
  return { status: response.status, headers: Object.fromEntries(response.headers), body: bodyOf(response.body ?? []) };
}
