import { asObjects, type JsonObject, sizeOf } from '../../../core/json.ts';
import type { ResponseParams } from '../../../protocol/request.ts';
import { extend, factsOf, join, lastingFactsOf } from './item-facts.ts';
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
  leastKept(): number;
  /** Whether the input is nothing but text that is all in the request. */
  isPlain: boolean;
  /** Takes note that the server counted `tokens` and is not thought to have cut anything. */
  accept(tokens: number): void;
}

/** How a request was answered. */
interface Situation {
  /** The model that answered. */
  model: unknown;
  /** Whether no gateway can have chosen another host for that model. */
  isOneServer: boolean;
  /** A thread's items never change, so each is looked at once. */
  fromThread: boolean;
}

const MAX_MARKS = 256;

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

  measure(params: ResponseParams, { model, isOneServer, fromThread }: Situation): Measure {
    const items = readItems(params);
    const facts = items.map((item, index) => (fromThread ? lastingFactsOf : factsOf)(item, items[index + 1]));
    const leastFrom = (start: number): number =>
      items
        .slice(start)
        .flatMap((item, offset, rest) => certainTexts(item, rest[offset + 1]))
        .reduce((sum, text) => sum + leastTokens(text), 0);
    const endsWithUser = items.at(-1)?.role === 'user';

    const fields = { ...params, input: undefined };
    let fingerprint = extend(0, JSON.stringify({ ...fields, model, metadata: undefined }));
    let earlier: Mark | undefined;
    let start = 0;
    for (const [index, item] of facts.entries()) {
      const mark = this.#marks.get(fingerprint);
      if (mark) [earlier, start] = [mark, index];
      fingerprint = join(fingerprint, item.fingerprint);
    }

    const added = leastFrom(start);
    const instructions = leastTokens(params.instructions);
    const toolsSize = params.tools?.length ? JSON.stringify(params.tools).length : 0;
    // Some templates, such as Llama 3.1's, show the tools only when the user spoke last.
    const mayLoseTools = !isOneServer || earlier?.endsWithUser !== endsWithUser;
    const text = (earlier?.text ?? instructions) + added;
    const counted = (earlier?.counted ?? 0) - (mayLoseTools ? toolsSize : 0) + added;
    const isPlain = hasPlainFields(params) && facts.every((item) => item.isPlain);
    return {
      least: Math.max(text, counted),
      leastKept: () => instructions + leastFrom(-1),
      isPlain,
      accept: (tokens) => {
        // A token is at least a byte, so a larger count is a stub's, or takes in a prompt that we cannot see.
        const isCredible = isPlain && tokens <= 3 * facts.reduce((sum, { size }) => sum + size, sizeOf(fields));
        const from = isOneServer ? items.findLastIndex(({ role }) => role === 'user') + 1 : 0;
        const passing = facts.slice(from).reduce((sum, { size, mayPass }) => (mayPass ? sum + size : sum), 0);
        const lasting = (tokens - passing) * (isOneServer ? 1 : UNKNOWN_SERVER_MARGIN);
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

/** Stored items, and what hosted tools fetch, can cost any number of tokens, and another next time. */
function hasPlainFields(params: ResponseParams): boolean {
  if (params.previous_response_id || params.conversation || params.prompt) return false;
  return asObjects(params.tools).every(({ type }) => type === 'function');
}
