import { BridgedRequest } from './bridged-request.ts';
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
    // The signal is used as given: one that a Request derives from it stops following once the Request is collected.
    const request = served && !init ? input : new Request(input, { ...init, signal: null });
    const signal = init?.signal ?? (served ? input : request).signal;
    return new BridgedRequest(settings, { request, signal, served }).respond();
  };
}
