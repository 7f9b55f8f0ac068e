/** First in, first out. An array's own `shift` can take time in proportion to its length. */
export class Queue<T> {
  #values: T[] = [];
  #position = 0;

  get size(): number {
    return this.#values.length - this.#position;
  }

  push(value: T): void {
    this.#values.push(value);
  }

  shift(): T | undefined {
    if (this.#position === this.#values.length) return undefined;
    const value = this.#values[this.#position++];
    if (this.#position === this.#values.length) this.clear();
    return value;
  }

  clear(): void {
    this.#values = [];
    this.#position = 0;
  }
}
