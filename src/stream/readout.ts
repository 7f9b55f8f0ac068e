import { Queue } from '../core/queue.ts';
import { ResponsesError, usageError } from '../errors.ts';
import type { Entry, Sequence, Waiter } from './sequence.ts';

interface ReadoutOptions {
  /** Stops the sequence. */
  signal: AbortSignal | undefined;
  /** Whether the work goes on before any loop has begun. Its entries are then kept for a loop that comes later. */
  eager: boolean;
  /** The message for a second loop. */
  readTwice: string;
}

/** Makes a value of an entry for a loop to yield, or `undefined` to skip the entry. */
export type Select<Extra, T> = (entry: Entry<Extra>) => T | undefined;

/** The reading end of a sequence, for streams and turns alike: one loop, a final result, or both. */
export class Readout<Result, Extra = never> {
  readonly #sequence: Sequence<Result, Extra>;
  readonly #eager: boolean;
  readonly #readTwice: string;
  /** Entries that have been read ahead of the loop. */
  readonly #backlog = new Queue<Entry<Extra>>();
  /** Answers the loop's pending calls to `next`. Present from when a loop starts. */
  #serveLoop: (() => void) | undefined;
  #final: Promise<Result> | undefined;
  #finalWaiter: Waiter<Result> | undefined;
  #entriesSkipped = false;

  /** Starts the work. */
  constructor(sequence: Sequence<Result, Extra>, work: () => Promise<Result>, options: ReadoutOptions) {
    this.#sequence = sequence;
    this.#eager = options.eager;
    this.#readTwice = options.readTwice;
    sequence.start(work, options.signal, this.#pump);
  }

  /** Reads to the end. Called while a loop is running, it reads ahead and keeps the entries for that loop. */
  final(): Promise<Result> {
    if (!this.#final) {
      // Starts a moment later, so that a loop that begins on the next line misses nothing.
      this.#final = new Promise((resolve, reject) => {
        queueMicrotask(() => {
          this.#finalWaiter = { resolve, reject };
          this.#pump();
        });
      });
      // The loop throws the same error, and a caller who handles it there may never await this.
      this.#final.catch(() => {});
    }
    return this.#final;
  }

  /**
   * The one loop. Written by hand, because an async generator costs several promises for each event. `checkEnd` runs
   * once the work has succeeded, and what it throws fails the loop but not `final()`. `gathered` serves a loop that
   * yields in batches: it is asked for a value whenever the next entry would have to be waited for.
   */
  iterate<T>(
    select: Select<Extra, T>,
    checkEnd?: () => void,
    gathered?: () => T | undefined,
  ): AsyncIterableIterator<T> {
    if (this.#serveLoop || this.#entriesSkipped) throw usageError(this.#readTwice);
    const sequence = this.#sequence;
    const waiters: Waiter<IteratorResult<T>>[] = [];
    let over = false;

    const step = (): IteratorResult<T> | undefined => {
      if (over) return { done: true, value: undefined };
      try {
        for (let entry = this.#next(); entry; entry = this.#next()) {
          const value = select(entry);
          if (value !== undefined) return { done: false, value };
        }
        const batch = gathered?.();
        if (batch !== undefined) return { done: false, value: batch };
        if (!sequence.outcome) return undefined;
        if (sequence.outcome instanceof ResponsesError) throw sequence.outcome;
        checkEnd?.();
        over = true;
        return step();
      } catch (error) {
        over = true;
        // A loop that cannot go on has left, and final() says why.
        if (error instanceof ResponsesError) sequence.stop(error);
        else sequence.abort(error);
        throw error;
      }
    };

    this.#serveLoop = () => {
      for (let waiter = waiters.shift(); waiter; waiter = waiters.shift()) {
        try {
          const result = step();
          if (!result) return void waiters.unshift(waiter);
          waiter.resolve(result);
        } catch (error) {
          waiter.reject(error);
        }
      }
    };

    return {
      next: () => {
        try {
          const result = waiters.length === 0 ? step() : undefined;
          return result ? Promise.resolve(result) : new Promise((resolve, reject) => waiters.push({ resolve, reject }));
        } catch (error) {
          return Promise.reject(error);
        }
      },
      return: async () => {
        over = true;
        sequence.abort();
        return { done: true, value: undefined };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  #next(): Entry<Extra> | undefined {
    return this.#backlog.shift() ?? this.#sequence.take();
  }

  readonly #pump = (): void => {
    this.#serveLoop?.();
    const looping = this.#serveLoop !== undefined;
    if (!this.#finalWaiter && (looping || !this.#eager)) return;
    // Once final() has been called with no loop, there is nobody to keep entries for.
    if (this.#finalWaiter && !looping) while (this.#next()) this.#entriesSkipped = true;
    else for (let entry = this.#sequence.take(); entry; entry = this.#sequence.take()) this.#backlog.push(entry);
    if (!this.#finalWaiter) return;
    const { outcome } = this.#sequence;
    if (outcome instanceof ResponsesError) this.#finalWaiter.reject(outcome);
    else if (outcome) this.#finalWaiter.resolve(outcome);
  };
}
