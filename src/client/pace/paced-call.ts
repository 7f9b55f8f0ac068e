import { ResponsesError } from '../../errors.ts';
import { isRateLimit } from '../../protocol/error-signs.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import type { OffTheClock } from '../../transport/attempt.ts';
import { ownDelayMs } from '../../transport/retry.ts';
import { accountOf } from './account.ts';
import type { PaceQueue, Pass } from './pace-queue.ts';
import type { Pacer } from './pacer.ts';

/** After a longer wait than this, a short-lived key may have run out. */
const KEY_STAYS_FRESH_MS = 10_000;

type Headers = Record<string, string>;

interface Attempt {
  signal: AbortSignal;
  offTheClock: OffTheClock;
}

interface PacedRequest {
  model: string;
  query: readonly [string, string][];
  tokens: number;
  maxRetryDelayMs: number;
  queueSignal: AbortSignal | undefined;
}

/** One request's dealings with its client's queues, through all of its attempts. */
export class PacedCall {
  readonly #pacer: Pacer;
  readonly #request: PacedRequest;
  /** That of the latest attempt, until it has failed. */
  #pass: Pass | undefined;
  #failures = 0;

  constructor(pacer: Pacer, request: PacedRequest) {
    this.#pacer = pacer;
    this.#request = request;
  }

  /** Whether an attempt with these headers may go now. If not, it must `wait`. */
  goesAtOnce(headers: Headers): boolean {
    if (this.#request.queueSignal?.aborted) return false;
    this.#pass = this.#queueFor(headers).passAtOnce(this.#request.tokens);
    return this.#pass !== undefined;
  }

  /** Waits for the attempt's turn, and gives the headers to send it with. `renew` makes them afresh. */
  async wait(headers: Headers, renew: () => Promise<Headers>, { signal, offTheClock }: Attempt): Promise<Headers> {
    const { tokens, maxRetryDelayMs, queueSignal } = this.#request;
    const since = performance.now();
    const demand = { tokens, maxRetryDelayMs, failures: this.#failures };
    const stop = queueSignal ? AbortSignal.any([signal, queueSignal]) : signal;
    try {
      this.#pass = await offTheClock(this.#queueFor(headers).wait(demand, stop));
    } catch (error) {
      throw queueSignal?.reason instanceof ResponsesError ? queueSignal.reason : error;
    }
    // An attempt that was stopped just as its turn came has no one left to settle its pass.
    if (signal.aborted) this.noteReply(undefined);
    return performance.now() - since > KEY_STAYS_FRESH_MS ? renew() : headers;
  }

  noteReply(http: HttpInfo | undefined): void {
    this.#pass?.queue.settle(this.#pass, http);
  }

  /** Only the first report of an attempt's failure counts. A rate limit can come under a 200 too, after `noteReply`. */
  noteFailure(error: ResponsesError): void {
    const pass = this.#pass;
    if (!pass) return;
    this.#pass = undefined;
    this.#failures++;
    const { retryable, status, code = '', retryAfterMs } = error;
    // A spent quota and a request that is too large are 429s as well, but no pause would help with them.
    if (retryable && isRateLimit({ status, names: [code] })) {
      const pauseMs = retryAfterMs ?? ownDelayMs(error, this.#failures, this.#request);
      pass.queue.pause(pass, error, { pauseMs, isRetry: this.#failures > 1 });
    }
    pass.queue.settle(pass, error.http);
  }

  /** `headers` are those of the attempt, so a key from a function or from a call's own headers counts. */
  #queueFor(headers: Headers): PaceQueue {
    return this.#pacer.queueFor(accountOf(headers, this.#request.query), this.#request.model);
  }
}
