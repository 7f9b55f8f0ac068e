import { isObject, tryParseJson } from '../../core/json.ts';

const OPENING = /^\s*\{\s*"input"\s*:\s*"/;
const MAX_OPENING_LENGTH = 64;
const ESCAPE = /\\(?:u[\da-f]{4}|["\\/bfnrt])/gi;

/**
 * Takes a custom tool's input out of `{"input":"…"}` as it arrives. Models write patches and scripts in there, so a
 * bare line break or quote is read as itself, where a JSON parser would give up.
 */
export class CustomInput {
  #place: 'before' | 'inside' | 'after' = 'before';
  #held = '';

  /** Takes more of the arguments, and gives the input that is new. */
  add(text: string): string {
    const mayOpen = this.#place === 'before' && this.#held.length < MAX_OPENING_LENGTH;
    this.#held += text;
    if (mayOpen && OPENING.test(this.#held)) {
      this.#place = 'inside';
      this.#held = this.#held.replace(OPENING, '');
    }
    if (this.#place !== 'inside') return '';

    const end = readableLength(this.#held);
    if (this.#held[end] === '"') this.#place = 'after';
    const input = unescaped(this.#held.slice(0, end));
    this.#held = this.#held.slice(end);
    return input;
  }

  /** Gives the rest of the input. */
  end(): string {
    // What is held inside the string is an escape that was cut.
    if (this.#place === 'inside') return '';
    if (this.#place === 'after') {
      const quoteWasTheEnd = /^"\s*$/.test(this.#held) || isObject(tryParseJson(`{"input":"${this.#held}`));
      return quoteWasTheEnd ? '' : unescaped(this.#held.replace(/"\s*\}\s*$/, ''));
    }
    // A model that ignores the wrapper has written the input itself.
    const value = tryParseJson(this.#held);
    const input = isObject(value) ? value.input : value;
    return typeof input === 'string' ? input : this.#held;
  }
}

/** How far the inside of a JSON string can be read: to a quote, or to a character that has not all arrived. */
function readableLength(text: string): number {
  let end = 0;
  while (end < text.length && text[end] !== '"') {
    const size = text[end] !== '\\' ? 1 : text[end + 1] === 'u' ? 6 : 2;
    // The Codex CLI's JSON parser, like others, refuses a delta with half of a surrogate pair.
    const awaitsPair = size === 6 && /^d[89ab]/i.test(text.slice(end + 2, end + 4));
    if (end + size + (awaitsPair ? 6 : 0) > text.length) break;
    end += size;
  }
  return end;
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (escaped) => String(tryParseJson(`"${escaped}"`) ?? escaped));
}
