import { limitError } from '../../core/limits.ts';
import { type Leaf, SnapshotList, type TextListSnapshot } from './snapshot-list.ts';

/** Values under the server's indexes, which may skip, start late or be absurd. They are kept in order, with no holes. */
export class IndexedList<T> {
  readonly #values: T[];
  readonly #indexes: number[];
  readonly #maxItems: number;
  /** Made at the first snapshot. */
  #snapshots: SnapshotList<T> | undefined;

  constructor(values: readonly T[], maxItems: number) {
    this.#values = [...values];
    this.#indexes = values.map((_, index) => index);
    this.#maxItems = maxItems;
  }

  /** The highest index in use, or -1. */
  get lastIndex(): number {
    return this.#indexes.at(-1) ?? -1;
  }

  /** The last value, which the caller may change. */
  get last(): T | undefined {
    return this.get(this.lastIndex);
  }

  /** The value at `index`, which the caller may change. */
  get(index: number): T | undefined {
    const position = this.#positionOf(index);
    this.#snapshots?.noteChange(position);
    return this.#indexes[position] === index ? this.#values[position] : undefined;
  }

  set(index: number, value: T): T {
    const position = this.#positionOf(index);
    if (this.#indexes[position] === index) {
      this.#values[position] = value;
      this.#snapshots?.noteChange(position);
    } else {
      if (this.#values.length >= this.#maxItems) throw limitError('The number of parts', 'maxItems', this.#maxItems);
      this.#indexes.splice(position, 0, index);
      this.#values.splice(position, 0, value);
      this.#snapshots?.noteMove(position);
    }
    return value;
  }

  snapshot(leafOf = (value: T): Leaf => ({ value, text: '' })): TextListSnapshot {
    this.#snapshots ??= new SnapshotList(this.#values, leafOf);
    return this.#snapshots.take();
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
