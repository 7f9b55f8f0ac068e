import { abortedError } from '../errors.ts';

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
  let watchers = watchersBySignal.get(signal);
  if (!watchers) {
    const callbacks = new Set<() => void>();
    const listener = (): void => {
      for (const each of [...callbacks]) each();
    };
    watchers = { callbacks, listener };
    watchersBySignal.set(signal, watchers);
  }
  const { callbacks, listener } = watchers;
  if (callbacks.size === 0) signal.addEventListener('abort', listener);
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0) signal.removeEventListener('abort', listener);
  };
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
