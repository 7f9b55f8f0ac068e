import type { RawEvent } from './decoder.ts';
import { asIndex } from './indexed-list.ts';

/** How many events can be held, and how many are remembered to tell a repeat from a reused number. */
const WINDOW = 128;
const MAX_REMEMBERED_LENGTH = 16 * 1024;

/** Puts events in `sequence_number` order and drops repeats, for as long as the numbering deserves trust. */
export class Orderer {
  /** False once the server has used one number for two different events. */
  trusted = true;
  readonly #deliver: (event: RawEvent) => void;
  readonly #cursor: number;
  readonly #held = new Map<number, RawEvent>();
  readonly #recentNumbers: number[] = [];
  readonly #recentData: string[] = [];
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
    else if (number > this.#cursor) this.#pushNumbered(event, number, fingerprint(data));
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
    const place = number % WINDOW;
    if (this.#recentNumbers[place] === number) {
      if (this.#recentData[place] === data) return;
      this.trusted = false;
      this.#bypass(event);
      return;
    }
    this.#recentNumbers[place] = number;
    this.#recentData[place] = data;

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

/** The data itself or, for an event too large to keep around, its length and FNV-1a hash. */
function fingerprint(data: string): string {
  if (data.length <= MAX_REMEMBERED_LENGTH) return data;
  let hash = 0x811c9dc5;
  for (let i = 0; i < data.length; i++) hash = Math.imul(hash ^ data.charCodeAt(i), 0x01000193);
  return `${data.length}:${hash}`;
}
