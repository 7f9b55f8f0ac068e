import type { JsonValue } from '../../cards/types.ts';
import type { InputItem } from '../../protocol/items.ts';

// These types are the saved format, which docs/saved-threads.md describes. A change that an earlier release would
// misread needs a new version. They are read-only because only `History` may change a step that it holds.

/** All that a thread knows of its history. */
export interface HistoryData {
  /** The thread's `id`. */
  id: string;
  /** What was said and done, oldest first. */
  steps: Step[];
  /** The keys that the next decision has to win. There are some only while calls wait. */
  claims: string[];
  /** Where the input begins that was sent but has had no response. */
  unansweredFrom?: number;
}

/** A thread as plain JSON. Store it whole, and give it back to `Thread.restore()`. */
export interface SavedThread extends HistoryData {
  /** Tells a saved thread from other JSON. */
  format: 'responses-client/thread';
  /** The version of the format. */
  version: 2;
}

export type Step = InputStep | ResponseStep;

/** What the application said. */
export interface InputStep {
  readonly type: 'input';
  readonly items: readonly InputItem[];
}

/** What a server has refused to take back: sealed state and ids, built-in tools' items, or images and files in results. */
export type Omission = 'reasoning' | 'hosted' | 'media';

/** Omissions by the server that they hold for. Those under `*` hold for every server. */
export type Omissions = Readonly<Record<string, readonly Omission[]>>;

/** One response, with the results of its calls. Holding both here is what keeps every call beside its result. */
export interface ResponseStep {
  readonly type: 'response';
  /** Our own name for the response. Servers repeat their ids, or send none. */
  readonly key: string;
  readonly status: 'completed' | 'incomplete' | 'interrupted' | 'imported';
  readonly items: readonly InputItem[];
  /** The items that the application has to answer, in order. */
  readonly calls: readonly CallRecord[];
  /** The server's id, if a request can be chained to it. */
  readonly responseId?: string;
  /** Whether the server can look the items up by their ids. */
  readonly stored?: boolean;
  readonly omit?: Omissions;
}

/** A call with nothing but its `index` may be running, or may have been when its turn stopped. */
export interface CallRecord {
  /** The call's place in `items`. */
  readonly index: number;
  /** Whether it waits for a decision. */
  readonly pending?: boolean;
  /** Whether its turn stopped before it began. */
  readonly unstarted?: boolean;
  readonly result?: CallResult;
}

export interface CallResult {
  /** What the model is sent. */
  readonly item: InputItem;
  readonly isError?: boolean;
  /** For the card alone. */
  readonly meta?: JsonValue;
}

export function waitingRecords(step: ResponseStep | undefined): CallRecord[] {
  return step?.calls.filter(({ pending }) => pending) ?? [];
}

/** A step's items, then the results of its calls in the order of the calls. */
export function itemsWithResults(step: Step): readonly InputItem[] {
  return step.type === 'input' ? step.items : step.items.concat(resultsOf(step));
}

export function resultsOf(step: ResponseStep): InputItem[] {
  return step.calls.flatMap(({ result }) => (result ? [result.item] : []));
}

/** Names one item of a thread, in every process that restores it. */
export function itemKey(stepKey: string, index: number): string {
  return `${stepKey}:${index}`;
}

/** A copy that holds only what a save would. */
export function jsonCopy<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

/** A step or a call record while it is being made, or in the hands of `History`. */
export type Writable<T> = { -readonly [K in keyof T]: T[K] extends readonly (infer Item)[] ? Item[] : T[K] };
