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
  /** Keys for which another copy of the thread may be competing: the first one, or after a loss all that were left. */
  #contested: readonly string[];
  #hasLost = false;
  /** Runs before each save, and throws if the turn may no longer save the thread. */
  guard: (() => void) | undefined;

  constructor(queue: CheckpointQueue, history: History, save: (() => unknown) | undefined) {
    this.#queue = queue;
    this.#history = history;
    this.#save = save;
    this.#contested = history.data.claims.slice(0, 1);
  }

  /** Takes note that another copy of the thread has decided first. */
  lose(): void {
    this.#hasLost = true;
    this.#contested = this.#history.data.claims;
  }

  /**
   * Whether the calls that waited when the turn began still wait, and the turn has not won the right to decide on them.
   * Another copy may have run them and saved meanwhile, and a save from here would bring them back as waiting.
   */
  get mayBeOutdated(): boolean {
    return this.#contested.some((key) => this.#history.data.claims.includes(key));
  }

  /** Saves the thread, unless another copy may have a newer save: one that won the claim, or could still. */
  save(): Promise<void> | undefined {
    if (!this.#save || this.#hasLost || this.mayBeOutdated) return undefined;
    return this.#queue.add(() => {
      this.guard?.();
      return this.#save?.();
    });
  }
}
