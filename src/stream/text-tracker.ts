import type { StreamEvent } from '../protocol/events.ts';
import { outputText } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';

/** The text shown so far for one message. */
interface Shown {
  all: string;
  byPart: Map<number, string>;
}

/** Picks the text out of events: each delta, and whatever a done or terminal event holds that no delta did. */
export class TextTracker {
  readonly #messages = new Map<number, Shown>();
  #all = '';

  /** The text that `event` adds, or `''`. */
  next(event: StreamEvent): string {
    switch (event.type) {
      case 'response.output_text.delta':
        return this.#show(event.output_index, event.content_index, event.delta);
      case 'response.output_text.done': {
        const shown = this.#messages.get(event.output_index)?.byPart.get(event.content_index);
        return this.#show(event.output_index, event.content_index, rest(event.text, shown));
      }
      case 'response.output_item.done': {
        const shown = this.#messages.get(event.output_index)?.all;
        return this.#show(event.output_index, -1, rest(outputText([event.item]), shown));
      }
      default:
        return '';
    }
  }

  /** The text of the finished response that no event has shown. */
  finish({ output, output_text: text }: ModelResponse): string {
    if (text.startsWith(this.#all)) return text.slice(this.#all.length);
    // Messages overlapped or deltas were lost, so each message is made up by itself.
    const shown = [...this.#messages].sort(([a], [b]) => a - b).map(([, message]) => message.all);
    const texts = output.map((item) => outputText([item])).filter(Boolean);
    if (texts.length === shown.length) return texts.map((whole, index) => rest(whole, shown[index])).join('');
    const unseen = new Set(texts);
    return shown.every((whole) => unseen.delete(whole)) ? [...unseen].join('') : '';
  }

  #show(outputIndex: number, contentIndex: number, text: string): string {
    if (!text) return '';
    let message = this.#messages.get(outputIndex);
    if (!message) {
      message = { all: '', byPart: new Map() };
      this.#messages.set(outputIndex, message);
    }
    message.all += text;
    message.byPart.set(contentIndex, (message.byPart.get(contentIndex) ?? '') + text);
    this.#all += text;
    return text;
  }
}

/** What `whole` has after `shown`. Text cannot be taken back, so a `whole` that differs adds nothing. */
function rest(whole: string | undefined, shown = ''): string {
  return whole?.startsWith(shown) ? whole.slice(shown.length) : '';
}
