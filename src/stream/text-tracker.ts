import type { StreamEvent } from '../protocol/events.ts';
import { outputText } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { GrowingText, isTextDelta } from './growing-text.ts';

interface Message {
  /** What the reader has been given. It cannot be taken back, so it stays as it is when `whole` starts afresh. */
  shown: string;
  whole: GrowingText;
  parts: Map<number, GrowingText>;
}

/** Picks the text out of events: each delta, and whatever a done or terminal event holds that no delta did. */
export class TextTracker {
  readonly #messages = new Map<number, Message>();
  #shown = '';

  /** The text that `event` adds, or `''`. */
  next(event: StreamEvent): string {
    if (isTextDelta(event)) {
      const message = this.#message(event.output_index);
      const added = partOf(message, event.content_index).append(event.delta, event);
      return this.#show(message, message.whole.append(added, event));
    }
    if (event.type === 'response.output_text.done') {
      const message = this.#message(event.output_index);
      const { added, restarted } = partOf(message, event.content_index).finish(event.text, event);
      return restarted ? '' : this.#show(message, message.whole.append(added, event));
    }
    if (event.type !== 'response.output_item.done' || event.item.type !== 'message') return '';
    const message = this.#message(event.output_index);
    const { added, restarted } = message.whole.finish(outputText([event.item]), event);
    return restarted ? '' : this.#show(message, added);
  }

  /** The text of the finished response that no event has shown. */
  finish({ output, output_text: text }: ModelResponse): string {
    if (text.startsWith(this.#shown)) return text.slice(this.#shown.length);
    // Messages overlapped, changed places or lost deltas, so each one is matched with what was shown of it.
    const shown = [...this.#messages].sort(([a], [b]) => a - b).map(([, message]) => message.shown);
    const texts = output.map((item) => outputText([item]));
    const [begun, unfinished] = [without(shown, texts), without(texts, shown)];
    if (!begun.every((start, index) => unfinished[index]?.startsWith(start))) return '';
    return unfinished.map((whole, index) => whole.slice(begun[index]?.length)).join('');
  }

  #message(index: number): Message {
    let message = this.#messages.get(index);
    if (!message) {
      message = { shown: '', whole: new GrowingText(), parts: new Map() };
      this.#messages.set(index, message);
    }
    return message;
  }

  #show(message: Message, text: string): string {
    message.shown += text;
    this.#shown += text;
    return text;
  }
}

function partOf({ parts }: Message, index: number): GrowingText {
  let part = parts.get(index);
  if (!part) {
    part = new GrowingText();
    parts.set(index, part);
  }
  return part;
}

/** The texts that are not empty and have no equal among `others`. Each of the others stands for one text. */
function without(texts: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const text of others) counts.set(text, (counts.get(text) ?? 0) + 1);
  return texts.filter((text) => {
    const count = counts.get(text) ?? 0;
    counts.set(text, count - 1);
    return text !== '' && count <= 0;
  });
}
