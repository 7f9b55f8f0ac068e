import { excerpt } from '../../errors.ts';
import { callIdOf } from '../../protocol/calls.ts';
import { alreadyClaimedError } from '../approvals/claims.ts';
import type { Verdict, Verdicts } from '../approvals/decision.ts';
import { CANCELLED, callAt } from '../history/calls.ts';
import { repairWarning } from '../history/planner.ts';
import type { CallRecord, ResponseStep, Step } from '../history/steps.ts';
import { itemKey } from '../history/steps.ts';
import type { ToolEvent } from './events.ts';
import type { TurnScope } from './scope.ts';
import { ToolStep } from './tool-step.ts';

const DECIDED_ELSEWHERE =
  'This call was handled elsewhere, and its result is not known here. It may have taken effect.';

/** Deals with the calls that an earlier turn left without results, adds the turn's input, and runs what was approved. */
export async function settleOpenCalls(
  turn: TurnScope,
  step: ResponseStep,
  verdicts: Verdicts,
  input: readonly Step[],
): Promise<void> {
  const { thread, sequence } = turn;
  const decided: Verdicts = new Map();
  // In the order of the calls, so that two copies that race meet on the same key first and one of them wins all.
  for (const record of step.calls) {
    const verdict = verdicts.get(record);
    if (!verdict) continue;
    const won = await thread.claims.win(`${thread.id}:${itemKey(step.key, record.index)}`);
    sequence.signal.throwIfAborted();
    if (!won && decided.size === 0 && input.length === 0) throw alreadyClaimedError();
    decided.set(record, won ? verdict : { run: false, reason: DECIDED_ELSEWHERE });
  }

  const tools = new ToolStep(step, turn);
  const events: ToolEvent[] = [];
  const approved: CallRecord[] = [];
  for (const record of step.calls.filter(({ result }) => !result)) {
    const verdict: Verdict | undefined = record.pending ? decided.get(record) : { run: false, reason: CANCELLED };
    if (!verdict) continue;
    if (!record.pending || input.length > 0) {
      thread.warn(
        repairWarning(`the call ${excerpt(callIdOf(callAt(step, record)), 70)} had no result, and was closed`),
      );
    }
    if (verdict.run) {
      thread.history.approve(record);
      approved.push(record);
    }
    events.push(verdict.run ? tools.callEvent(record) : tools.close(record, verdict.reason));
  }
  // Before any event, since whoever takes one may abort.
  thread.history.addInput(input);
  await sequence.emit(events);
  await tools.run(approved, { approved: true });
  await sequence.emit();
}
