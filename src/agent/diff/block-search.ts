import type { FileLines } from './file-lines.ts';

type Block = readonly string[];

/**
 * Finds blocks of lines in a file, comparing lines as `normalise` leaves them.
 *
 * A search that finds nothing would read the rest of the file, and one for each hunk would take quadratic time. So one
 * pass first finds the last match of every block, and a search is made only when it is known to succeed.
 */
export class BlockSearch {
  /** The lines of the file and of the blocks as numbers. A line that no block has is 0. */
  readonly #file: Uint32Array;
  readonly #blocks: number[][];
  readonly #lastStarts: number[];

  constructor(file: FileLines, blocks: readonly Block[], normalise: (line: string) => string) {
    const numbers = new Map<string, number>();
    const numberOf = (line: string): number => {
      const key = normalise(line);
      if (!numbers.has(key)) numbers.set(key, numbers.size + 1);
      return numbers.get(key) ?? 0;
    };
    this.#blocks = blocks.map((block) => block.map(numberOf));
    this.#file = new Uint32Array(file.count).map((_, line) => numbers.get(normalise(file.at(line))) ?? 0);
    this.#lastStarts = new Automaton(this.#blocks).lastStarts(this.#file);
  }

  /** The line at which the last match of a block begins, or a negative number if there is none. */
  last(block: number): number {
    return this.#lastStarts[block] ?? -1;
  }

  /** The line at which the first match from `from` on begins. */
  first(block: number, from: number): number | undefined {
    if (this.last(block) < from) return undefined;
    return new Automaton([this.#blocks[block] ?? []]).firstStart(this.#file, from);
  }

  matchesAt(block: number, start: number): boolean {
    return this.#blocks[block]?.every((number, offset) => this.#file[start + offset] === number) ?? false;
  }

  /** The place in a block of its first line that is nowhere in the file, or -1. */
  strangerIn(block: number): number {
    const present = new Set(this.#file);
    return this.#blocks[block]?.findIndex((number) => !present.has(number)) ?? -1;
  }
}

/** An Aho-Corasick automaton over lists of numbers. A state is a beginning of some list, and state 0 the empty one. */
class Automaton {
  readonly #lists: readonly (readonly number[])[];
  /** Most states lead to only one other, and a map entry for each would cost several times as much as these two. */
  readonly #firstChildren = [0];
  readonly #lastNumbers = [-1];
  readonly #otherChildren = new Map<number, number>();
  /** For each state, the longest shorter state that it ends in. */
  readonly #fallbacks = [0];
  /** The state of each whole list. */
  readonly #goals: number[];

  constructor(lists: readonly (readonly number[])[]) {
    this.#lists = lists;
    this.#goals = lists.map(() => 0);
    // All lists grow by one number at a time, so that the shorter states that a fallback needs exist already.
    let growing = [...lists.keys()];
    for (let depth = 0; growing.length > 0; depth++) {
      growing = growing.filter((list) => this.#grow(list, depth));
    }
  }

  /** Where the last match of each list begins, or a negative number. */
  lastStarts(numbers: Uint32Array): number[] {
    const ends = new Int32Array(this.#fallbacks.length).fill(-1);
    let state = 0;
    numbers.forEach((number, index) => {
      state = this.#next(state, number);
      ends[state] = index + 1;
    });
    // Wherever a state ends, so does its fallback.
    for (let longer = ends.length - 1; longer > 0; longer--) {
      const shorter = this.#fallbacks[longer] ?? 0;
      ends[shorter] = Math.max(ends[shorter] ?? -1, ends[longer] ?? -1);
    }
    return this.#lists.map(({ length }, list) => (ends[this.#goals[list] ?? 0] ?? -1) - length);
  }

  /** For an automaton of one list: where its first match from `from` on begins. */
  firstStart(numbers: Uint32Array, from: number): number | undefined {
    let index = from;
    for (let state = 0; state !== this.#goals[0]; index++) {
      if (index >= numbers.length) return undefined;
      state = this.#next(state, numbers[index] ?? 0);
    }
    return index - (this.#lists[0]?.length ?? 0);
  }

  /** Adds a list's number at `depth`, and says whether it had one. */
  #grow(list: number, depth: number): boolean {
    const number = this.#lists[list]?.[depth];
    if (number === undefined) return false;
    const parent = this.#goals[list] ?? 0;
    let state = this.#child(parent, number);
    if (state === undefined) {
      state = this.#fallbacks.push(parent === 0 ? 0 : this.#next(this.#fallbacks[parent] ?? 0, number)) - 1;
      this.#firstChildren.push(0);
      this.#lastNumbers.push(number);
      if (this.#firstChildren[parent] === 0) this.#firstChildren[parent] = state;
      else this.#otherChildren.set(edge(parent, number), state);
    }
    this.#goals[list] = state;
    return true;
  }

  #child(state: number, number: number): number | undefined {
    const first = this.#firstChildren[state] ?? 0;
    return this.#lastNumbers[first] === number ? first : this.#otherChildren.get(edge(state, number));
  }

  #next(from: number, number: number): number {
    for (let state = from; ; state = this.#fallbacks[state] ?? 0) {
      const next = this.#child(state, number);
      if (next !== undefined || state === 0) return next ?? 0;
    }
  }
}

/** One key for a state and a number. A diff has too few lines for a number to reach the factor. */
function edge(state: number, number: number): number {
  return state * 2 ** 24 + number;
}
