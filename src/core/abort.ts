import { abortedError, ResponsesError } from '../errors.ts';

const MAX_TIMER_MS = 2 ** 31 - 1;

interface Watchers {
  callbacks: Set<() => void>;
  listener: () => void;
}

// One listener serves every call that shares a signal: Node warns of a leak from the eleventh.
const watchersBySignal = new WeakMap<AbortSignal, Watchers>();

/** Calls back when `signal` aborts from now on. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal) return () => {};
  const { callbacks, listener } = watchersBySignal.get(signal) ?? watch(signal);
  if (callbacks.size === 0) signal.addEventListener('abort', listener);
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0) signal.removeEventListener('abort', listener);
  };
}

// The listener lives as long as its signal. Made inside `onAbort`, it would keep the first callback alive with it.
function watch(signal: AbortSignal): Watchers {
  const callbacks = new Set<() => void>();
  const listener = (): void => {
    for (const each of [...callbacks]) each();
  };
  const watchers = { callbacks, listener };
  watchersBySignal.set(signal, watchers);
  return watchers;
}

/**
 * Settles as `work` does, unless `signal` aborts. The work then has until the next turn of the event loop to see that
 * and wind up, so that a user's code that pays no heed to the signal cannot hold its caller up.
 */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    let timer: Timer | undefined;
    const giveUp = (): void => {
      timer = setTimeout(() => reject(abortedError(signal.reason)));
    };
    const stopListening = onAbort(signal, giveUp);
    if (signal.aborted) giveUp();
    work
      .then(resolve, (error) => {
        const saysSo = error instanceof ResponsesError && error.kind === 'aborted';
        reject(signal.aborted && !saysSo ? abortedError(signal.reason) : error);
      })
      .then(() => {
        clearTimeout(timer);
        stopListening();
      });
  });
}

export type Timer = ReturnType<typeof setTimeout>;

/** `setTimeout`, except that a delay too long for it (`Infinity` too) means never, where it would mean now. */
export function startTimer(ms: number, callback: () => void): Timer | undefined {
  return ms > MAX_TIMER_MS ? undefined : setTimeout(callback, ms);
}

/** Waits, or rejects with an `aborted` error. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(abortedError(signal.reason));
    const timer = startTimer(ms, () => {
      stopListening();
      resolve();
    });
    const stopListening = onAbort(signal, () => {
      stopListening();
      clearTimeout(timer);
      reject(abortedError(signal?.reason));
    });
  });
}
