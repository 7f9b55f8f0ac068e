import type { RateLimit } from '../../protocol/http-info.ts';

const MINUTE_MS = 60_000;
/** Our clock and the server's disagree by a request's time on the way, so this much refill is left unused. */
const MARGIN_MS = 250;
const MAX_MARGIN_SHARE = 0.05;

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

  waitMs(cost: number, now: number): number {
    if (this.#limit === 0) return 0;
    const margin = Math.min(this.#perMs * MARGIN_MS, this.#limit * MAX_MARGIN_SHARE);
    return (Math.min(cost + margin + this.#headroom, this.#limit) - this.#levelNow(now)) / this.#perMs;
  }

  spend(cost: number, now: number): Charge {
    this.#setLevel(this.#levelNow(now) - cost, now);
    this.#spent += cost;
    return { cost, at: now, spent: this.#spent, answered: this.#answered, wasKnown: this.#limit > 0 };
  }

  /** Ends an attempt, with what its reply said of this limit. */
  settle(charge: Charge, reading: RateLimit | undefined, now: number): void {
    this.#answered += charge.cost;
    if (!reading?.limit || reading.remaining === undefined) return;
    const { limit, resetMs } = reading;
    const remaining = Math.min(reading.remaining, limit);
    const isNew = limit !== this.#limit;
    const ownCount = isNew ? limit : this.#levelNow(now);
    this.#learnRate(limit, limit - remaining, resetMs);

    // A reading dates from when its request arrived, and replies come out of order, so it gives only bounds. The upper
    // one brings our count down when others use the same key. The lower one supposes that the server had counted no
    // other open request yet, and brings our count up when we have guessed too many tokens.
    const atMost = remaining + (now - charge.at) * this.#perMs - (this.#spent - charge.spent);
    const atLeast = remaining - (this.#spent - charge.answered - charge.cost);
    this.#setLevel(Math.max(Math.min(ownCount, atMost), atLeast), now);
  }

  /** After a rejection that our count did not foresee. Headroom delays requests once, and does not lower their rate. */
  leaveMoreRoom({ cost, wasKnown }: Charge, reading: RateLimit | undefined): void {
    if (!wasKnown || reading?.remaining === undefined || reading.remaining >= cost) return;
    this.#headroom = Math.min((this.#headroom + cost) * 2, this.#limit / 4);
  }

  /** The reset is the time until the bucket is full. Headers are rounded, so an emptier bucket gives a truer rate. */
  #learnRate(limit: number, used: number, resetMs: number | undefined): void {
    if (limit !== this.#limit) {
      this.#limit = limit;
      this.#perMs = limit / MINUTE_MS;
      this.#rateBasis = 0;
      this.#headroom = 0;
    }
    if (!resetMs || used === 0 || used < Math.min(this.#rateBasis, limit / 2)) return;
    this.#perMs = used / resetMs;
    this.#rateBasis = used;
  }

  #levelNow(now: number): number {
    return Math.min(this.#level + (now - this.#levelAt) * this.#perMs, this.#limit);
  }

  /** A server turns away what does not fit, so its bucket is never overdrawn. */
  #setLevel(level: number, now: number): void {
    this.#level = Math.max(level, 0);
    this.#levelAt = now;
  }
}
