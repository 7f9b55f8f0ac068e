import type { Client } from 'undici';
import { rootCause, systemCode } from '../root-cause.ts';

/** Just under the 60 s after which many load balancers close an idle connection. undici's own 4 s is less than a slow tool takes. */
const IDLE_MS = 55_000;
/** No server closes a connection for being idle as soon as this, so an earlier close has another cause. */
const LEAST_IDLE_MS = 1000;
/** A close that has crossed a request on the wire is seen within a round trip. A later one came after the server read it. */
const ROUND_TRIP_MS = 2000;

const CLOSED = /^(?:UND_ERR_SOCKET|ECONNRESET|EPIPE)$/;

/** Options for a pool. A server's `Keep-Alive` header can shorten the time. */
export const KEEP_ALIVE = { keepAliveTimeout: IDLE_MS, keepAliveMaxTimeout: IDLE_MS };

/** Goes with a request as its `reuse` option, and is filled in by the client that takes the request. */
export interface Reuse {
  /** When the request took a connection that had been idle for long enough that the server might close it. */
  at?: number | undefined;
}

/** Has a client, which takes one request at a time, fill in the `reuse` of each. */
export function reportingReuse(client: Client): Client {
  let idleSince: number | undefined;
  let latest: Reuse = {};
  client.on('drain', () => {
    idleSince = performance.now();
  });
  // undici has seen the close in time, and sends the request on a new connection.
  client.on('connect', () => {
    latest.at = undefined;
  });
  const dispatch = client.dispatch.bind(client);
  client.dispatch = (request, handler) => {
    const now = performance.now();
    latest = (request as { reuse?: Reuse }).reuse ?? {};
    if (now - (idleSince ?? now) >= LEAST_IDLE_MS && client.stats.connected) latest.at = now;
    return dispatch(request, handler);
  };
  return client;
}

/** Whether a request failed only because the server closed an idle connection just as the request took it. */
export function metIdleClose({ at }: Reuse, thrown: unknown): boolean {
  return at !== undefined && performance.now() - at < ROUND_TRIP_MS && CLOSED.test(systemCode(rootCause(thrown)));
}
