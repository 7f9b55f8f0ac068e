import type { Entry } from '../../stream/sequence.ts';
import { ResponseEnd } from '../../stream/sequence.ts';
import { type Patch, patchBetween } from '../../transcript/patch.ts';

/**
 * To find what a string has gained, all of it has to be read, so a patch for every delta would make a long string cost
 * quadratic time. The text that has come since the last patch has to pay for the next, which keeps the total linear.
 */
const COMPARED_PER_CHARACTER = 256;

/** Turns the partial values of a typed answer into patches. */
export class PartialFeed {
  readonly #select: (entry: Entry) => unknown;
  #sent: unknown;
  #latest: unknown;
  /** How many characters must still come before the next patch. */
  #owed = 0;

  constructor(select: (entry: Entry) => unknown) {
    this.#select = select;
  }

  next(entry: Entry): Patch | undefined {
    const partial = this.#select(entry);
    if (partial !== undefined) this.#latest = partial;
    if (entry instanceof ResponseEnd) this.#owed = 0;
    else if ('delta' in entry && typeof entry.delta === 'string') this.#owed -= entry.delta.length;
    if (this.#owed > 0 || this.#latest === this.#sent) return undefined;
    const effort = { characters: 0 };
    const patch = patchBetween(this.#sent, this.#latest, effort);
    this.#sent = this.#latest;
    this.#owed = effort.characters / COMPARED_PER_CHARACTER;
    return patch;
  }
}
