import { sleep, type Timer } from '../../core/abort.ts';
import type { ResponsesError } from '../../errors.ts';
import type { TurnUpdate } from '../../transcript/updates.ts';
import { turnLostError } from './failures.ts';
import { isLive, type RedisRecord, type RedisSettings, type Standing, type StreamEntry } from './redis-record.ts';
import type { Afterwards, Claimant, Hold } from './store.ts';

/** How often a worker writes what is new, and a follower looks for it. */
export const TICK_MS = 50;
/** How often a worker with nothing new renews its lease. The reply is also how it hears of a `stop()` elsewhere. */
const RENEWAL_MS = 200;
/** A turn gives up after this share of its lease without a renewal. The rest is for saving, while the name is still its own. */
const GIVE_UP_SHARE = 2 / 3;
/** If Redis has forgotten the name and nobody has taken it, the turn gets this long to save what it has. */
const GRACE_MS = 1000;

/** Holds a name in Redis for a turn of this process, and copies the turn's log there. The turn never waits for that. */
export class RedisLease implements Hold {
  readonly #settings: RedisSettings;
  readonly #record: RedisRecord;
  readonly #claimant: Claimant;
  readonly #releasing = new AbortController();
  /** Resolves to why the turn could not be written to its end, if it could not. */
  readonly #writing: Promise<ResponsesError | undefined>;
  /** When the last write that succeeded was sent. Redis began the lease no earlier. */
  #renewedAt = 0;
  #giveUp: Timer | undefined;
  /** Until when no other turn is likely to have the name. */
  #heldUntil = 0;
  #lastFailure: unknown;
  #loss: ResponsesError | undefined;
  #ending: Omit<StreamEntry, 'number'> | undefined;
  /** How much of the log has been put in entries. */
  #position = 0;

  constructor(settings: RedisSettings, record: RedisRecord, claimant: Claimant, claimedAt: number) {
    this.#settings = settings;
    this.#record = record;
    this.#claimant = claimant;
    this.#noteRenewal(claimedAt);
    this.#writing = this.#writeAll().finally(() => clearTimeout(this.#giveUp));
  }

  assertHeld(): void {
    if (this.#hasRunOut) throw this.#lose();
  }

  async release(last: readonly TurnUpdate[], afterwards: Afterwards): Promise<void> {
    this.#ending = { updates: last, keepMs: afterwards === 'keep' ? this.#settings.keepMs : 0 };
    this.#releasing.abort();
    const failure = await this.#writing;
    if (failure) throw failure;
  }

  get #hasRunOut(): boolean {
    return performance.now() >= this.#heldUntil;
  }

  async #writeAll(): Promise<ResponsesError | undefined> {
    for (let number = 1; ; ) {
      if (!this.#ending) await sleep(TICK_MS, this.#releasing.signal).catch(() => {});
      const entry = { number, ...this.#takeNews() };
      if (entry.updates.length === 0 && performance.now() - this.#renewedAt < RENEWAL_MS) continue;
      const standing = await this.#write(entry);
      if (standing === 'ended') return undefined;
      if (!isLive(standing)) {
        this.#heldUntil = standing === 'taken' ? 0 : Math.min(this.#heldUntil, performance.now() + GRACE_MS);
        return this.#lose();
      }
      if (standing === 'stopping') this.#claimant.stop();
      if (entry.updates.length > 0) number++;
    }
  }

  #takeNews(): Omit<StreamEntry, 'number'> {
    const { updates, position } = this.#claimant.log.after(this.#position);
    this.#position = position;
    return updates.length === 0 && this.#ending ? this.#ending : { updates };
  }

  /** Tries until the lease has run out. It is always the same entry, since a try that seemed to fail may have worked. */
  async #write(entry: StreamEntry): Promise<Standing> {
    while (!this.#hasRunOut) {
      const sentAt = performance.now();
      try {
        const standing = await this.#record.write(entry);
        if (isLive(standing)) this.#noteRenewal(sentAt);
        return standing;
      } catch (error) {
        this.#lastFailure = error;
        await sleep(TICK_MS);
      }
    }
    return 'gone';
  }

  #noteRenewal(sentAt: number): void {
    this.#renewedAt = sentAt;
    this.#heldUntil = sentAt + this.#settings.leaseMs;
    this.#lastFailure = undefined;
    clearTimeout(this.#giveUp);
    const leftMs = sentAt + this.#settings.leaseMs * GIVE_UP_SHARE - performance.now();
    this.#giveUp = setTimeout(() => this.#lose(), Math.max(0, leftMs));
  }

  #lose(): ResponsesError {
    this.#loss ??= turnLostError(
      'The turn could not keep its name in Redis. Check that Redis is up and evicts no keys, and raise leaseMs if this process can be busy for seconds.',
      this.#lastFailure,
    );
    this.#claimant.fail(this.#loss);
    return this.#loss;
  }
}
