import type { Client } from 'undici';
import { rootCause, systemCode } from '../root-cause.ts';

/** Just under the 60 s after which many load balancers close an idle connection. undici's own 4 s is less than a slow tool takes. */
const IDLE_MS = 55_000;
/** No server closes a connection for being idle as soon as this, so an earlier close has another cause. */
const LEAST_IDLE_MS = 1000;
/** What a busy network or process can add to a round trip. */
const SLACK_MS = 500;
/** Connecting can be slow for other reasons than distance, such as a slow name lookup. */
const LONGEST_ROUND_TRIP_MS = 2000;

const CLOSED = /^(?:UND_ERR_SOCKET|ECONNRESET|EPIPE)$/;

/** Options for a pool. A server's `Keep-Alive` header can shorten the time. */
export const KEEP_ALIVE = { keepAliveTimeout: IDLE_MS, keepAliveMaxTimeout: IDLE_MS };

/** Goes with a request as its `reuse` option, and is filled in by the client that takes the request. */
export interface Reuse {
  /**
   * Set if the request took a connection that had been idle for long enough that the server might close it. A close that
   * has crossed the request on the wire is seen by this time, a round trip later. A later one came after the server read it.
   */
  crossesUntil?: number | undefined;
}

/** Has a client, which takes one request at a time, fill in the `reuse` of each. */
export function reportingReuse(client: Client): Client {
  let idleSince: number | undefined;
  let latest: Reuse = {};
  let dispatchedAt = 0;
  let roundTripMs = SLACK_MS;
  client.on('drain', () => {
    idleSince = performance.now();
  });
  client.on('connect', () => {
    // Connecting takes at least one round trip, and is the only measure of it that leaves out the model's time.
    roundTripMs = Math.min(performance.now() - dispatchedAt + SLACK_MS, LONGEST_ROUND_TRIP_MS);
    // If the old connection was closed, undici has seen that in time, and sends the request on this one.
    latest.crossesUntil = undefined;
  });
  const dispatch = client.dispatch.bind(client);
  client.dispatch = (request, handler) => {
    const now = performance.now();
    dispatchedAt = now;
    latest = (request as { reuse?: Reuse }).reuse ?? {};
    if (now - (idleSince ?? now) >= LEAST_IDLE_MS && client.stats.connected) latest.crossesUntil = now + roundTripMs;
    return dispatch(request, handler);
  };
  return client;
}

/** Whether a request failed only because the server closed an idle connection just as the request took it. */
export function metIdleClose({ crossesUntil }: Reuse, thrown: unknown): boolean {
  return crossesUntil !== undefined && performance.now() < crossesUntil && CLOSED.test(systemCode(rootCause(thrown)));
}
