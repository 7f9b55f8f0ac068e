import { type History, repeats } from '../history/history.ts';
import { type CallRecord, type ResponseStep, type Step, userMessages } from '../history/steps.ts';

/** The part of a history that one turn has added. */
export class TurnSpan {
  /** Where its first step is. */
  readonly from: number;
  /** The calls that an earlier turn left for this one to deal with. */
  readonly inherited: { step: ResponseStep; records: CallRecord[] } | undefined;
  /** For a turn that brings no new message: the earlier steps, from the message that it goes on answering. */
  readonly continued: readonly Step[] | undefined;
  readonly #history: History;
  #ending: { steps: Step[]; queued: Step[] } | undefined;

  constructor(history: History, input: readonly Step[]) {
    const step = history.openStep;
    this.#history = history;
    this.inherited = step && { step, records: step.calls.filter(({ result }) => !result) };
    const { steps } = history;
    // A message that is sent again, after a turn that got nowhere, keeps the step that it has.
    this.from = repeats(steps.at(-1), input) ? steps.length - 1 : steps.length;
    this.continued = input.some(asks) ? undefined : steps.slice(Math.max(steps.findLastIndex(asks), 0));
  }

  get steps(): readonly Step[] {
    return this.#ending?.steps ?? this.#history.steps.slice(this.from);
  }

  /** The messages from `steer()` that have not been sent. */
  get queued(): readonly Step[] {
    return this.#ending?.queued ?? this.#history.queued;
  }

  /** Call it before anything but the turn changes the history. */
  close(): void {
    this.#ending ??= { steps: [...this.steps], queued: [...this.queued] };
  }
}

/** Whether a step has a message of the user's that began a turn. */
function asks(step: Step): boolean {
  return step.type === 'input' && !step.steered && userMessages(step).length > 0;
}
