import type { ResponsesError } from '../errors.ts';
import { BridgedRequest } from './bridged-request.ts';
import { bridgeError, wireError } from './failures.ts';
import { type BridgeOptions, resolveBridgeSettings } from './options.ts';

/** Answers Responses API requests. It has the shape of `fetch`, and so also that of a web request handler. */
export type Bridge = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/**
 * Serves the Responses API from a server that has only Chat Completions.
 *
 * ```ts
 * const baseURL = 'http://localhost:8080/v1';
 * const client = new ResponsesClient({ baseURL, fetch: createBridge({ baseURL }) });
 * ```
 */
export function createBridge(options: BridgeOptions): Bridge {
  const settings = resolveBridgeSettings(options);
  return async (input, init) => {
    const served = typeof input === 'object' && 'headers' in input;
    // A route cannot tell who is calling, and even the address in a request is the caller's to choose.
    if (served && settings.spendsKeyForAnyone)
      return Response.json({ error: wireError(tokenNeeded(), []) }, { status: 403 });
    // The signal is used as given: one that a Request derives from it stops following once the Request is collected.
    const request = served && !init ? input : new Request(input, { ...init, signal: null });
    const signal = init?.signal ?? (served ? input : request).signal;
    return new BridgedRequest(settings, { request, signal, served }).respond();
  };
}

function tokenNeeded(): ResponsesError {
  const message =
    'This bridge holds a key and has no token, so as a route it would spend the key for anyone. Give createBridge() a token, and have callers send it as their API key.';
  return bridgeError(403, 'token_required', message);
}
