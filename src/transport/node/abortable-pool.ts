import type { Socket } from 'node:net';
import type { buildConnector, Client, Dispatcher, Pool } from 'undici';
import { NO_HANDSHAKE } from '../connection-error.ts';
import { KEEP_ALIVE, reportingReuse } from './keep-alive.ts';
import { loadPool } from './undici.cjs';

/**
 * A pool in which the `signal` of a request also closes the connection or tunnel that is being opened for it. undici
 * lets a request be aborted only once it has a connection, and the socket would keep the process alive until then.
 */
export function abortablePool(origin: string | URL, options: Pool.Options): Pool {
  return new (loadPool().Pool)(origin, { ...options, ...KEEP_ALIVE, factory: abortableClient });
}

/** A pool with no cap gives each of its clients one request at a time, so a client connects for its latest request. */
function abortableClient(origin: URL, options: Client.Options): Dispatcher {
  // A pool always hands its clients a function, and undici's own returns the socket although its type does not say so.
  const connector = options.connect as (...args: Parameters<buildConnector.connector>) => Socket | Promise<void>;
  // Held weakly, because the signal's listeners hold the request, and the connection outlives it.
  let latest: WeakRef<AbortSignal> | undefined;

  const connect: buildConnector.connector = (target, callback) => {
    const signal = latest?.deref();
    let isReachable = false;
    // A proxy's connector passes `signal` on to its CONNECT request, which comes through a pool like this one.
    const socket = connector(Object.assign(target, { signal }), (...outcome) => {
      // Whatever listens on the standard port speaks TLS, and is only slow.
      if (isReachable && target.port && isConnectTimeout(outcome[0])) callback(noHandshake(), null);
      else callback(...outcome);
    });
    if (socket instanceof Promise) return;
    socket.once('connect', () => {
      isReachable = true;
    });
    const close = (): void => void socket.destroy(new Error('The request was given up.'));
    if (signal?.aborted) close();
    else signal?.addEventListener('abort', close);
  };

  const client = new (loadPool().Client)(origin, { ...options, connect });
  const dispatch = client.dispatch.bind(client);
  client.dispatch = (request, handler) => {
    latest = 'signal' in request && request.signal ? new WeakRef(request.signal as AbortSignal) : undefined;
    return dispatch(request, handler);
  };
  return reportingReuse(client);
}

function isConnectTimeout(error: Error | null): boolean {
  return error !== null && 'code' in error && error.code === 'UND_ERR_CONNECT_TIMEOUT';
}

function noHandshake(): Error {
  return Object.assign(new Error('it took the connection, and did not answer the TLS handshake'), {
    code: NO_HANDSHAKE,
  });
}
