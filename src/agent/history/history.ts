import type { InputItem } from '../../protocol/items.ts';
import {
  type CallRecord,
  type CallResult,
  itemsWithResults,
  jsonCopy,
  type Omission,
  type ResponseStep,
  type Step,
  type Writable,
} from './steps.ts';

/** What was said and done in a thread. Nothing else changes a step, so every rule about their order is here. */
export class History {
  readonly #steps: Step[];
  /** Where the input begins that was sent but has had no response. */
  #unansweredFrom: number | undefined;

  constructor(steps: Step[]) {
    this.#steps = steps;
  }

  get steps(): readonly Step[] {
    return this.#steps;
  }

  /** The last step, if it is a response. No other step can have calls without results. */
  get openStep(): ResponseStep | undefined {
    const last = this.#steps.at(-1);
    return last?.type === 'response' ? last : undefined;
  }

  /** A copy of every item, each response followed by the results of its calls. */
  items(): InputItem[] {
    return jsonCopy(this.#steps.flatMap(itemsWithResults));
  }

  /** Adds what the application says. Every call before it must have its result. */
  addInput(input: readonly Step[]): void {
    if (input.length === 0) return;
    const last = this.#steps.at(-1);
    // The same message again, after a turn that got nowhere, is another try and not a second message.
    if (last?.type === 'input' && JSON.stringify([last]) === JSON.stringify(input)) return;
    this.#unansweredFrom ??= this.#steps.length;
    for (const step of input) this.#steps.push(step);
  }

  addResponse(step: ResponseStep): void {
    this.#steps.push(step);
    this.#unansweredFrom = undefined;
  }

  /** Removes the input that has had no response. Left in, what a server rejects would fail every later turn too. */
  takeBackUnanswered(): void {
    this.#steps.length = this.#unansweredFrom ?? this.#steps.length;
    this.#unansweredFrom = undefined;
  }

  /** Marks what a server has rejected in the responses so far, so that later requests leave it out. */
  omit(omissions: readonly Omission[]): void {
    if (omissions.length === 0) return;
    for (const step of this.#steps) {
      if (step.type === 'response') writable(step).omit = [...new Set([...(step.omit ?? []), ...omissions])];
    }
  }

  /** Leaves a call waiting for a decision. */
  pause(record: CallRecord): void {
    writable(record).pending = true;
  }

  /** Ends a call's wait. Until it is settled, it counts as running. */
  approve(record: CallRecord): void {
    delete writable(record).pending;
  }

  settle(record: CallRecord, result: CallResult): void {
    delete writable(record).pending;
    writable(record).result = result;
  }
}

function writable<T extends ResponseStep | CallRecord>(value: T): Writable<T> {
  // This is the one place that may lift the ban on writing.
  return value as Writable<T>;
}
