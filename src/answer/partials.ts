import type { StreamEvent } from '../protocol/events.ts';
import type { OutputItem } from '../protocol/items.ts';
import { outputText } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { PartialReader } from '../schema/partial/partial-reader.ts';
import type { PreparedSchema } from '../schema/prepare.ts';
import type { AnswerMode, DeepPartial } from '../schema/types.ts';
import { GrowingText, isArgumentsDelta, isTextDelta } from '../stream/growing-text.ts';
import { skippingFence } from './fence.ts';
import { finalText } from './read.ts';
import { decodeArgumentsSync, isAnswerCall } from './tool-mode.ts';

/** Picks the partial values of the answer out of one response's events. */
export class AnswerPartials<Input> {
  readonly #schema: PreparedSchema<unknown, Input>;
  readonly #mode: AnswerMode;
  /** Whether each item announced so far could be the answer, by its index. */
  readonly #eligible = new Map<number, boolean>();
  #index = -1;
  #text = new GrowingText();
  #reader: PartialReader<DeepPartial<Input>>;

  constructor(schema: PreparedSchema<unknown, Input>, mode: AnswerMode) {
    this.#schema = schema;
    this.#mode = mode;
    this.#reader = this.#newReader();
  }

  /** The new partial that `event` brings, if any. */
  next(event: StreamEvent): DeepPartial<Input> | undefined {
    if (isTextDelta(event) || isArgumentsDelta(event)) {
      const isAnswer = isTextDelta(event) === (this.#mode === 'text') && this.#follows(event.output_index);
      return isAnswer ? this.#reader.push(this.#text.append(event.delta, event)) : undefined;
    }
    switch (event.type) {
      case 'response.output_item.added':
        this.#eligible.set(event.output_index, this.#answerIn(event.item) !== undefined);
        return undefined;
      case 'response.output_item.done': {
        const text = this.#answerIn(event.item);
        this.#eligible.set(event.output_index, text !== undefined);
        return text && this.#follows(event.output_index) ? this.#catchUp(text, event) : undefined;
      }
      default:
        return undefined;
    }
  }

  /** One last partial, if the finished response says more than its events did, or something else. */
  finish(response: ModelResponse): DeepPartial<Input> | undefined {
    if (this.#mode === 'text') return this.#catchUp(finalText(response));
    const texts = response.output.filter(isAnswerCall).map((call) => call.arguments ?? '');
    const isValid = (text: string): boolean => !decodeArgumentsSync(text, this.#schema)?.issues;
    return this.#catchUp(texts.length > 1 ? texts.find(isValid) : texts[0]);
  }

  #newReader(): PartialReader<DeepPartial<Input>> {
    const reader = this.#schema.partialReader();
    return this.#mode === 'text' ? skippingFence(reader) : reader;
  }

  #answerIn(item: OutputItem): string | undefined {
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
    this.#text = new GrowingText();
    this.#reader = this.#newReader();
    return true;
  }

  #catchUp(whole: string | undefined, event?: StreamEvent): DeepPartial<Input> | undefined {
    const { added, restarted } = this.#text.finish(whole, event);
    if (restarted) this.#reader = this.#newReader();
    const pushed = this.#reader.push(added);
    const last = this.#reader.end();
    return last === undefined ? pushed : last;
  }
}
