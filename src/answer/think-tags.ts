// A server that has no parser for a model's reasoning leaves it at the start of the text, in <think> tags.

const OPENING = '<think>';
const CLOSING = '</think>';

/** What a piece of text adds to the reasoning and to the answer. */
export interface ThoughtAndAnswer {
  reasoning: string;
  answer: string;
}

/** Takes a leading `<think>` block off a text as it arrives. Either tag may be split over several pieces. */
export class ThinkTags {
  #place: 'start' | 'after-opening' | 'reasoning' | 'after-closing' | 'answer' = 'start';
  /** White space at the start, which belongs to the answer only if no tag follows. */
  #padding = '';
  /** What may be the first part of a tag. */
  #held = '';

  /** Whether a block was found. */
  found = false;

  /** Whether a block has begun and not ended. */
  get isOpen(): boolean {
    return this.#place === 'after-opening' || this.#place === 'reasoning';
  }

  add(piece: string): ThoughtAndAnswer {
    let text = this.#held + piece;
    let reasoning = '';
    this.#held = '';
    if (this.#place === 'start') text = this.#readStart(text);
    if (this.#place === 'after-opening') text = this.#skipSpace(text, 'reasoning');
    if (this.#place === 'reasoning') {
      const closing = text.indexOf(CLOSING);
      const end = closing < 0 ? possibleClosing(text) : closing;
      reasoning = text.slice(0, end);
      if (closing < 0) this.#held = text.slice(end);
      else this.#place = 'after-closing';
      text = closing < 0 ? '' : text.slice(end + CLOSING.length);
    }
    if (this.#place === 'after-closing') text = this.#skipSpace(text, 'answer');
    return { reasoning, answer: text };
  }

  /** Gives what was held back, once it is known that no more of a tag will come. */
  flush(): ThoughtAndAnswer {
    const held = this.#padding + this.#held;
    this.#padding = '';
    this.#held = '';
    if (this.#place !== 'start') return { reasoning: held, answer: '' };
    if (held) this.#place = 'answer';
    return { reasoning: '', answer: held };
  }

  #readStart(text: string): string {
    const start = text.trimStart();
    if (start.length < OPENING.length && OPENING.startsWith(start)) {
      this.#padding += text.slice(0, text.length - start.length);
      this.#held = start;
      return '';
    }
    this.found = start.startsWith(OPENING);
    this.#place = this.found ? 'after-opening' : 'answer';
    const rest = this.found ? start.slice(OPENING.length) : this.#padding + text;
    this.#padding = '';
    return rest;
  }

  #skipSpace(text: string, next: 'reasoning' | 'answer'): string {
    const rest = text.trimStart();
    if (rest) this.#place = next;
    return rest;
  }
}

/** A whole text without its leading `<think>` block. */
export function withoutThinking(text: string): string {
  const tags = new ThinkTags();
  return tags.add(text).answer + tags.flush().answer;
}

/** Where the end of `text` begins to look like the closing tag, or its length if it does not. */
function possibleClosing(text: string): number {
  const at = text.lastIndexOf('<');
  return at >= 0 && CLOSING.startsWith(text.slice(at)) ? at : text.length;
}
