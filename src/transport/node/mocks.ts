import { isObject } from '../../core/json.ts';
import type { Dispatcher } from '../types.ts';

// A test's request must reach its mock, not the real server. Mocks come and go between tests, and before or after this
// module loads, so these questions are asked for each request.

/** Where undici 6 and 7, and undici 8, keep the dispatcher of the global `fetch`. */
const GLOBAL_DISPATCHERS = [Symbol.for('undici.globalDispatcher.1'), Symbol.for('undici.globalDispatcher.2')];

/** The `MockAgent`, `MockPool` or `MockClient` that `setGlobalDispatcher()` has installed, if any. */
export function globalMockDispatcher(): Dispatcher | undefined {
  return GLOBAL_DISPATCHERS.map((key) => Reflect.get(globalThis, key)).find(
    (dispatcher) => isObject(dispatcher) && (dispatcher.isMockActive === true || 'intercept' in dispatcher),
  );
}

/** Whether something that may be a mock has taken the place of Node's own `fetch`. */
export function isFetchReplaced(): boolean {
  const { fetch } = globalThis;
  if (typeof fetch !== 'function') return false;
  // Next.js wraps `fetch` to cache replies, which would freeze a polled response. Only msw's own marks show through it.
  if ('__nextPatched' in fetch) return Symbol.for('fetch-interceptor') in globalThis || areSocketsMocked();
  // Neither msw nor a stub marks the function, but only Node's own names the module that it loads.
  return !Function.prototype.toString.call(fetch).includes('internal/deps/undici');
}

/**
 * The function that opens sockets now. msw 3 replaces it and sees only the sockets that it has opened, so a connection
 * must not be used again once this has changed.
 */
export function socketOpener(): object {
  return process.getBuiltinModule('node:net').Socket.prototype.connect;
}

/** Whether msw 3 is listening. Tracers replace the same function, so it is known by the name in its source. */
export function areSocketsMocked(): boolean {
  return String(socketOpener()).includes('__MSW');
}
