import { isSameJson } from '../../core/json.ts';
import type { InputItem } from '../../protocol/items.ts';
import { newClaimKey } from './claim-keys.ts';
import { assertSavable } from './save-checks.ts';
import type { HistoryData, InputStep } from './steps.ts';
import {
  type CallRecord,
  type CallResult,
  EVERY_TARGET,
  type Hold,
  itemsWithResults,
  jsonCopy,
  type Omission,
  type ResponseStep,
  type Step,
  type SubAgent,
  userMessages,
  type Writable,
} from './steps.ts';
import { addUsage } from './usage.ts';

/** What was said and done in a thread. Nothing else changes a step, so every rule about their order is here. */
export class History {
  readonly #data: HistoryData;
  readonly #steps: Step[];

  constructor(data: HistoryData) {
    this.#data = data;
    this.#steps = data.steps;
    // A save of version 1 has no keys, and has to get the same ones each time that it is opened.
    for (const [position, step] of data.steps.entries()) writable(step).key ??= `${data.id}:m${position}`;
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

  /** A copy of every item: each response followed by the results of its calls, and then any queued messages. */
  items(): InputItem[] {
    return jsonCopy([...this.#steps, ...this.queued].flatMap(itemsWithResults));
  }

  get queued(): readonly InputStep[] {
    return this.#data.queued ?? [];
  }

  /** The steps that no server has yet answered: the last finished response, for its results, and all after it. */
  get unaccepted(): readonly Step[] {
    const isFinished = (step: Step): boolean => step.type === 'response' && step.status !== 'interrupted';
    return this.#steps.slice(Math.max(this.#steps.findLastIndex(isFinished), 0));
  }

  /**
   * Adds what the application says, after the first `queuedBefore` messages of the queue, which were said earlier.
   * Every call before it must have its result.
   */
  addInput(input: readonly Step[], queuedBefore: number): void {
    if (input.length === 0) return;
    const last = this.#steps.at(-1);
    this.#data.takenBack = undefined;
    // The same message again, after a turn that got nowhere, is another try and not a second message.
    if (repeats(last, input)) return;
    this.sendQueued(queuedBefore);
    this.#data.unansweredFrom = undefined;
    this.#addUnanswered(input);
  }

  /** Keeps messages for the next request. They wait apart, since a call may still lack the result that must precede them. */
  queue(input: readonly InputStep[]): void {
    this.#setQueue([...this.queued, ...input.map(withKey)]);
  }

  unqueue(input: readonly InputStep[]): void {
    this.#setQueue(this.queued.filter((step) => !input.includes(step)));
  }

  #setQueue(steps: InputStep[]): void {
    this.#data.queued = steps.length > 0 ? steps : undefined;
  }

  /** Moves queued messages into the history. Every call must have its result. */
  sendQueued(count = this.queued.length): void {
    const [sent, rest] = [this.queued.slice(0, count), this.queued.slice(count)];
    this.#setQueue(rest);
    this.#addUnanswered(sent);
  }

  #addUnanswered(input: readonly Step[]): void {
    if (input.length === 0) return;
    this.#data.unansweredFrom ??= this.#steps.length;
    this.#data.takenBack = undefined;
    for (const step of input) this.#steps.push(withKey(step));
  }

  addResponse(step: ResponseStep): void {
    assertSavable(step);
    this.#steps.push(step);
    this.#data.unansweredFrom = undefined;
  }

  addUsage(usage: unknown): void {
    this.#data.usage = addUsage(this.#data.usage, usage);
  }

  /**
   * Removes the newest input if it has had no response, or only its last `count` steps, and returns what it removed. Left
   * in, what a server rejects would fail later turns too.
   */
  takeBackUnanswered(count = Number.POSITIVE_INFINITY): Step[] {
    const removed = this.#removeUnanswered(count);
    if (removed.length > 0) this.#data.takenBack = true;
    return removed;
  }

  /** Removes single items of the application's. A step that this empties stays, since other steps are known by their places. */
  takeBack(items: readonly InputItem[]): void {
    for (const [position, step] of this.#steps.entries()) {
      const kept = step.items.filter((item) => !items.includes(item));
      // The step is replaced, because what is sent of a step is cached for as long as that step lives.
      if (kept.length < step.items.length) this.#steps[position] = { ...step, items: kept };
    }
    if (this.#steps.every((step) => step.items.length === 0)) this.#data.takenBack = true;
  }

  /** Undoes `sendQueued` for the last `count` messages. */
  requeue(count: number): void {
    this.#setQueue([...this.#removeUnanswered(count).filter((step) => step.type === 'input'), ...this.queued]);
  }

  #removeUnanswered(count: number): Step[] {
    const { unansweredFrom, reshapedAt } = this.#data;
    if (unansweredFrom === undefined) return [];
    const from = Math.max(unansweredFrom, this.#steps.length - count);
    this.#data.reshapedAt = reshapedAt && Math.min(reshapedAt, from);
    if (from === unansweredFrom) this.#data.unansweredFrom = undefined;
    return this.#steps.splice(from);
  }

  /** Whether an entry of the transcript has this key, or could come to have it. */
  holdsKey(key: string): boolean {
    const holds = (step: Step): boolean =>
      step.type === 'input' ? userMessages(step).some((each) => each.key === key) : key.startsWith(`${step.key}:`);
    return [...this.#steps, ...this.queued].some((step) => key === step.key || holds(step));
  }

  /** Drops the user's message that has this key, and all after it. Returns that message, if there is one. */
  rewind(key: string): InputItem | undefined {
    const all = [...this.#steps, ...this.queued];
    const messageIn = (step: Step | undefined) =>
      step?.type === 'input' ? userMessages(step).find((message) => message.key === key) : undefined;
    const position = all.findIndex(messageIn);
    const [step, message] = [all[position], messageIn(all[position])];
    if (step?.type !== 'input' || !message) return undefined;
    // What came before the message in its step stays, but not the step's summary, which tells of the message too.
    const { summary: _, ...unsummarised } = step;
    const before = {
      ...unsummarised,
      items: step.items.slice(0, message.index),
      ...(key === step.key && { key: undefined }),
    };
    const rest = message.index > 0 ? [withKey(before)] : [];
    if (position >= this.#steps.length) {
      this.#setQueue([...this.queued.slice(0, position - this.#steps.length), ...rest]);
      return message.item;
    }
    const { reshapedAt, unansweredFrom = position } = this.#data;
    this.#steps.splice(position, Number.POSITIVE_INFINITY, ...rest);
    this.#setQueue([]);
    this.#data.reshapedAt = reshapedAt && Math.min(reshapedAt, position);
    this.#data.unansweredFrom = unansweredFrom < position ? unansweredFrom : undefined;
    this.#data.takenBack = undefined;
    this.#renewClaim();
    return message.item;
  }

  /** Returns a function that undoes a `rewind()`, which changes no step but only which of them are held. */
  rememberSteps(): () => void {
    const { queued, claims, reshapedAt, unansweredFrom, takenBack } = this.#data;
    const steps = [...this.#steps];
    return () => {
      this.#steps.length = 0;
      for (const step of steps) this.#steps.push(step);
      Object.assign(this.#data, { queued, claims, reshapedAt, unansweredFrom, takenBack });
    };
  }

  /** Notes that a server has answered these steps without reading what they say. */
  markWithheld(steps: Iterable<Step>): void {
    for (const step of steps) writable(step).withheld = true;
  }

  /** Has later requests to `target` leave something out of these steps. */
  omit(steps: readonly Step[], target: string, omission: Omission): void {
    for (const step of steps) {
      writable(step).omit = { ...step.omit, [target]: [...new Set([...(step.omit?.[target] ?? []), omission])] };
    }
  }

  /** Replaces what is suspected of making `target` fail. */
  suspect(target: string, omissions: readonly Omission[]): void {
    const { [target]: _, ...others } = this.#data.suspects ?? {};
    const suspects = omissions.length > 0 ? { ...others, [target]: omissions } : others;
    this.#data.suspects = Object.keys(suspects).length > 0 ? suspects : undefined;
  }

  /** Has every later request send less of a step, so that the history fits the model's window. */
  reshape(step: Step, changes: Pick<Step, 'maxResultLength' | 'summary'>): void {
    Object.assign(step, changes);
    this.#data.reshapedAt = this.#steps.length;
  }

  /** Returns a function that undoes all that is done from now on to fit a window. What one server rejects stays out. */
  rememberShape(): () => void {
    const { reshapedAt } = this.#data;
    const shapes = this.#steps.map((step) => ({ ...step }));
    return () => {
      for (const [position, step] of this.#steps.entries()) {
        const { omit, maxResultLength, summary } = shapes[position] ?? {};
        const { [EVERY_TARGET]: _, ...kept } = step.omit ?? {};
        const restored = { ...kept, ...(omit?.[EVERY_TARGET] && { [EVERY_TARGET]: omit[EVERY_TARGET] }) };
        Object.assign(step, {
          omit: Object.keys(restored).length > 0 ? restored : undefined,
          maxResultLength,
          summary,
        });
      }
      this.#data.reshapedAt = reshapedAt && Math.min(reshapedAt, this.#steps.length);
    };
  }

  /** Leaves a call waiting for a decision, or makes one that was refused wait again. */
  pause(record: CallRecord): void {
    delete writable(record).result;
    writable(record).pending = true;
    this.#renewClaim();
  }

  /** Notes that this copy of the thread has won a key. A key can be won once, so the next decision gets another. */
  spendClaim(key: string): void {
    this.#data.claims = this.#data.claims.filter((each) => each !== key);
    this.#renewClaim();
  }

  /** Leaves a call that may run waiting behind an earlier one, or makes one that was cancelled wait again. */
  hold(record: CallRecord, hold: Hold): void {
    delete writable(record).result;
    writable(record).held = hold;
  }

  keepSubAgent(record: CallRecord, subAgent: SubAgent): void {
    writable(record).subAgent = subAgent;
  }

  /** Ends a call's wait. Until it is settled, it counts as running. */
  approve(record: CallRecord): void {
    delete writable(record).pending;
    delete writable(record).held;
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
    delete call.held;
    call.result = result;
    if (waited) this.#renewClaim();
  }

  /** Makes sure that there is a key to win exactly while calls wait. */
  #renewClaim(): void {
    if (!this.openStep?.calls.some(({ pending }) => pending)) this.#data.claims = [];
    else if (this.#data.claims.length === 0) this.#data.claims = [newClaimKey(this.id)];
  }
}

/** Whether `input` says again what `last` does. A message that the application has given a key of its own is a new one. */
export function repeats(last: Step | undefined, input: readonly Step[]): boolean {
  return last?.type === 'input' && isSameJson([{ type: 'input', items: last.items }], input);
}

function withKey<T extends Step>(step: T): T {
  writable<Step>(step).key ??= crypto.randomUUID();
  return step;
}

function writable<T extends Step | CallRecord>(value: T): Writable<T> {
  // This is the one place that may lift the ban on writing.
  return value as Writable<T>;
}
