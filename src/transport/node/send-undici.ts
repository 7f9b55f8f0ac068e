import { connectionError } from '../connection-error.ts';
import { globalFetch, sendWithFetch } from '../send-fetch.ts';
import type { Dispatcher, HttpRequest, RawReply, Send } from '../types.ts';
import { globalMockDispatcher, isFetchReplaced } from './mocks.ts';
import { ReplyHandler } from './reply-handler.ts';
import { type Route, routeFor } from './route.ts';

/** Sends through undici, unless a mock is waiting for the request. A dispatcher that the user has chosen always gets it. */
export function sendOnNode(custom?: Dispatcher): Send {
  return async (request, signal) => {
    // The mock may be from undici 6, which refuses our handler but works with `fetch`.
    if (!custom && globalMockDispatcher()) return sendWithFetch(globalFetch)(request, signal);
    const route = routeFor({ origin: request.origin, custom, signal });
    // A tracer cannot be told from a stub. It passes our route on to the real `fetch`, so pool, proxy and deadlines hold.
    const reply =
      !custom && isFetchReplaced()
        ? sendWithFetch(globalFetch, { dispatch: route.dispatch })(request, signal)
        : dispatch(route, request, signal);
    return reply.catch((cause) => {
      throw connectionError(cause, request.origin, route.proxyVariable);
    });
  };
}

function dispatch(route: Route, request: HttpRequest, signal: AbortSignal): Promise<RawReply> {
  const { origin, path, method, headers, decoder, onStart } = request;
  // undici sends any async iterable, though its types name only Node's streams.
  const body = request.body as string | undefined;
  return new Promise((resolve, reject) => {
    route.dispatch(
      { origin, path, method, body, headers: { 'accept-encoding': 'gzip', ...headers } },
      new ReplyHandler(signal, resolve, reject, onStart, decoder),
    );
  });
}
