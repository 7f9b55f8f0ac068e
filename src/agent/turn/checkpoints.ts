import { callbackError } from '../../errors.ts';
import type { History } from '../history/history.ts';

/** Calls a thread's `onCheckpoint`, one call at a time, so that an older save never lands on top of a newer one. */
export class CheckpointQueue {
  #latest: Promise<unknown> = Promise.resolve();

  /** Resolves when `save` has run, after every one before it. */
  add(save: () => unknown): Promise<void> {
    const saved = this.#latest.then(save).then(
      () => {},
      (thrown) => Promise.reject(callbackError('onCheckpoint', thrown)),
    );
    this.#latest = saved.catch(() => {});
    return saved;
  }
}

/** The checkpoints of one turn. */
export class Checkpoints {
  readonly #queue: CheckpointQueue;
  readonly #history: History;
  readonly #save: (() => unknown) | undefined;
  /** The key that the turn has to win, if it began with calls waiting. */
  readonly #contested: string | undefined;
  /** The keys that it still had to win when it found that another copy had decided first. */
  #lostKeys: readonly string[] | undefined;
  /** Runs before each save, and throws if the turn may no longer save the thread. */
  guard: (() => void) | undefined;

  constructor(queue: CheckpointQueue, history: History, save: (() => unknown) | undefined) {
    this.#queue = queue;
    this.#history = history;
    this.#save = save;
    this.#contested = history.data.claims[0];
  }

  /** Takes note that another copy of the thread has decided first. */
  lose(): void {
    this.#lostKeys = this.#history.data.claims;
  }

  /** Whether this copy still has calls waiting on which another has decided, so that its save would undo that one's. */
  get isOvertaken(): boolean {
    return this.#lostKeys?.some((key) => this.#history.data.claims.includes(key)) ?? false;
  }

  /** Saves the thread, unless another copy may have a newer save: one that won the claim, or could still. */
  save(): Promise<void> | undefined {
    const isUndecided = this.#contested !== undefined && this.#history.data.claims[0] === this.#contested;
    if (!this.#save || this.#lostKeys || isUndecided) return undefined;
    return this.#queue.add(() => {
      this.guard?.();
      return this.#save?.();
    });
  }
}
