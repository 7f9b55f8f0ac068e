import { amendError, type ResponsesError } from '../../errors.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { CallRecord, Hold } from '../history/steps.ts';
import { repairWarning } from '../sending/planner.ts';
import { blameOf } from '../sending/rejections.ts';
import type { ThreadState } from './scope.ts';

/** A call that waited until the turn's message closed it. */
export interface Displaced {
  record: CallRecord;
  /** Present if it waited behind another call, and not for a decision of its own. */
  held: Hold | undefined;
}

/** What a step has added to the history for its request. */
export interface NewInput {
  /** How many of the last messages came from `steer()`. */
  steered: number;
  displaced: readonly Displaced[];
}

/** After a request to `target` has failed for good, takes out of the history what would fail later turns too. */
export function withdrawInput(
  { history, warn }: ThreadState,
  { steered, displaced }: NewInput,
  error: ResponsesError,
  target: string,
): void {
  const blame = blameOf(error);
  if (error.retryable || blame === 'account') return;
  const mayBeTheWords = blame === 'history' || blame === 'policy' || error.contextOverflow;
  // steer() has promised its message a place, so only a complaint that may be about that message takes it back.
  if (!mayBeTheWords) history.requeue(steered);
  const removed = history.takeBackUnanswered(mayBeTheWords && steered > 0 ? steered : undefined);
  if (displaced.every(({ record }) => history.openStep?.calls.includes(record))) {
    for (const { record, held } of displaced) {
      if (held) history.hold(record, held);
      else history.pause(record);
    }
  }
  if (blame !== 'policy') return;

  // What broke the policy may be a tool's result or an earlier message. A new message is likelier, until it happens twice.
  const suspects = history.unaccepted.filter(
    (step) => step.type === 'input' || step.calls.some(({ result }) => result),
  );
  if (suspects.length === 0) return;
  if (removed.length > 0 && !history.data.suspects?.[target]?.includes('content')) {
    history.suspect(target, ['content']);
    return;
  }
  history.omit(suspects, target, 'content');
  warn(
    repairWarning(
      "the server's content policy rejected a request, so later ones leave out what it had not yet accepted",
    ),
  );
}

/** Takes back instructions that leave no room in the window, and returns the overflow with that cause in its message. */
export function withdrawInstructions(
  { history, warn }: ThreadState,
  oversized: readonly InputItem[],
  overflow: ResponsesError,
): ResponsesError {
  if (oversized.length === 0) return overflow;
  history.takeBack(oversized);
  const names = new Set(
    oversized.map((item) => (item.type === 'message' ? `${item.role} message` : `${item.type} item`)),
  );
  const cause = `an earlier ${[...names].join(' and an earlier ')} left no room in the context window, and ${oversized.length > 1 ? `${oversized.length} items were` : 'was'} taken back`;
  warn(repairWarning(cause));
  const remedy = 'Send shorter instructions, or the thread goes on without them.';
  return amendError(overflow, {}, `${overflow.message} The cause: ${cause}. ${remedy}`);
}
