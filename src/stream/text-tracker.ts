import { asIndex } from '../core/json.ts';
import type { StreamEvent } from '../protocol/events.ts';
import { outputText } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { cameBefore, GrowingText, isTextDelta } from './growing-text.ts';

interface Message {
  /** What the reader has been given, which cannot be taken back. */
  shown: string;
  /** The number of the event that brought the whole message. */
  closedAt: number | undefined;
  parts: Map<number, GrowingText>;
}

/** Picks the text out of events: each delta, and whatever a done or terminal event holds that no delta did. */
export class TextTracker {
  readonly #messages = new Map<number, Message>();
  /** The message that the reader's text ends in. */
  #last: Message | undefined;

  /** The text that `event` adds, or `''`. */
  next(event: StreamEvent): string {
    if (isTextDelta(event)) {
      const message = this.#message(event.output_index);
      if (cameBefore(event, message.closedAt)) return '';
      return this.#show(message, partOf(message, event.content_index).append(event.delta, event));
    }
    if (event.type === 'response.output_text.done') {
      const message = this.#message(event.output_index);
      if (!event.text || cameBefore(event, message.closedAt)) return '';
      const part = partOf(message, event.content_index);
      // A done event can trail its item, which has then shown this text already.
      const isEcho = message.closedAt !== undefined && message.shown.includes(event.text);
      const { added, restarted } = part.finish(event.text, event);
      return restarted || isEcho ? '' : this.#catchUp(message, added);
    }
    if (event.type !== 'response.output_item.done' || event.item.type !== 'message') return '';
    const message = this.#message(event.output_index);
    const whole = outputText([event.item]);
    if (whole) message.closedAt = asIndex(event.sequence_number) ?? -1;
    return this.#catchUp(message, restOf(whole, message.shown) ?? '');
  }

  /** The text of the finished response that no event has shown, or `undefined` if nothing added would make it right. */
  finish({ output, output_text: text }: ModelResponse): string | undefined {
    const messages = [...this.#messages].sort(([a], [b]) => a - b).map(([, message]) => message);
    const spoken = messages.filter(({ shown }) => shown !== '');
    const rest = restOf(
      text,
      spoken.reduce((all, { shown }) => all + shown, ''),
    );
    if (rest === '' || (rest !== undefined && spoken.at(-1) === this.#last)) return rest;

    // Messages overlapped or changed places, so each one is matched with what was shown of it.
    const shown = spoken.map((message) => message.shown);
    const texts = output.map((item) => outputText([item]));
    const [begun, unshown] = [without(shown, texts), without(texts, shown)];
    const [start] = begun;
    if (start === undefined) return unshown.join('');
    // Only the message that the reader's text ends in can still be finished.
    if (begun.length > 1 || start !== this.#last?.shown) return undefined;
    const position = unshown.findIndex((whole) => restOf(whole, start) !== undefined);
    const [whole] = position < 0 ? [] : unshown.splice(position, 1);
    return whole === undefined ? undefined : restOf(whole, start) + unshown.join('');
  }

  #message(index: number): Message {
    let message = this.#messages.get(index);
    if (!message) {
      message = { shown: '', closedAt: undefined, parts: new Map() };
      this.#messages.set(index, message);
    }
    return message;
  }

  /** The lost end of a message would read as the end of another one, if that has been shown since. */
  #catchUp(message: Message, rest: string): string {
    return message.shown === '' || message === this.#last ? this.#show(message, rest) : '';
  }

  #show(message: Message, text: string): string {
    if (text === '') return text;
    message.shown += text;
    this.#last = message;
    return text;
  }
}

/** What follows `shown` in `whole`, if `whole` begins so. Servers trim a finished text, which changes no word of it. */
function restOf(whole: string, shown: string): string | undefined {
  if (whole.startsWith(shown)) return whole.slice(shown.length);
  if (whole.trim() === shown.trim()) return '';
  const [text, start] = [whole.trimStart(), shown.trimStart()];
  return text.startsWith(start) ? text.slice(start.length) : undefined;
}

function partOf({ parts }: Message, index: number): GrowingText {
  let part = parts.get(index);
  if (!part) {
    part = new GrowingText();
    parts.set(index, part);
  }
  return part;
}

/** The texts that are not blank and have no equal among `others`. Each of the others stands for one text. */
function without(texts: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const text of others.map((each) => each.trim())) counts.set(text, (counts.get(text) ?? 0) + 1);
  return texts.filter((each) => {
    const text = each.trim();
    const count = counts.get(text) ?? 0;
    counts.set(text, count - 1);
    return text !== '' && count <= 0;
  });
}
