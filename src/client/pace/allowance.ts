import type { RateLimit } from '../../protocol/http-info.ts';

const MINUTE_MS = 60_000;
/** Our clock and the server's disagree by a request's time on the way, so this much refill is left unused. */
const MARGIN_MS = 250;
const MAX_MARGIN_SHARE = 0.05;
const NEARLY_FULL = 0.9;

/** A limit that the user gave. It is spread evenly, since a server may enforce a minute's limit second by second. */
export class GivenAllowance {
  readonly #perMs: number;
  /** When everything that has been spent will have come back. */
  #repaidAt = 0;

  constructor(perMinute: number) {
    this.#perMs = perMinute / MINUTE_MS;
  }

  /** Up to a second's worth goes at once. A request that is larger than that goes alone, and the next waits for it. */
  waitMs(cost: number, now: number): number {
    return this.#repaidAt - now - Math.max(1000 - cost / this.#perMs, 0);
  }

  spend(cost: number, now: number): void {
    this.#repaidAt = Math.max(this.#repaidAt, now) + cost / this.#perMs;
  }
}

/** What an attempt took from a `LearnedAllowance`, and how the counts stood at that moment. */
export interface Charge {
  cost: number;
  at: number;
  spent: number;
  answered: number;
  /** Whether a reply had described the limit by then. */
  wasKnown: boolean;
}

/** Our copy of one of the server's limits: a bucket that refills steadily. It is endless until a reply describes it. */
export class LearnedAllowance {
  #limit = 0;
  #perMs = 0;
  /** How far the bucket was drained in the reading that the rate comes from. */
  #rateBasis = 0;
  /** Room that is left for others who use the same key, since we hear of their requests late. */
  #headroom = 0;
  #level = 0;
  #levelAt = 0;
  /** Running totals of all attempts, and of those that have had a reply or failed. */
  #spent = 0;
  #answered = 0;

  /** Whether half of the limit would still be left, so that there is no wait to work out. */
  isFarOff(cost: number): boolean {
    return this.#limit === 0 || this.#level - cost >= this.#limit / 2;
  }

  waitMs(cost: number, now: number): number {
    if (this.#limit === 0) return 0;
    const margin = Math.min(this.#perMs * MARGIN_MS, this.#limit * MAX_MARGIN_SHARE);
    return (Math.min(cost + margin + this.#headroom, this.#limit) - this.#levelNow(now)) / this.#perMs;
  }

  spend(cost: number, now: number): Charge {
    // A server turns away what does not fit, so its bucket is never overdrawn.
    this.#level = Math.max(this.#levelNow(now) - cost, 0);
    this.#levelAt = now;
    this.#spent += cost;
    return { cost, at: now, spent: this.#spent, answered: this.#answered, wasKnown: this.#limit > 0 };
  }

  /** Ends an attempt, with what its reply said of this limit. */
  settle(charge: Charge, reading: RateLimit | undefined): void {
    this.#answered += charge.cost;
    if (!reading?.limit || reading.remaining === undefined) return;
    const { limit, remaining, resetMs } = reading;
    // While both the server's count and ours are close to full, the reading would change nothing that matters.
    const plenty = limit * NEARLY_FULL;
    if (limit === this.#limit && remaining >= plenty && this.#level >= plenty) return;
    this.#learn(charge, { limit, remaining: Math.min(remaining, limit), resetMs });
  }

  #learn(charge: Charge, { limit, remaining, resetMs }: RateLimit & { limit: number; remaining: number }): void {
    const now = performance.now();
    const isNew = limit !== this.#limit;
    const ownCount = isNew ? limit : this.#levelNow(now);
    const used = limit - remaining;
    // Headers are rounded, so an emptier bucket gives a truer rate.
    if (isNew || used > this.#rateBasis || used >= limit / 2) this.#learnRate(limit, used, resetMs);

    // A reading dates from when its request arrived, and replies come out of order, so it gives only bounds. The upper
    // one brings our count down when others use the same key. The lower one supposes that the server had counted no
    // other open request yet, and brings our count up when we have guessed too many tokens.
    const atMost = remaining + (now - charge.at) * this.#perMs - (this.#spent - charge.spent);
    const atLeast = remaining - (this.#spent - charge.answered - charge.cost);
    this.#level = Math.max(Math.min(ownCount, atMost), atLeast, 0);
    this.#levelAt = now;
  }

  /** After a rejection that our count did not foresee. Headroom delays requests once, and does not lower their rate. */
  leaveMoreRoom({ cost, wasKnown }: Charge, reading: RateLimit | undefined): void {
    if (!wasKnown || reading?.remaining === undefined || reading.remaining >= cost) return;
    this.#headroom = Math.min((this.#headroom + cost) * 2, this.#limit / 4);
  }

  /** The reset is the time until the bucket is full. */
  #learnRate(limit: number, used: number, resetMs: number | undefined): void {
    if (limit !== this.#limit) {
      this.#limit = limit;
      this.#perMs = limit / MINUTE_MS;
      this.#rateBasis = 0;
      this.#headroom = 0;
    }
    if (!resetMs || used === 0) return;
    this.#perMs = used / resetMs;
    this.#rateBasis = used;
  }

  #levelNow(now: number): number {
    return Math.min(this.#level + (now - this.#levelAt) * this.#perMs, this.#limit);
  }
}
