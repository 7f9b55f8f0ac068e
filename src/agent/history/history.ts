import { isSameJson } from '../../core/json.ts';
import type { InputItem } from '../../protocol/items.ts';
import { newClaimKey } from './claim-keys.ts';
import type { HistoryData } from './steps.ts';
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
  readonly #data: HistoryData;
  readonly #steps: Step[];

  constructor(data: HistoryData) {
    this.#data = data;
    this.#steps = data.steps;
  }

  /** All that a save holds. */
  get data(): Readonly<HistoryData> {
    return this.#data;
  }

  get id(): string {
    return this.#data.id;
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
    if (last?.type === 'input' && isSameJson([last], input)) return;
    this.#data.unansweredFrom ??= this.#steps.length;
    for (const step of input) this.#steps.push(step);
  }

  addResponse(step: ResponseStep): void {
    this.#steps.push(step);
    this.#data.unansweredFrom = undefined;
  }

  /** Removes the input that has had no response. Left in, what a server rejects would fail every later turn too. */
  takeBackUnanswered(): void {
    this.#steps.length = this.#data.unansweredFrom ?? this.#steps.length;
    this.#data.unansweredFrom = undefined;
  }

  /** Marks what a server has rejected in the responses so far, so that later requests leave it out. */
  omit(omissions: readonly Omission[]): void {
    if (omissions.length === 0) return;
    for (const step of this.#steps) {
      if (step.type === 'response')
        writable(step).omit = { '*': [...new Set([...(step.omit?.['*'] ?? []), ...omissions])] };
    }
  }

  /** Leaves a call waiting for a decision. */
  pause(record: CallRecord): void {
    writable(record).pending = true;
    this.#renewClaim();
  }

  /** Notes that this copy of the thread has won a key. A key can be won once, so the next decision gets another. */
  spendClaim(key: string): void {
    this.#data.claims = this.#data.claims.filter((each) => each !== key);
    this.#renewClaim();
  }

  /** Ends a call's wait. Until it is settled, it counts as running. */
  approve(record: CallRecord): void {
    delete writable(record).pending;
    this.#renewClaim();
  }

  /** Notes that a call's turn has stopped before the call began. */
  markUnstarted(record: CallRecord): void {
    writable(record).unstarted = true;
  }

  settle(record: CallRecord, result: CallResult): void {
    const call = writable(record);
    const waited = call.pending;
    delete call.pending;
    delete call.unstarted;
    call.result = result;
    if (waited) this.#renewClaim();
  }

  /** Makes sure that there is a key to win exactly while calls wait. */
  #renewClaim(): void {
    if (!this.openStep?.calls.some(({ pending }) => pending)) this.#data.claims = [];
    else if (this.#data.claims.length === 0) this.#data.claims = [newClaimKey(this.id)];
  }
}

function writable<T extends ResponseStep | CallRecord>(value: T): Writable<T> {
  // This is the one place that may lift the ban on writing.
  return value as Writable<T>;
}
