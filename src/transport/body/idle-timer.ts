import { startTimer, type Timer } from '../../core/abort.ts';

/** How often an overdue timer lets the process read its sockets first, and for how long at least. */
const LAST_LOOKS = 2;
const LAST_LOOK_MS = 5;

/**
 * Measures time spent waiting for the server. Time that the consumer takes does not count, and does not keep the
 * process alive. One timer outlives many waits, since a timer per chunk would cost as much as parsing it.
 */
export class IdleTimer {
  readonly #limitMs: number;
  readonly #onExpiry: () => void;
  #timer: Timer | undefined;
  #holdsProcess = false;
  #waitingSince: number | undefined;
  /** Whether the wait that the timer was set for has ended since. */
  #isStale = false;

  constructor(limitMs: number, onExpiry: () => void) {
    this.#limitMs = limitMs;
    this.#onExpiry = onExpiry;
  }

  /** `holdsProcess` is false for a wait that nobody is awaiting. */
  startWaiting(holdsProcess = true): void {
    this.#waitingSince ??= performance.now();
    this.#holdsProcess = holdsProcess;
    if (!this.#timer) this.#set(this.#limitMs, LAST_LOOKS);
    // Timers are plain numbers outside Node.
    else if (holdsProcess) this.#timer.ref?.();
  }

  stopWaiting(): void {
    this.#waitingSince = undefined;
    this.#isStale = true;
    this.#timer?.unref?.();
  }

  clear(): void {
    clearTimeout(this.#timer);
  }

  #set(ms: number, looksLeft: number): void {
    const dueAt = performance.now() + ms;
    this.#isStale = false;
    this.#timer = startTimer(ms, () => this.#check(dueAt, looksLeft));
    if (!this.#holdsProcess) this.#timer?.unref?.();
  }

  #check(dueAt: number, looksLeft: number): void {
    this.#timer = undefined;
    if (this.#waitingSince === undefined) return;
    const now = performance.now();
    const lateMs = now - dueAt;
    if (this.#isStale) this.#set(Math.max(this.#waitingSince + this.#limitMs - now, LAST_LOOK_MS), LAST_LOOKS);
    // A process that was busy runs its timers before it reads its sockets, where the server's bytes may be waiting.
    // The time by which the timer is late was lost here and not there, so the server gets it back.
    else if (lateMs > 0 && looksLeft > 0)
      this.#set(Math.max(Math.min(lateMs, this.#limitMs), LAST_LOOK_MS), looksLeft - 1);
    else this.#onExpiry();
  }
}
