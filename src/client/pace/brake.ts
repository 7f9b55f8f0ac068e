import { ResponsesError } from '../../errors.ts';

/** The rejected request comes back when the pause ends. This lets it join the queue before another takes its room. */
const RETURN_MS = 5;
const FIRST_GAP_MS = 100;
const MAX_GAP_MS = 10_000;
/** A doubled gap is back where it was after 35 requests, so at most about that share is spent on finding the limit. */
const GAP_KEPT_BY_EACH_REQUEST = 0.98;
const GAP_HALF_LIFE_MS = 20_000;

/** What a queue knows of a rejection for too many requests. */
export interface Rejected {
  /** Only these fields are kept, because the whole error holds another caller's request. */
  error: Pick<ResponsesError, 'kind' | 'status' | 'code' | 'retryAfterMs'>;
  pauseMs: number;
  sentAt: number;
  isRetry: boolean;
  /** Whether it went before the limit was known, and its headers show that limit. The allowances then suffice. */
  isExplained: boolean;
}

/**
 * Stops a queue after a rate-limit rejection. If everyone set off together when the pause ends, all but a few would be
 * rejected again. So they leave with a gap between them, which grows at each new rejection and shrinks meanwhile.
 */
export class Brake {
  #pausedAt = 0;
  #pausedUntil = 0;
  /** The longest wait that the server itself has named. */
  #asked: (Pick<ResponsesError, 'kind' | 'status' | 'code'> & { until: number }) | undefined;
  #gapMs = 0;
  #lastLeftAt = 0;

  apply(
    { error: { kind, status, code, retryAfterMs }, pauseMs, sentAt, isRetry, isExplained }: Rejected,
    now: number,
  ): void {
    const until = now + pauseMs;
    this.#pausedUntil = Math.max(this.#pausedUntil, until + RETURN_MS);
    if (retryAfterMs !== undefined && until > (this.#asked?.until ?? 0)) this.#asked = { kind, status, code, until };
    // Requests that were already on their way say nothing about the gap that has been in force since.
    if (isExplained || sentAt < this.#pausedAt) return;
    this.#pausedAt = now;
    // A retry has few attempts left, so the gap must become wide enough before they run out.
    const widened = this.#gapMs * (isRetry ? 4 : 2);
    this.#gapMs = Math.min(Math.max(widened, Math.min(pauseMs, FIRST_GAP_MS)), MAX_GAP_MS);
  }

  waitMs(now: number): number {
    return Math.max(this.#pausedUntil, this.#lastLeftAt + this.#gapMs) - now;
  }

  /** The part of the wait that is the server's word and not our estimate. */
  askedMs(now: number): number {
    return this.#asked ? this.#asked.until - now : 0;
  }

  /** The error for a request that the server's wait puts further off than `maxRetryDelayMs`, if it does. */
  tooLong(maxRetryDelayMs: number, now: number): ResponsesError | undefined {
    if (!this.#asked || this.askedMs(now) <= maxRetryDelayMs) return undefined;
    const { until, ...details } = this.#asked;
    return new ResponsesError('The request was not sent, because an earlier one met a rate limit that still holds.', {
      ...details,
      retryable: true,
      retryAfterMs: Math.ceil(until - now),
      unsent: true,
    });
  }

  noteDeparture(now: number): void {
    if (this.#gapMs > 0) {
      const elapsedMs = Math.max(now - Math.max(this.#lastLeftAt, this.#pausedUntil), 0);
      const gapMs = this.#gapMs * GAP_KEPT_BY_EACH_REQUEST * 0.5 ** (elapsedMs / GAP_HALF_LIFE_MS);
      this.#gapMs = gapMs < 1 ? 0 : gapMs;
    }
    this.#lastLeftAt = now;
  }
}
