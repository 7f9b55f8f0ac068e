import { asObjects, type JsonObject, sizeOf } from '../../../core/json.ts';
import type { ResponseParams } from '../../../protocol/request.ts';
import { certainTexts, leastTokens } from './least-tokens.ts';

/** What is known of an input that was read whole. It holds for every longer input that begins with the same items. */
interface Mark {
  /** The least tokens of its text. */
  text: number;
  /** The least tokens that the server counts for it, where its own count says more than the text does. */
  counted: number;
  endsWithUser: boolean;
}

/** One request, measured. */
export interface Measure {
  /** The server has read fewer tokens than this only if it left something out. */
  least: number;
  /** The same for the instructions and the last item, which even a server that cuts keeps. */
  leastKept: number;
  /** Whether the input is nothing but text that is all in the request. */
  isPlain: boolean;
  /** Takes note that the server counted `tokens` and is not thought to have cut anything. */
  accept(tokens: number): void;
}

const MAX_MARKS = 256;
const SAMPLES_PER_TEXT = 64;

/** Behind a gateway, one model can be served by hosts whose templates differ. */
const UNKNOWN_SERVER_MARGIN = 0.9;

/**
 * Works out how many tokens a server must have read. The text alone gives a loose bound. A history that goes on from an
 * earlier request gives a tight one: the server's own count for that request, plus the text that is new. Only numbers
 * are kept, and each text is scanned once.
 */
export class InputMeter {
  /** By the fingerprint of a whole input and its settings, oldest first. */
  readonly #marks = new Map<number, Mark>();

  /** `model` is the one that answered. `isOneServer` says that no gateway can have chosen another host for it. */
  measure(params: ResponseParams, model: unknown, isOneServer: boolean): Measure {
    const items = readItems(params);
    const texts = items.map((item, index) => certainTexts(item, items[index + 1]));
    const leastOf = (lists: string[][]): number => lists.flat().reduce((sum, text) => sum + leastTokens(text), 0);
    const endsWithUser = items.at(-1)?.role === 'user';

    let fingerprint = extend(0, JSON.stringify({ ...params, model, input: undefined, metadata: undefined }));
    let earlier: Mark | undefined;
    let start = 0;
    for (const [index, item] of items.entries()) {
      const mark = this.#marks.get(fingerprint);
      if (mark) [earlier, start] = [mark, index];
      fingerprint = (texts[index] ?? []).reduce(
        extend,
        extend(fingerprint, `${item.role ?? item.type} ${sizeOf(item)}`),
      );
    }

    const added = leastOf(texts.slice(start));
    const instructions = leastTokens(params.instructions);
    const toolsSize = params.tools?.length ? JSON.stringify(params.tools).length : 0;
    // Some templates, such as Llama 3.1's, show the tools only when the user spoke last.
    const mayLoseTools = !isOneServer || earlier?.endsWithUser !== endsWithUser;
    const text = (earlier?.text ?? instructions) + added;
    const counted = (earlier?.counted ?? 0) - (mayLoseTools ? toolsSize : 0) + added;
    const isPlain = isPlainText(params, items);
    return {
      least: Math.max(text, counted),
      leastKept: instructions + leastOf(texts.slice(-1)),
      isPlain,
      accept: (tokens) => {
        // A token is at least a byte, so a larger count is a stub's, or takes in a prompt that we cannot see.
        const isCredible = isPlain && tokens <= 3 * sizeOf(params);
        const lasting = (tokens - passingSize(items, isOneServer)) * (isOneServer ? 1 : UNKNOWN_SERVER_MARGIN);
        this.#remember(fingerprint, { text, counted: Math.max(counted, isCredible ? lasting : 0), endsWithUser });
      },
    };
  }

  #remember(fingerprint: number, mark: Mark): void {
    this.#marks.set(fingerprint, mark);
    for (const oldest of this.#marks.keys()) {
      if (this.#marks.size <= MAX_MARKS) break;
      this.#marks.delete(oldest);
    }
  }
}

/** The items that the model must read. A server is free to skip what comes before a compaction. */
function readItems({ input }: ResponseParams): JsonObject[] {
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : asObjects(input);
  const compaction = items.findLastIndex(({ type }) => type === 'compaction' || type === 'compaction_trigger');
  return items.slice(Math.max(compaction, 0));
}

/** Pictures, files, stored items and what hosted tools fetch can cost any number of tokens, and another next time. */
function isPlainText(params: ResponseParams, items: JsonObject[]): boolean {
  if (params.previous_response_id || params.conversation || params.prompt) return false;
  if (asObjects(params.tools).some(({ type }) => type !== 'function')) return false;
  return items.every((item) => {
    if (item.type === 'reasoning') return Boolean(item.encrypted_content) || asObjects(item.content).length > 0;
    const isKnown = 'role' in item || item.type === 'function_call' || item.type === 'function_call_output';
    return isKnown && asObjects(item.content ?? item.output).every(({ text }) => typeof text === 'string');
  });
}

/**
 * At least the tokens of what a later request may no longer count: reasoning, and what the model said on the way to a
 * call. Templates drop these when the user speaks again, and hosted services by rules of their own.
 */
function passingSize(items: JsonObject[], isOneServer: boolean): number {
  const from = isOneServer ? items.findLastIndex(({ role }) => role === 'user') + 1 : 0;
  const mayPass = (item: JsonObject, index: number): boolean =>
    item.type === 'reasoning' || (item.role === 'assistant' && certainTexts(item, items[index + 1]).length === 0);
  return items.reduce((size, item, index) => (index >= from && mayPass(item, index) ? size + sizeOf(item) : size), 0);
}

/** Adds a text to a fingerprint of 53 bits: a hash of some of its characters, under the sum of the lengths so far. */
function extend(fingerprint: number, text: string): number {
  const step = Math.ceil(text.length / SAMPLES_PER_TEXT);
  let hash = fingerprint ^ text.length;
  for (let at = 0; at < text.length; at += step) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  const length = (Math.floor(fingerprint / 2 ** 32) + text.length) % 2 ** 21;
  return length * 2 ** 32 + (hash >>> 0);
}
