import { CHARACTERS_PER_TOKEN } from '../../client/pace/token-estimate.ts';
import { asObject, sizeOf } from '../../core/json.ts';
import type { ResponsesError } from '../../errors.ts';
import { isResult } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { History } from '../history/history.ts';
import type { Segment } from '../sending/view.ts';
import { isSealed } from '../sending/view.ts';
import type { CompactorScope } from './compactor.ts';
import { Compactor } from './compactor.ts';
import { oversizedInstructions } from './oversized.ts';
import { shorten } from './shorten.ts';
import { sizeOfItems, sizeOfView } from './size.ts';
import { halved } from './summarise.ts';

/** Keeps one step's request inside the model's window. Only what is sent changes, for later steps too. */
export class ContextWindow {
  readonly #scope: CompactorScope;
  readonly #history: History;
  readonly #compactor: Compactor;
  readonly #params: ResponseParams;
  #undo: (() => void) | undefined;

  constructor(scope: CompactorScope) {
    this.#scope = scope;
    this.#history = scope.history;
    this.#compactor = new Compactor(scope);
    this.#params = scope.options.params;
  }

  /** Compacts if the next request would hold more than `atTokens`. Returns whether it did. */
  async keepUnder(atTokens: number): Promise<boolean> {
    const view = this.#compactor.view();
    const tokens = this.#countTokens(view);
    if (tokens <= atTokens) return false;
    const size = sizeOfView(view);
    const allowed = (size * atTokens) / tokens;
    this.#undo ??= this.#history.rememberShape();
    return this.#compactor.compact({ target: allowed / 2, room: size });
  }

  /** Summarises all before the newest message, and more if it takes that to halve the request. */
  compact(): Promise<boolean> {
    const size = sizeOfView(this.#compactor.view());
    return this.#compactor.compact({ target: size / 2, room: 2 * size, thorough: true });
  }

  /** Makes the request smaller after it has overflowed. Returns false if only the newest message and the rules are left. */
  async shrink(overflow: ResponsesError): Promise<boolean> {
    this.#undo ??= this.#history.rememberShape();
    const view = this.#compactor.view();
    const size = sizeOfView(view);
    const target = roomIn(overflow, size) / 2;
    const saving = shorten(this.#history, view, target);
    const goal = { target, room: target * 1.5 };
    const summarised =
      saving < size / 4 &&
      ((await this.#compactor.compact(goal)) || (saving === 0 && (await this.#shrinkSummary(goal))));
    if (!summarised && saving === 0) return false;
    const remedy = summarised
      ? 'older messages were replaced by a summary'
      : 'large tool results were shortened, or old images and files left out';
    this.#scope.warn({
      code: 'history_compacted',
      message: `The history no longer fits the model's context window, so in what the model is sent, ${remedy}. thread.history keeps it all.`,
    });
    return true;
  }

  /** Undoes all that this has changed, when it has turned out to be of no use. */
  undo(): void {
    this.#undo?.();
  }

  /** The earlier instructions that have to go before any request can fit. Call it when shrinking has failed. */
  findOversized(): Promise<InputItem[]> {
    return oversizedInstructions(this.#scope);
  }

  async #shrinkSummary(goal: { target: number; room: number }): Promise<boolean> {
    const { step } = this.#compactor.view().find(({ isSummary }) => isSummary) ?? {};
    if (!step?.summary) return false;
    if (isSealed(step.summary)) return this.#compactor.compact({ ...goal, sealed: false });
    const [text] = step.summary.items;
    const shorter = text && halved(text);
    if (shorter) this.#history.reshape(step, { summary: { ...step.summary, items: [shorter] } });
    return shorter !== undefined;
  }

  /** The server's own count up to the latest response, where it has one that still holds, and an estimate of the rest. */
  #countTokens(view: readonly Segment[]): number {
    const { reshapedAt = 0 } = this.#history.data;
    const index = view.findLastIndex(({ step }) => step.type === 'response');
    const { step, position = -1, items = [] } = view[index] ?? {};
    const usage = step?.type === 'response' && position >= reshapedAt && !isSealed({ items }) ? step.usage : undefined;
    const counted = (usage?.input_tokens ?? 0) + (usage?.output_tokens ?? 0);
    if (!(counted > 0)) {
      const { instructions, tools } = this.#params;
      return (sizeOfView(view) + sizeOf([instructions, tools])) / CHARACTERS_PER_TOKEN;
    }
    return counted + (sizeOfItems(items.filter(isResult)) + sizeOfView(view.slice(index + 1))) / CHARACTERS_PER_TOKEN;
  }
}

/** How much of a request of `size` the window may have room for. Where the server gives no figure, it is all of it. */
function roomIn({ body, partial }: ResponsesError, size: number): number {
  const { n_ctx: window, n_prompt_tokens: needed } = asObject(asObject(body).error ?? body);
  if (typeof window === 'number' && typeof needed === 'number' && window > 0 && needed > window)
    return (size * window) / needed;
  // A server that cuts in silence drops whole messages, so it can have read far less than it has room for.
  const read = partial?.usage?.input_tokens;
  return read ? Math.min(size, Math.max(read * CHARACTERS_PER_TOKEN, size / 4)) : size;
}
