import { onAbort, startTimer, type Timer } from '../../core/abort.ts';
import { ResponsesError } from '../../errors.ts';
import { type Failure, type Ready, type ToolContext, thrownBy } from './handler.ts';

/** A tool that ignores an abort gets this long. It may never return, and until then its turn cannot settle or be saved. */
const ABORT_GRACE_MS = 30_000;
/** A command whose time is up gets this long to stop, so that the next one does not run beside it. */
const WIND_UP_MS = 1000;

interface Timing {
  name: string;
  timeoutMs: number;
  /** Whether the next call depends on this one having stopped. */
  inOrder: boolean | undefined;
}

/** Runs a tool with a signal of its own, which also aborts when its time is up. It never rejects. */
export async function runInTime(
  run: (context: ToolContext) => ReturnType<Ready['run']>,
  context: ToolContext,
  { name, timeoutMs, inOrder }: Timing,
): ReturnType<Ready['run']> {
  const controller = new AbortController();
  const timers: (Timer | undefined)[] = [];
  let timedOut: Failure | undefined;
  let giveUp: (failure: Failure) => void;
  const givenUp = new Promise<Failure>((resolve) => (giveUp = resolve));

  const expire = (): void => {
    const failure = lateFailure(`${name} timed out after ${timeoutMs} ms.`);
    timedOut = failure;
    if (inOrder) timers.push(startTimer(WIND_UP_MS, () => giveUp(failure)));
    else giveUp(failure);
    controller.abort(failure.error);
  };
  timers.push(startTimer(timeoutMs, expire));
  const stopListening = onAbort(context.signal, () => {
    timers.push(startTimer(ABORT_GRACE_MS, () => giveUp(lateFailure(`${name} did not stop when it was aborted.`))));
    // A program that has aborted its turn may be on its way out.
    for (const timer of timers) timer?.unref?.();
    controller.abort(context.signal.reason);
  });

  try {
    const ran = await Promise.race([givenUp, run({ ...context, signal: controller.signal })]);
    return timedOut ?? ran;
  } catch (thrown) {
    return timedOut ?? thrownBy(name, thrown);
  } finally {
    for (const timer of timers) clearTimeout(timer);
    stopListening();
  }
}

function lateFailure(what: string): Failure {
  const reason = `${what} It may or may not have taken effect.`;
  return { state: 'failed', reason, error: new ResponsesError(reason, { kind: 'timeout' }) };
}
