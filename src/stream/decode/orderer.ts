import { asIndex } from '../../core/json.ts';
import type { RawEvent } from './decoder.ts';

/** How many events can be held, and how many are remembered to tell a repeat from a reused number. */
const WINDOW = 256;

/** Puts events in `sequence_number` order and drops repeats, for as long as the numbering deserves trust. */
export class Orderer {
  /** False once the server has used one number for two different events. */
  trusted = true;
  readonly #deliver: (event: RawEvent) => void;
  readonly #cursor: number;
  readonly #held = new Map<number, RawEvent>();
  readonly #recentNumbers: number[] = [];
  readonly #recentSizes: number[] = [];
  readonly #recentTexts: string[] = [];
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
    // Raw data would keep every recent chunk of every open stream alive, and hashing it costs as much as parsing it.
    // So a delta is known by its size and its text, which the accumulator keeps anyway.
    const text = typeof event.delta === 'string' ? event.delta : data;
    const place = number % WINDOW;
    if (this.#recentNumbers[place] === number) {
      if (this.#recentTexts[place] === text && this.#recentSizes[place] === data.length) return;
      this.trusted = false;
      this.#bypass(event);
      return;
    }
    this.#recentNumbers[place] = number;
    this.#recentSizes[place] = data.length;
    this.#recentTexts[place] = text;

    this.#expected ??= number;
    if (number === this.#expected) this.#advance(event, number);
    else if (number < this.#expected) this.#deliver(event);
    else if (this.#held.has(number)) this.#bypass(event);
    else if (this.#held.set(number, event).size >= WINDOW) this.release();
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
