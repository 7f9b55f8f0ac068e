import { excerpt, usageError } from '../../errors.ts';
import { callIdOf } from '../../protocol/calls.ts';
import { callAt } from '../history/calls.ts';
import { type WaitingCall, waitingCalls } from '../history/inner-calls.ts';
import { type CallRecord, type Closure, type ResponseStep, waitingRecords } from '../history/steps.ts';

/** What to do with paused calls, each named by its `key`. Any that are not named go on waiting. */
export interface Decision {
  /** The calls to run. */
  approve?: readonly string[] | undefined;
  /** The calls to refuse. */
  reject?: readonly string[] | undefined;
  /** Why they were refused, for the model to read: one reason for all, or one for each by its key. */
  reason?: string | Readonly<Record<string, string>> | undefined;
}

/** What becomes of a paused call. `reason` is for the model, and `within` for the call's sub-agent. */
export type Verdict = { run: true; within?: Decision } | { run: false; reason: string; closed: Closure };

/** The paused calls to act on. */
export type Verdicts = Map<CallRecord, Verdict>;

/** Matches a decision to the calls that wait in `step`. Throws a `usage` error for one that does not fit them. */
export function verdictsOf(decision: Decision, step: ResponseStep | undefined): Verdicts {
  const { approve = [], reject = [], reason } = decision ?? {};
  if (!Array.isArray(approve) || !Array.isArray(reject) || approve.length + reject.length === 0) {
    throw usageError('Name the calls to decide on: decide({ approve: [pending[0].key] }), or `reject`.');
  }
  const waiting = waitingCalls(step);
  const named = new Set<string>([...approve, ...reject]);
  for (const key of named) checkKey(key, waiting, { isInBothLists: approve.includes(key) && reject.includes(key) });

  const rejected = (key: string): Verdict => {
    const why = typeof reason === 'object' ? reason?.[key] : reason;
    return {
      run: false,
      reason: `The user rejected this call, so it did not run.${why ? ` ${why}` : ''}`,
      closed: 'refused',
    };
  };
  const verdicts: Verdicts = new Map();
  for (const { key, record, outermost } of waiting.filter((call) => named.has(call.key))) {
    if (record === outermost) verdicts.set(record, approve.includes(key) ? { run: true } : rejected(key));
    else {
      // A sub-agent runs on either way, since it has to hear of a rejection too.
      const isItsOwn = (each: string): boolean =>
        waiting.some((call) => call.key === each && call.outermost === outermost);
      const within = { approve: approve.filter(isItsOwn), reject: reject.filter(isItsOwn), reason };
      verdicts.set(outermost, { run: true, within });
    }
  }
  return verdicts;
}

/** The verdicts of a new message, which refuses every call that waits. */
export function displacingVerdicts(step: ResponseStep | undefined): Verdicts {
  const verdictOn = ({ subAgent }: CallRecord): Verdict => {
    const what = subAgent
      ? 'The sub-agent stopped at a call that was not approved, and what it did before that stands.'
      : 'The call was not approved, and did not run.';
    return { run: false, reason: `${what} The user sent a new message instead.`, closed: 'refused' };
  };
  return new Map(waitingRecords(step).map((record) => [record, verdictOn(record)]));
}

function checkKey(key: string, waiting: readonly WaitingCall[], { isInBothLists }: { isInBothLists: boolean }): void {
  const shown = excerpt(String(key), 70);
  if (waiting.some((call) => call.key === key)) {
    if (isInBothLists) throw usageError(`The call "${shown}" is both approved and rejected. Name it in one list.`);
    return;
  }
  // Some servers use one call_id in every response, so a repeated click would approve the next call too.
  if (waiting.some(({ step, record }) => callIdOf(callAt(step, record)) === key)) {
    throw usageError(
      `"${shown}" is a call_id, which a later call can have too. Name the call by its key, as in pending[0].key.`,
    );
  }
  const others = excerpt(waiting.map((call) => call.key).join(', ')) || 'none';
  throw usageError(`The call "${shown}" is not waiting for a decision. Those that are, by key: ${others}.`);
}
