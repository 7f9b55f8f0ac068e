import { asObject } from '../../core/json.ts';
import type { ToolContext } from './handler.ts';
import { PrivateProgress } from './progress.ts';

type AnyGenerator<Yielded = unknown, Returned = unknown> =
  AsyncGenerator<Yielded, Returned> | Generator<Yielded, Returned>;

/** The result of an `execute` that returns `Value`. That of a generator is what it returns, or else its last yield. */
export type ResultOf<Value> =
  Value extends AnyGenerator<infer Yielded, infer Returned>
    ? undefined extends Returned
      ? Yielded | Exclude<Returned, void>
      : Returned
    : Value;

/** Awaits what an `execute` has returned, and runs it if it is a generator. */
export async function resultOf(returned: unknown, context: ToolContext): Promise<unknown> {
  const value = await returned;
  if (!isGenerator(value)) return value;
  try {
    return await drain(value, context);
  } finally {
    // A generator that was stopped midway gets to run its `finally` blocks.
    await value.return(undefined);
  }
}

/** Goes by the methods, since a generator that was compiled for an older runtime is a plain object. */
function isGenerator(value: unknown): value is AnyGenerator {
  const methods = asObject(value);
  return ['next', 'return', 'throw'].every((name) => typeof methods[name] === 'function');
}

async function drain(generator: AnyGenerator, { progress, signal }: ToolContext): Promise<unknown> {
  let last: unknown;
  let step = await generator.next();
  while (!step.done) {
    signal.throwIfAborted();
    last = step.value;
    // The copy is made now because the generator may change the value as it goes on.
    const report = new PrivateProgress(last);
    const following = resume(generator);
    // A yield with which the generator ends is its result, and a page may not see that.
    const soon = await ifSoon(following);
    progress(soon?.done && soon.value === undefined ? report : report.data);
    step = await following;
  }
  return step.value === undefined ? last : step.value;
}

/** Rejects where a generator that is not async would throw. */
async function resume(generator: AnyGenerator): Promise<IteratorResult<unknown, unknown>> {
  return generator.next();
}

/** The value of a promise that resolves without waiting for anything. */
function ifSoon<T>(promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, 0, undefined);
    promise.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}
