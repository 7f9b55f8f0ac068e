import { excerpt, ResponsesError, usageError } from '../../errors.ts';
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
  const waitingKeys = new Set(waiting.map(({ key }) => key));
  const [approved, refused] = [new Set<string>(approve), new Set<string>(reject)];
  for (const key of [...approved, ...refused]) {
    if (!waitingKeys.has(key)) throw notWaitingError(key, waiting);
    if (approved.has(key) && refused.has(key)) {
      throw usageError(`The call "${excerpt(key, 70)}" is both approved and rejected. Name it in one list.`);
    }
  }

  const rejected = (key: string): Verdict => {
    const why = typeof reason === 'object' ? reason?.[key] : reason;
    return {
      run: false,
      reason: `The user rejected this call, so it did not run.${why ? ` ${why}` : ''}`,
      closed: 'refused',
    };
  };
  const verdicts: Verdicts = new Map();
  const innerDecisions = new Map<CallRecord, { approve: string[]; reject: string[] } & Decision>();
  for (const { key, record, outermost } of waiting.filter((call) => approved.has(call.key) || refused.has(call.key))) {
    if (record === outermost) verdicts.set(record, approved.has(key) ? { run: true } : rejected(key));
    else {
      const within = innerDecisions.get(outermost) ?? { approve: [], reject: [], reason };
      (approved.has(key) ? within.approve : within.reject).push(key);
      innerDecisions.set(outermost, within);
      // A sub-agent runs on either way, since it has to hear of a rejection too.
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

function notWaitingError(key: string, waiting: readonly WaitingCall[]): Error {
  const shown = excerpt(String(key), 70);
  // Some servers use one call_id in every response, so a repeated click would approve the next call too.
  if (waiting.some(({ step, record }) => callIdOf(callAt(step, record)) === key)) {
    return usageError(
      `"${shown}" is a call_id, which a later call can have too. Name the call by its key, as in pending[0].key.`,
    );
  }
  const others = excerpt(waiting.map((call) => call.key).join(', ')) || 'none';
  const message = `The call "${shown}" is not waiting for a decision. Those that are, by key: ${others}.`;
  return new ResponsesError(message, { kind: 'usage', code: 'not_waiting' });
}
