import { onAbort, type Timer } from '../../core/abort.ts';
import type { Afterwards, Claimant, Hold, StoredTurn, TurnStore } from './store.ts';

interface Live {
  claimant: Claimant;
  /** The `stop()` calls that wait for its end. */
  onRelease: (() => void)[];
}

interface Finished {
  turn: StoredTurn;
  expiry: Timer;
}

/** Keeps turns in this process. */
export class MemoryStore implements TurnStore {
  readonly #keepMs: number;
  readonly #live = new Map<string, Live>();
  readonly #finished = new Map<string, Finished>();

  constructor(keepMs: number) {
    this.#keepMs = keepMs;
  }

  async claim(key: string, claimant: Claimant): Promise<Hold | undefined> {
    if (this.#live.has(key)) return undefined;
    const live: Live = { claimant, onRelease: [] };
    this.#live.set(key, live);
    clearTimeout(this.#finished.get(key)?.expiry);
    this.#finished.delete(key);
    return { assertHeld() {}, release: async (_, afterwards) => this.#release(key, live, afterwards) };
  }

  async find(key: string): Promise<StoredTurn | undefined> {
    const live = this.#live.get(key);
    return live ? storedTurn(live.claimant, { hasEnded: false }) : this.#finished.get(key)?.turn;
  }

  async stop(key: string, patience: AbortSignal): Promise<boolean> {
    const live = this.#live.get(key);
    if (!live) return false;
    await new Promise<void>((resolve) => {
      live.onRelease.push(resolve);
      onAbort(patience, resolve);
      live.claimant.stop();
    });
    return true;
  }

  #release(key: string, { claimant, onRelease }: Live, afterwards: Afterwards): void {
    this.#live.delete(key);
    for (const resolve of onRelease) resolve();
    if (afterwards === 'forget') return;
    const expiry = setTimeout(() => this.#finished.delete(key), this.#keepMs);
    // Outside Node a timer is a number.
    expiry.unref?.();
    this.#finished.set(key, { turn: storedTurn(claimant, { hasEnded: true }), expiry });
  }
}

/** It keeps the log alone, and so not the turn's thread. */
function storedTurn({ log, protocol }: Claimant, { hasEnded }: Pick<StoredTurn, 'hasEnded'>): StoredTurn {
  return { protocol, hasEnded, read: (signal) => log.read(signal) };
}
