import { hostedCard } from '../../cards/hosted.ts';
import type { NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, callIdOf, isCall, isNamedCall, isResult, pairKey, ranOnServer } from '../../protocol/calls.ts';
import type { StreamEvent } from '../../protocol/events.ts';
import type { OutputItem } from '../../protocol/items.ts';
import { isBlankMessage } from '../../protocol/output.ts';
import { createPartialReader, type PartialReader } from '../../schema/partial/partial-reader.ts';
import { GrowingText, isArgumentsDelta } from '../../stream/growing-text.ts';
import type { ThreadCard, ToolArgumentsEvent, ToolEvent } from '../events.ts';
import { itemKey, type ResponseStep } from '../history/steps.ts';
import { hasFailedOnServer, serverCards, threadCard } from '../tools/cards.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** What is known of one item of the response. */
interface Watched {
  /** Its place in the finished output. `output_index` can have gaps. */
  index: number;
  item?: OutputItem;
  done?: boolean;
  text: GrowingText;
  reader?: PartialReader;
}

const NONE: readonly ToolEvent[] = [];

/** Follows one response's events, and tells of its tools while it is still being written. */
export class ToolWatcher {
  readonly #stepKey: string;
  readonly #toolbox: Toolbox;
  readonly #items = new Map<number, Watched>();
  readonly #serverCalls = new Map<string, Watched>();
  /** The JSON of each card as it was last shown, by key. */
  readonly #shown = new Map<string, string>();

  constructor(stepKey: string, toolbox: Toolbox) {
    this.#stepKey = stepKey;
    this.#toolbox = toolbox;
  }

  /** The places of the items that the server has closed. */
  get finished(): Set<number> {
    return new Set([...this.#items.values()].filter(({ done }) => done).map(({ index }) => index));
  }

  /**
   * The finished output, with each call in the place that its key was made from. LiteLLM lists a blank message before
   * a call, having streamed it afterwards or not at all, so that message is left out.
   */
  inKeyOrder(output: OutputItem[]): OutputItem[] {
    const first = [...this.#items.values()].find(({ item }) => item && isNamedCall(item));
    const position = output.findIndex(isNamedCall);
    let surplus = first ? position - first.index : 0;
    return output.filter((item, index) => index >= position || !isBlankMessage(item) || surplus-- <= 0);
  }

  /** The tool events that follow from `event`. */
  next(event: StreamEvent): readonly ToolEvent[] {
    if (!('output_index' in event) || typeof event.output_index !== 'number') return NONE;
    let watched = this.#items.get(event.output_index);
    if (!watched) {
      watched = { index: this.#items.size, text: new GrowingText() };
      this.#items.set(event.output_index, watched);
    }
    if (isArgumentsDelta(event)) return this.#read(watched, watched.text.append(event.delta, event));
    if (event.type !== 'response.output_item.added' && event.type !== 'response.output_item.done') return NONE;
    watched.item = event.item;
    watched.done = event.type === 'response.output_item.done';
    if (!isNamedCall(event.item)) return this.#hosted(watched, event.item);
    if (!watched.done) return NONE;
    const { added, restarted } = watched.text.finish(argumentsOf(event.item), event);
    if (restarted) watched.reader = undefined;
    return this.#read(watched, added);
  }

  /** Events for whatever the recorded response holds that its stream did not show. */
  settle(step: ResponseStep): ToolEvent[] {
    return [...serverCards(step).values()].flatMap((card) => this.#show(card));
  }

  #read(watched: Watched, delta: string): readonly ToolArgumentsEvent[] {
    const { item } = watched;
    if (!item || !isNamedCall(item)) return [];
    const partial =
      item.type === 'function_call' ? this.#parse(watched, item, delta) : delta ? watched.text.text : undefined;
    if (partial === undefined) return [];
    const key = itemKey(this.#stepKey, watched.index);
    return [{ type: 'tool.arguments', key, call_id: callIdOf(item), ...this.#toolbox.nameFor(item), partial }];
  }

  #parse(watched: Watched, call: NamedCall, delta: string): unknown {
    watched.reader ??= this.#toolbox.handlerFor(call).partialReader?.() ?? createPartialReader();
    try {
      const pushed = watched.reader.push(delta);
      return (watched.done ? watched.reader.end() : undefined) ?? pushed;
    } catch {
      // Arguments that nest too deeply get their error result when the call is checked.
      watched.item = undefined;
      return undefined;
    }
  }

  #hosted(watched: Watched, item: OutputItem): readonly ToolEvent[] {
    if (isCall(item)) {
      if (!ranOnServer(item)) return NONE;
      this.#serverCalls.set(pairKey(item), watched);
    }
    if (isResult(item) && !watched.done) return NONE;
    const subject = isResult(item) ? this.#serverCalls.get(pairKey(item)) : watched;
    if (!subject?.item) return NONE;
    const card = hostedCard(subject.item, subject === watched ? undefined : item);
    if (!card) return NONE;
    const key = itemKey(this.#stepKey, subject.index);
    return this.#show(threadCard(key, subject.item, watched.done ? card : { call: card.call }));
  }

  #show(shown: ThreadCard): ToolEvent[] {
    const { key, item, card } = shown;
    const before = this.#shown.get(key);
    const json = JSON.stringify(card);
    if (json === before) return [];
    this.#shown.set(key, json);
    const call: ToolEvent = { type: 'tool.call', ...shown, card: { call: card.call } };
    if (!card.result) return [call];
    const result: ToolEvent = { type: 'tool.result', ...shown, isError: hasFailedOnServer(item) };
    return before === undefined ? [call, result] : [result];
  }
}
