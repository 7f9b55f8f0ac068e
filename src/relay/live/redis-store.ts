import { sleep } from '../../core/abort.ts';
import { isEnding, type TurnUpdate } from '../../transcript/updates.ts';
import { failureEnding, turnLostError } from './failures.ts';
import { RedisLease, TICK_MS } from './redis-lease.ts';
import { holderOf, isLive, RedisRecord, type RedisSettings } from './redis-record.ts';
import type { Claimant, Hold, StoredTurn, TurnStore } from './store.ts';

/** Keeps turns in Redis, where any worker can follow or stop them. */
export class RedisStore implements TurnStore {
  readonly #settings: RedisSettings;
  /** The turns of this process, which it can stop at once, and even while Redis is down. */
  readonly #own = new Map<string, Claimant>();

  constructor(settings: RedisSettings) {
    this.#settings = settings;
  }

  async claim(key: string, claimant: Claimant): Promise<Hold | undefined> {
    const record = new RedisRecord(this.#settings, key, crypto.randomUUID());
    const claimedAt = performance.now();
    const isClaimed = await record.claim(claimant.protocol).catch((error: unknown) => {
      // The claim may yet arrive, and would keep the name for a whole lease. If this fails too, that lease runs out.
      record.withdraw().catch(() => {});
      throw error;
    });
    if (!isClaimed) return undefined;
    const lease = new RedisLease(this.#settings, record, claimant, claimedAt);
    this.#own.set(key, claimant);
    return {
      assertHeld: () => lease.assertHeld(),
      release: (last, afterwards) => {
        if (this.#own.get(key) === claimant) this.#own.delete(key);
        return lease.release(last, afterwards);
      },
    };
  }

  async find(key: string): Promise<StoredTurn | undefined> {
    const holder = await holderOf(this.#settings, key);
    if (!holder) return undefined;
    const record = new RedisRecord(this.#settings, key, holder.turnId);
    return { ...holder, read: (signal) => this.#read(record, signal) };
  }

  async stop(key: string, patience: AbortSignal): Promise<boolean> {
    const own = this.#own.get(key);
    own?.stop();
    const holder = await holderOf(this.#settings, key);
    if (!holder || holder.hasEnded) return own !== undefined;
    // It goes by the turn's id, so that it cannot stop the next turn of that name.
    const record = new RedisRecord(this.#settings, key, holder.turnId);
    while (isLive(await record.requestStop()) && !patience.aborted) await sleep(TICK_MS);
    return true;
  }

  async *#read(record: RedisRecord, signal: AbortSignal): AsyncGenerator<TurnUpdate[], void> {
    let failingSince: number | undefined;
    for (let number = 1; !signal.aborted; ) {
      const askedAt = performance.now();
      const reply = await record.read(number).catch(() => undefined);
      failingSince = reply ? undefined : (failingSince ?? askedAt);
      const updates = reply?.entries.flat() ?? [];
      number += reply?.entries.length ?? 0;
      if (updates.length > 0) yield updates;
      if (isEnding(updates.at(-1))) return;

      const isCutOff = failingSince !== undefined && performance.now() - failingSince >= this.#settings.leaseMs;
      // Nothing more will come: the turn's worker has died, or this reader was so slow that the stream has expired.
      const isOver = reply && !isLive(reply.standing) && updates.length === 0;
      if (isCutOff || isOver) return yield [failureEnding(turnLostError('The rest of the turn is not to be had.'))];
      // A reader that got several entries is catching up, and asks again at once.
      if ((reply?.entries.length ?? 0) <= 1) await sleep(TICK_MS, signal).catch(() => {});
    }
  }
}
