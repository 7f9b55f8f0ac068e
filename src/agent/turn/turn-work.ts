/** How the work of a turn stands. */
export class TurnWork {
  /** Settles when all has stopped, tools that outlast an abort and the last checkpoint included. */
  finished: Promise<unknown> | undefined;
  readonly #sequence: { running: boolean };
  #isClosed = false;

  constructor(sequence: { running: boolean }) {
    this.#sequence = sequence;
  }

  /**
   * Whether the turn may still take a step. Until then `steer()` takes a message, and from then on `send()` does, even
   * while the last checkpoint is being written. Both ask here, so that one of them always will.
   */
  get running(): boolean {
    return !this.#isClosed && this.#sequence.running;
  }

  /** Takes note that no step will follow. */
  close(): void {
    this.#isClosed = true;
  }
}
