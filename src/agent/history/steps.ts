import type { JsonValue } from '../../cards/types.ts';
import { copyData } from '../../core/json.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { Usage } from '../../protocol/response.ts';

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
  /** Where the newest input begins, until it has had a response. */
  unansweredFrom?: number;
  /** Whether the newest input was rejected and removed, so that there is nothing to carry on from. */
  takenBack?: boolean;
  /** Messages from `steer()` that go with the next request. */
  queued?: InputStep[];
  /** How many steps there were at the last shortening or summary. Servers hold, and counted, the old form of those. */
  reshapedAt?: number;
  /** By target, what was left out of a request that then passed after a 5xx. The server may just have recovered. */
  suspects?: Omissions;
  /** The tokens of every request so far. */
  usage?: Usage;
}

/** A thread as plain JSON. Store it whole, and give it back to `Thread.restore()`. */
export interface SavedThread extends HistoryData {
  /** Tells a saved thread from other JSON. */
  format: 'responses-client/thread';
  /** The version of the format. */
  version: 2;
}

export type Step = InputStep | ResponseStep;

/**
 * Something that a server has rejected, and that requests to it leave out:
 *
 * - `reasoning`: reasoning, ciphertext and the ids of items.
 * - `hosted`: the items of built-in tools.
 * - `media`: images and files, each of which becomes a note.
 * - `names`: tool names and call ids that break the API's rules, which are respelt.
 * - `calls`: calls and results, which become plain messages.
 * - `content`: what a message or a result says, which becomes a note.
 * - `type.field`: one field of one type of item.
 */
export type Omission = 'reasoning' | 'hosted' | 'media' | 'names' | 'calls' | 'content' | `${string}.${string}`;

/** Omissions by the target that they hold for: a base URL and a model. Those under `*` hold for every target. */
export type Omissions = Readonly<Record<string, readonly Omission[]>>;

/** What is sent in the place of a step and of all before it, except for system and developer messages. */
export interface Summary {
  /** A user message with the summary's text, or the output of a server's `/compact`. */
  readonly items: readonly InputItem[];
  /** The place of the message that was the newest at the time, if it is among those steps. It is still sent. */
  readonly keeps?: number;
}

/** How a step is sent. Its items themselves never change. */
interface Sending {
  readonly omit?: Omissions;
  /** Whether a request once passed without this step's content. It is the first suspect at the next rejection. */
  readonly withheld?: boolean;
  /** Longer results lose their middle. */
  readonly maxResultLength?: number;
  readonly summary?: Summary;
}

/** What the application said. */
export interface InputStep extends Sending {
  readonly type: 'input';
  /** Names its first user message in the transcript. `History` gives one to a step that comes without. */
  readonly key?: string;
  /** Whether it came from `steer()`, and so began no turn. */
  readonly steered?: boolean;
  readonly items: readonly InputItem[];
}

/** One response, with the results of its calls. Holding both here is what keeps every call beside its result. */
export interface ResponseStep extends Sending {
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
  /** The base URL of the server that answered. */
  readonly server?: string;
  readonly model?: string;
  readonly usage?: Usage;
  /** Which step of its turn it was, from 0. */
  readonly turnIndex?: number;
  /** Whether the request asked for a summary of the reasoning. Any other summary may be the raw reasoning. */
  readonly summaryRequested?: boolean;
}

/** A call with nothing but its `index` may be running, or may have been when its turn stopped. */
export interface CallRecord {
  /** The call's place in `items`. */
  readonly index: number;
  /** Whether it waits for a decision. */
  readonly pending?: boolean;
  /** Whether its turn stopped before it began. */
  readonly unstarted?: boolean;
  /** Present while it waits behind an earlier command or patch that waits for a decision. */
  readonly held?: Hold;
  /** Present once the call's sub-agent has paused. */
  readonly subAgent?: SubAgent;
  readonly result?: CallResult;
}

/** Whether the user has approved a held call. If not, `needsApproval` is asked again, since the world moves meanwhile. */
export type Hold = 'approved' | 'unasked';

/** The thread of a sub-agent. Once that has finished, only the steps with the calls in `asked` are kept. */
export interface SubAgent {
  readonly history: HistoryData;
  /** The keys of its calls that were put before the user. */
  readonly asked: readonly string[];
}

/** Why a call has an error result though its tool did not fail: the user said no, or the turn ended first. */
export type Closure = 'refused' | 'cancelled';

export interface CallResult {
  /** What the model is sent. */
  readonly item: InputItem;
  readonly isError?: boolean;
  readonly closed?: Closure;
  /** For the card alone. */
  readonly meta?: JsonValue;
}

/** Whether a call waits, for a decision or behind another call. */
export function isWaiting({ pending, held }: CallRecord): boolean {
  return Boolean(pending || held);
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

/** The user's messages in a step, each with its key in the transcript and its place among the step's items. */
export function userMessages({ key = '', items }: InputStep): { key: string; index: number; item: InputItem }[] {
  const messages = [...items.entries()].filter(([, item]) => item.type === 'message' && item.role === 'user');
  return messages.map(([index, item], nth) => ({ key: nth === 0 ? key : itemKey(key, index), index, item }));
}

export const EVERY_TARGET = '*';

/** Where a request goes. One server can have models that take different things, such as pictures. */
export function targetOf(server: string, model: unknown): string {
  return typeof model === 'string' ? `${server} ${model}` : server;
}

export function omissionsFor({ omit }: Step, target: string): readonly Omission[] {
  return omit ? [...(omit[EVERY_TARGET] ?? []), ...(omit[target] ?? [])] : [];
}

const MAX_WALKED_DEPTH = 32;

/** A copy that holds only what a save would. Plain data shares its strings with it, since a picture is megabytes of text. */
export function jsonCopy<T>(value: T): T {
  if (isPlainJson(value, MAX_WALKED_DEPTH)) return copyData(value);
  return JSON.parse(JSON.stringify(value));
}

/** A step or a call record while it is being made, or in the hands of `History`. */
export type Writable<T> = { -readonly [K in keyof T]: T[K] extends readonly (infer Item)[] ? Item[] : T[K] };

/** Whether JSON would give a value back as it is. */
function isPlainJson(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null) return true;
  if (depth === 0 || 'toJSON' in value) return false;
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return false;
  if (Object.getOwnPropertySymbols(value).length > 0) return false;
  // Spreading an array turns its holes into `undefined`.
  return (Array.isArray(value) ? [...value] : Object.values(value)).every((member) => isPlainJson(member, depth - 1));
}
