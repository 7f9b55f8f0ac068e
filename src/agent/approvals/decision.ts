import { excerpt, usageError } from '../../errors.ts';
import { callIdOf } from '../../protocol/calls.ts';
import { callAt } from '../history/calls.ts';
import { type CallRecord, itemKey, type ResponseStep, waitingRecords } from '../history/steps.ts';

/** What to do with paused calls, each named by its `key`. Any that are not named go on waiting. */
export interface Decision {
  /** The calls to run. */
  approve?: readonly string[] | undefined;
  /** The calls to refuse. */
  reject?: readonly string[] | undefined;
  /** Why they were refused, for the model to read. */
  reason?: string | undefined;
}

/** What becomes of a paused call. `reason` is for the model. */
export type Verdict = { run: true } | { run: false; reason: string };

/** The paused calls to act on. */
export type Verdicts = Map<CallRecord, Verdict>;

/** Matches a decision to the calls that wait in `step`. Throws a `usage` error for one that does not fit them. */
export function verdictsOf(decision: Decision, step: ResponseStep | undefined): Verdicts {
  const { approve = [], reject = [], reason } = decision ?? {};
  if (!Array.isArray(approve) || !Array.isArray(reject) || approve.length + reject.length === 0) {
    throw usageError('Name the calls to decide on: decide({ approve: [pending[0].key] }), or `reject`.');
  }
  const waiting = new Map(step && waitingRecords(step).map((record) => [itemKey(step.key, record.index), record]));
  const rejected: Verdict = {
    run: false,
    reason: `The user rejected this call, so it did not run.${reason ? ` ${reason}` : ''}`,
  };
  const verdicts: Verdicts = new Map();
  for (const id of [...approve, ...reject]) {
    const record = waiting.get(id);
    const shown = excerpt(String(id), 70);
    if (!record) {
      // Some servers use one call_id in every response, so a repeated click would approve the next call too.
      const isCallId = step && [...waiting.values()].some((each) => callIdOf(callAt(step, each)) === id);
      if (isCallId)
        throw usageError(
          `"${shown}" is a call_id, which a later call can have too. Name the call by its key, as in pending[0].key.`,
        );
      const others = excerpt([...waiting.keys()].join(', ')) || 'none';
      throw usageError(`The call "${shown}" is not waiting for a decision. Those that are, by key: ${others}.`);
    }
    if (approve.includes(id) && reject.includes(id)) {
      throw usageError(`The call "${shown}" is both approved and rejected. Name it in one list.`);
    }
    verdicts.set(record, approve.includes(id) ? { run: true } : rejected);
  }
  return verdicts;
}
