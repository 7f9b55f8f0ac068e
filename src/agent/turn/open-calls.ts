import { excerpt, usageError } from '../../errors.ts';
import { callIdOf } from '../../protocol/calls.ts';
import { dottedName } from '../../protocol/namespaces.ts';
import { alreadyClaimedError } from '../approvals/claims.ts';
import type { Verdict, Verdicts } from '../approvals/decision.ts';
import type { ToolEvent } from '../events.ts';
import { CANCELLED, callAt, NOT_STARTED } from '../history/calls.ts';
import { repeats } from '../history/history.ts';
import type { CallRecord, ResponseStep, Step } from '../history/steps.ts';
import { isWaiting } from '../history/steps.ts';
import { repairWarning } from '../sending/planner.ts';
import type { TurnScope } from './scope.ts';
import { ToolStep } from './tool-step.ts';
import type { Displaced } from './withdraw.ts';

/** What a turn brings to the thread. */
export interface Opening {
  input: Step[];
  verdicts: Verdicts;
  /** How many messages earlier turns have left in the queue. */
  queuedBefore: number;
}

const DECIDED_ELSEWHERE =
  'This call was handled elsewhere, and its result is not known here. It may have taken effect.';

/**
 * Deals with the calls that an earlier turn left without results, adds the turn's input, and runs what was approved.
 * Returns the calls that stopped waiting only because of that input.
 */
export async function settleOpenCalls(
  turn: TurnScope,
  step: ResponseStep,
  { verdicts, input, queuedBefore }: Opening,
): Promise<Displaced[]> {
  const { thread, sequence } = turn;
  const { history, claims } = thread;
  const { toolbox } = turn.settings;
  for (const [record, { run }] of verdicts) {
    const call = callAt(step, record);
    if (!run || toolbox.answers(call)) continue;
    throw usageError(
      `The approved tool ${excerpt(dottedName(toolbox.nameFor(call)), 80)} is not among the tools of this turn. Pass it in \`tools\`.`,
    );
  }
  // The message waits in the queue meanwhile, so that it is kept if the turn ends before the claim is answered.
  const message = input.every((each) => each.type === 'input') ? input : [];
  const last = history.queued[queuedBefore - 1];
  const repeated = last && repeats(last, message) ? [last] : [];
  history.unqueue(repeated);
  history.queue(message);
  // A new message runs nothing, so it may go on where there is no way to claim.
  const won = verdicts.size === 0 || !claims.canTell(history) || (await claims.win(history));
  if (!won) turn.checkpoints.lose();
  sequence.signal.throwIfAborted();
  history.unqueue(message);
  if (!won && input.length === 0) throw alreadyClaimedError();

  const displaced = (won && input.length > 0 ? step.calls.filter(isWaiting) : []).map((record) => ({
    record,
    held: record.held,
  }));
  const tools = new ToolStep(step, turn);
  const events: ToolEvent[] = [];
  const approved: CallRecord[] = [];
  for (const record of step.calls.filter(({ result }) => !result)) {
    const verdict = verdictFor(record, { verdicts, input }, { won });
    if (!verdict) continue;
    if (!isWaiting(record) || input.length > 0) {
      thread.warn(
        repairWarning(`the call ${excerpt(callIdOf(callAt(step, record)), 70)} had no result, and was closed`),
      );
    }
    if (verdict.run) approved.push(record);
    events.push(verdict.run ? tools.callEvent(record) : tools.close(record, verdict.reason, verdict.closed));
  }
  const unasked = new Set(approved.filter(({ held }) => held === 'unasked'));
  for (const record of approved) history.approve(record);
  // Before any event, since whoever takes one may abort.
  history.addInput(input, queuedBefore - repeated.length);
  await tools.guard(approved, { approved: true }, async () => {
    await sequence.emit(events);
    if (approved.length > 0) await turn.checkpoints.save();
    await tools.run(approved, { isApproved: (record) => !unasked.has(record), verdicts });
  });
  await sequence.emit();
  return displaced;
}

/** What to do with a call that has no result, or `undefined` if it goes on waiting. */
function verdictFor(
  record: CallRecord,
  { verdicts, input }: Pick<Opening, 'verdicts' | 'input'>,
  { won }: { won: boolean },
): Verdict | undefined {
  const cancel = (reason: string): Verdict => ({ run: false, reason, closed: 'cancelled' });
  if (!isWaiting(record)) return cancel(record.unstarted ? NOT_STARTED : CANCELLED);
  if (!won) return cancel(DECIDED_ELSEWHERE);
  if (record.pending) return verdicts.get(record);
  if (input.length > 0) return cancel(NOT_STARTED);
  // A decision may have cleared the way. If it has not, the call is held again.
  return verdicts.size > 0 ? { run: true } : undefined;
}
