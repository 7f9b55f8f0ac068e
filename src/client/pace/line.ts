/** First in, first out, where anyone may leave early. Every operation takes constant time. */
export class Line<T> {
  readonly members = new Set<T>();
  // A new iterator would step over every deleted entry again. This one keeps its place, and sees later additions.
  #cursor: Iterator<T, undefined> | undefined;
  #first: T | undefined;

  get first(): T | undefined {
    if (this.#first !== undefined && this.members.has(this.#first)) return this.#first;
    this.#cursor = this.members.size > 0 ? (this.#cursor ?? this.members.values()) : undefined;
    this.#first = this.#cursor?.next().value;
    return this.#first;
  }
}
