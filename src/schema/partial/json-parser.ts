// No library gives what partial values need. jsonriver and @streamparser/json are incremental, but go on changing the
// objects that they have handed out; partial-json and its kin parse the whole text again for every delta.
import type { JsonObject } from '../../core/json.ts';
import { isLongNumber } from '../../core/long-numbers.ts';
import { depthError, MAX_JSON_DEPTH, setKey } from '../json-value.ts';

/** An array or object whose closing bracket has not arrived. It holds only finished members. */
interface Frame {
  members: unknown[] | JsonObject;
  /** In an object, the key whose value comes next. */
  key: string;
  size: number;
}

type State = 'value' | 'key' | 'colon' | 'comma' | 'in-key' | 'in-string' | 'in-word' | 'done' | 'invalid';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
const WHITESPACE = ' \n\r\t';
const WORD_CHARACTER = /[\w+.-]/;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const ESCAPE = /^\\(?:["\\/bfnrt]|u[\da-fA-F]{4})$/;
const LITERALS: Record<string, boolean | null> = { true: true, false: false, null: null };

const openAndEmpty = new WeakSet<object>();

/** Whether an empty object in a snapshot is one whose first member may yet come, and not a finished `{}`. */
export function isOpen(empty: JsonObject): boolean {
  return openAndEmpty.has(empty);
}

/** Parses JSON as it arrives, reading each character once. It stops at the first character that is not JSON. */
export class JsonParser {
  #state: State = 'value';
  readonly #open: Frame[] = [];
  #root: unknown;
  #openSize = 0;
  #changed = false;
  /** The string, key, number or literal being read. */
  #token = '';
  /** An escape sequence that is not whole yet. */
  #escape = '';
  /** The first half of a surrogate pair, kept out of `#token` until the second arrives. */
  #heldBack = '';

  /** How many members a snapshot would have to copy. */
  get snapshotCost(): number {
    return this.#openSize + this.#open.length;
  }

  /** Whether anything has been read that the last snapshot did not show. */
  get changed(): boolean {
    return this.#changed;
  }

  /** Whether the text so far is sound JSON that stops inside an array or object. */
  get unfinished(): boolean {
    return this.#open.length > 0 && this.#state !== 'invalid';
  }

  /** Reads the next piece of the text. Throws a `limit` error when it nests too deeply. */
  write(text: string): void {
    let at = 0;
    while (at < text.length && this.#state !== 'invalid' && this.#state !== 'done') {
      if (this.#escape !== '') this.#readEscape(text.charAt(at++));
      else if (this.#state === 'in-string' || this.#state === 'in-key') at = this.#readString(text, at);
      else if (this.#state !== 'in-word') this.#readStructure(text.charAt(at++));
      else if (WORD_CHARACTER.test(text.charAt(at))) this.#readWord(text.charAt(at++));
      else this.#endNumber();
    }
  }

  /** Marks the end of the text, which is all that can finish a number at the root. */
  end(): void {
    if (this.#state === 'in-word' && this.#open.length === 0) this.#endNumber();
  }

  /** The value so far. Open containers are copied; finished ones never change again, so they are shared. */
  snapshot(): unknown {
    this.#changed = false;
    let value = this.#state === 'in-string' ? this.#token : this.#root;
    for (const { members, key, size } of this.#open.toReversed()) {
      if (Array.isArray(members)) {
        value = members.concat(value === undefined ? [] : [value]);
      } else {
        const copy = { ...members };
        if (value !== undefined) setKey(copy, key, value);
        else if (size === 0) openAndEmpty.add(copy);
        value = copy;
      }
    }
    return value;
  }

  #readStructure(character: string): void {
    if (WHITESPACE.includes(character)) return;
    const state = this.#state;
    const frame = this.#open.at(-1);
    const inArray = Array.isArray(frame?.members);
    const mayClose = state === 'comma' || (frame?.size === 0 && state === (inArray ? 'value' : 'key'));

    if (frame && mayClose && character === (inArray ? ']' : '}')) this.#close(frame);
    else if (state === 'value') this.#startValue(character);
    else if (state === 'key' && character === '"') this.#state = 'in-key';
    else if (state === 'colon' && character === ':') this.#state = 'value';
    else if (state === 'comma' && character === ',') this.#state = inArray ? 'value' : 'key';
    else this.#state = 'invalid';
  }

  #startValue(character: string): void {
    this.#changed ||= '"[{'.includes(character);
    if (character === '"') {
      this.#state = 'in-string';
    } else if (character === '[' || character === '{') {
      if (this.#open.length === MAX_JSON_DEPTH) {
        this.#state = 'invalid';
        throw depthError();
      }
      this.#open.push({ members: character === '[' ? [] : {}, key: '', size: 0 });
      this.#state = character === '[' ? 'value' : 'key';
    } else {
      this.#token = character;
      this.#state = 'in-word';
    }
  }

  #readWord(character: string): void {
    this.#token += character;
    if (this.#token.length <= 'false'.length && Object.hasOwn(LITERALS, this.#token)) this.#add(LITERALS[this.#token]);
  }

  #endNumber(): void {
    // A number that JavaScript would round is given as its digits, so that no partial shows another id.
    if (NUMBER.test(this.#token)) this.#add(isLongNumber(this.#token) ? this.#token : Number(this.#token));
    else this.#state = 'invalid';
  }

  /** Takes the run of ordinary characters at `start` and whatever ends it. Returns where to go on. */
  #readString(text: string, start: number): number {
    for (let at = start; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code !== QUOTE && code !== BACKSLASH && code >= SPACE) continue;
      if (at > start) this.#append(text.slice(start, at));
      if (code === QUOTE) this.#endString();
      else if (code === BACKSLASH) this.#escape = '\\';
      else this.#stopInString();
      return at + 1;
    }
    this.#append(text.slice(start));
    return text.length;
  }

  #readEscape(character: string): void {
    this.#escape += character;
    if (this.#escape.startsWith('\\u') && this.#escape.length < '\\u0000'.length) return;
    if (ESCAPE.test(this.#escape)) this.#append(JSON.parse(`"${this.#escape}"`));
    else this.#stopInString();
    this.#escape = '';
  }

  #append(piece: string): void {
    const last = piece.charCodeAt(piece.length - 1);
    const splitsPair = last >= 0xd800 && last <= 0xdbff;
    this.#token += this.#heldBack + (splitsPair ? piece.slice(0, -1) : piece);
    this.#heldBack = splitsPair ? piece.slice(-1) : '';
    this.#changed ||= this.#state === 'in-string';
  }

  #endString(): void {
    const text = this.#token + this.#heldBack;
    const frame = this.#open.at(-1);
    this.#heldBack = '';
    if (frame && this.#state === 'in-key') {
      frame.key = text;
      this.#token = '';
      this.#state = 'colon';
    } else {
      this.#add(text);
    }
  }

  /** Keeps what earlier snapshots showed of the string, so that the value never shrinks. */
  #stopInString(): void {
    if (this.#state === 'in-string') this.#add(this.#token);
    this.#state = 'invalid';
  }

  #close(frame: Frame): void {
    this.#open.pop();
    this.#openSize -= frame.size;
    this.#add(frame.members);
  }

  #add(value: unknown): void {
    const frame = this.#open.at(-1);
    this.#token = '';
    this.#changed = true;
    this.#state = frame ? 'comma' : 'done';
    if (!frame) {
      this.#root = value;
      return;
    }
    if (Array.isArray(frame.members)) frame.members.push(value);
    else setKey(frame.members, frame.key, value);
    frame.size++;
    this.#openSize++;
  }
}
