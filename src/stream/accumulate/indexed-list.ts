import { limitError } from '../../core/limits.ts';

/** Values under the server's indexes, which may skip, start late or be absurd. `values` is in order with no holes. */
export class IndexedList<T> {
  readonly values: T[];
  readonly #indexes: number[];
  readonly #maxItems: number;

  constructor(values: readonly T[], maxItems: number) {
    this.values = [...values];
    this.#indexes = values.map((_, index) => index);
    this.#maxItems = maxItems;
  }

  /** The highest index in use, or -1. */
  get lastIndex(): number {
    return this.#indexes.at(-1) ?? -1;
  }

  get(index: number): T | undefined {
    const position = this.#positionOf(index);
    return this.#indexes[position] === index ? this.values[position] : undefined;
  }

  set(index: number, value: T): T {
    const position = this.#positionOf(index);
    if (this.#indexes[position] === index) {
      this.values[position] = value;
    } else {
      if (this.values.length >= this.#maxItems) throw limitError('The number of parts', 'maxItems', this.#maxItems);
      this.#indexes.splice(position, 0, index);
      this.values.splice(position, 0, value);
    }
    return value;
  }

  #positionOf(index: number): number {
    let low = 0;
    for (let high = this.#indexes.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((this.#indexes[middle] ?? 0) < index) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
