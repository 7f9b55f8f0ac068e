import { startTimer, type Timer } from '../../core/abort.ts';

/**
 * Measures time spent waiting for the server. Time that the consumer takes does not count, and does not keep the
 * process alive. One timer outlives many waits, since a timer per chunk would cost as much as parsing it.
 */
export class IdleTimer {
  readonly #limitMs: number;
  readonly #onExpiry: () => void;
  #timer: Timer | undefined;
  #waitingSince: number | undefined;

  constructor(limitMs: number, onExpiry: () => void) {
    this.#limitMs = limitMs;
    this.#onExpiry = onExpiry;
  }

  startWaiting(): void {
    this.#waitingSince ??= performance.now();
    // Timers are plain numbers outside Node.
    if (this.#timer) this.#timer.ref?.();
    else this.#timer = startTimer(this.#limitMs, this.#check);
  }

  stopWaiting(): void {
    this.#waitingSince = undefined;
    this.#timer?.unref?.();
  }

  clear(): void {
    clearTimeout(this.#timer);
  }

  readonly #check = (): void => {
    this.#timer = undefined;
    if (this.#waitingSince === undefined) return;
    const remainingMs = this.#waitingSince + this.#limitMs - performance.now();
    if (remainingMs > 0) this.#timer = startTimer(remainingMs, this.#check);
    else this.#onExpiry();
  };
}
