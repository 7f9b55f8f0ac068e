import { asIndex } from '../../core/json.ts';
import type { RawEvent } from './decoder.ts';

/** How many events can be held, and how many are remembered to tell a repeat from a reused number. */
const WINDOW = 256;
/** How much data can be held. Without this, a gap before a run of image previews would keep them all. */
const MAX_HELD_SIZE = 16 * 1024 * 1024;
/** How many characters of an event are kept or read to know it again. */
const SAMPLE_SIZE = 1024;

/** Puts events in `sequence_number` order and drops repeats, for as long as the numbering deserves trust. */
export class Orderer {
  /** False once the server has used one number for two different events. */
  trusted = true;
  readonly #deliver: (event: RawEvent) => void;
  readonly #cursor: number;
  readonly #held = new Map<number, RawEvent>();
  readonly #recentNumbers: number[] = [];
  readonly #recentSizes: number[] = [];
  readonly #recentMarks: (string | number)[] = [];
  #heldSize = 0;
  #expected: number | undefined;

  /** `cursor` is the last number delivered before a resume. */
  constructor(deliver: (event: RawEvent) => void, cursor?: number) {
    this.#deliver = deliver;
    this.#cursor = cursor ?? -1;
    this.#expected = cursor === undefined ? undefined : cursor + 1;
  }

  get holding(): boolean {
    return this.#held.size > 0;
  }

  push(event: RawEvent, data: string): void {
    const number = asIndex(event.sequence_number);
    if (number === undefined || !this.trusted) this.#bypass(event);
    else if (event.type === 'keepalive') this.#pushKeepalive(event, number);
    else if (number > this.#cursor) this.#pushNumbered(event, number, data);
  }

  /** Stops waiting for whatever is missing. */
  release(): void {
    if (!this.holding) return;
    for (const [number, event] of [...this.#held].sort(([a], [b]) => a - b)) {
      this.#deliver(event);
      this.#expected = number + 1;
    }
    this.#held.clear();
  }

  #pushNumbered(event: RawEvent, number: number, data: string): void {
    // Raw data would keep every recent chunk of every open stream alive, and hashing each delta costs as much as
    // parsing it. So a short delta is known by its size and its text, which the accumulator keeps anyway.
    const { delta } = event;
    const mark = typeof delta === 'string' && delta.length <= SAMPLE_SIZE ? delta : sampledHash(data);
    const place = number % WINDOW;
    if (this.#recentNumbers[place] === number) {
      if (this.#recentMarks[place] === mark && this.#recentSizes[place] === data.length) return;
      this.trusted = false;
      this.#bypass(event);
      return;
    }
    this.#recentNumbers[place] = number;
    this.#recentSizes[place] = data.length;
    this.#recentMarks[place] = mark;

    this.#expected ??= number;
    if (number === this.#expected) this.#advance(event, number);
    else if (number < this.#expected) this.#deliver(event);
    else if (this.#held.has(number)) this.#bypass(event);
    else this.#hold(event, number, data.length);
  }

  #hold(event: RawEvent, number: number, size: number): void {
    this.#heldSize = (this.holding ? this.#heldSize : 0) + size;
    if (this.#held.set(number, event).size >= WINDOW || this.#heldSize > MAX_HELD_SIZE) this.release();
  }

  // Its number is in the sequence on some servers and a count of its own on others, so it is never held or remembered.
  #pushKeepalive(event: RawEvent, number: number): void {
    if (number === this.#expected) this.#advance(event, number);
    else this.#deliver(event);
  }

  #advance(event: RawEvent, number: number): void {
    this.#deliver(event);
    let expected = number + 1;
    for (let next = this.#held.get(expected); next; next = this.#held.get(expected)) {
      this.#held.delete(expected++);
      this.#deliver(next);
    }
    this.#expected = expected;
  }

  #bypass(event: RawEvent): void {
    this.release();
    this.#deliver(event);
  }
}

/** FNV-1a over all of a short text, and over evenly spaced characters of a long one. */
function sampledHash(text: string): number {
  const step = Math.ceil(text.length / SAMPLE_SIZE);
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at += step) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}
