/**
 * Makes `callback` run in the async context that is current now, whoever calls it. A pooled socket calls back in the
 * context of the request that opened it, where a user's `AsyncLocalStorage` holds somebody else's data.
 *
 * A promise carries the context, so this works in every runtime, and the callback runs a microtask later.
 */
export function inThisContext<T>(callback: (value: T) => void): (value: T) => void {
  const values: T[] = [];
  let wake: () => void;
  const listen = (): void => {
    new Promise<void>((resolve) => {
      wake = resolve;
    }).then(() => {
      listen();
      for (const value of values.splice(0)) callback(value);
    });
  };
  listen();
  return (value) => {
    values.push(value);
    wake();
  };
}
