/** Counts the bodies of open requests. Each takes several times its size in memory until its reply has ended. */
export class BytesInFlight {
  readonly #max: number;
  readonly #held = new Map<object, number>();
  #total = 0;

  constructor(max: number) {
    this.#max = max;
  }

  /** Whether `request` could hold `bytes`. One that is alone always can, or waiting would never help it. */
  hasRoom(request: object, bytes: number): boolean {
    const others = this.#total - (this.#held.get(request) ?? 0);
    return others === 0 || others + bytes <= this.#max;
  }

  /** Sets what `request` holds. */
  hold(request: object, bytes: number): void {
    this.release(request);
    this.#held.set(request, bytes);
    this.#total += bytes;
  }

  release(request: object): void {
    this.#total -= this.#held.get(request) ?? 0;
    this.#held.delete(request);
  }
}
