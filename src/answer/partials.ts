import { tryParseJson } from '../core/json.ts';
import type { StreamEvent } from '../protocol/events.ts';
import type { OutputItem } from '../protocol/items.ts';
import { outputText } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { PartialReader } from '../schema/partial/partial-reader.ts';
import type { PreparedSchema } from '../schema/prepare.ts';
import type { AnswerMode, DeepPartial } from '../schema/types.ts';
import { finalText } from './read.ts';
import { isAnswerCall } from './tool-mode.ts';

/** Picks the partial values of the answer out of one response's events. */
export class AnswerPartials<Input> {
  readonly #schema: PreparedSchema<unknown, Input>;
  readonly #mode: AnswerMode;
  /** Whether each item announced so far could be the answer, by its index. */
  readonly #eligible = new Map<number, boolean>();
  #index = -1;
  #text = '';
  #reader: PartialReader<DeepPartial<Input>>;

  constructor(schema: PreparedSchema<unknown, Input>, mode: AnswerMode) {
    this.#schema = schema;
    this.#mode = mode;
    this.#reader = schema.partialReader();
  }

  /** The new partial that `event` brings, if any. */
  next(event: StreamEvent): DeepPartial<Input> | undefined {
    switch (event.type) {
      case 'response.output_text.delta':
        return this.#mode === 'text' && this.#follows(event.output_index) ? this.#push(event.delta) : undefined;
      case 'response.function_call_arguments.delta':
        return this.#mode === 'tool' && this.#follows(event.output_index) ? this.#push(event.delta) : undefined;
      case 'response.output_item.added':
        this.#eligible.set(event.output_index, this.#textOf(event.item) !== undefined);
        return undefined;
      case 'response.output_item.done': {
        const text = this.#textOf(event.item);
        this.#eligible.set(event.output_index, text !== undefined);
        return text && this.#follows(event.output_index) ? this.#catchUp(text) : undefined;
      }
      default:
        return undefined;
    }
  }

  /** One last partial, if the finished response says more than its events did, or something else. */
  finish(response: ModelResponse): DeepPartial<Input> | undefined {
    if (this.#mode === 'text') return this.#catchUp(finalText(response));
    const texts = response.output.filter(isAnswerCall).map((call) => call.arguments ?? '');
    const isValid = (text: string): boolean => !this.#schema.decodeSync(tryParseJson(text))?.issues;
    return this.#catchUp((texts.length > 1 ? texts.find(isValid) : texts[0]) ?? this.#text);
  }

  #textOf(item: OutputItem): string | undefined {
    if (this.#mode === 'tool') return isAnswerCall(item) ? (item.arguments ?? '') : undefined;
    return item.type === 'message' && item.phase !== 'commentary' ? outputText([item]) : undefined;
  }

  /** Whether the item at `index` is the one to read: the latest message, or the first call. */
  #follows(index: number): boolean {
    if (index === this.#index) return true;
    const isNext = this.#mode === 'text' ? index > this.#index : this.#index < 0;
    // Text can come with no item announced. A call cannot, or its name would be unknown.
    if (!isNext || !(this.#eligible.get(index) ?? this.#mode === 'text')) return false;
    this.#index = index;
    this.#restart();
    return true;
  }

  #restart(): void {
    this.#text = '';
    this.#reader = this.#schema.partialReader();
  }

  #push(delta: string): DeepPartial<Input> | undefined {
    this.#text += delta;
    return this.#reader.push(delta);
  }

  #catchUp(whole: string): DeepPartial<Input> | undefined {
    if (!whole.startsWith(this.#text)) this.#restart();
    const pushed = this.#push(whole.slice(this.#text.length));
    const last = this.#reader.end();
    return last === undefined ? pushed : last;
  }
}
