import { onAbort, startTimer, type Timer } from '../../core/abort.ts';
import { abortedError, type ResponsesError } from '../../errors.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import { timeUntilRoomMs } from '../../protocol/reply-headers.ts';
import { type Charge, GivenAllowance, LearnedAllowance } from './allowance.ts';
import { Brake, type Rejected } from './brake.ts';
import { Line } from './line.ts';
import type { PaceOptions } from './options.ts';

/** An attempt that wants to be sent. */
export interface Demand {
  tokens: number;
  /** How many attempts of the same request have failed. */
  failures: number;
  maxRetryDelayMs: number;
}

/** An attempt that a queue has let go. */
export interface Pass {
  queue: PaceQueue;
  requests: Charge;
  tokens: Charge;
  isSettled: boolean;
}

interface Waiter extends Demand {
  /** When it reached the front. */
  firstSince?: number;
  /** Takes it out of its line, and settles its promise. */
  leave(outcome: Pass | ResponsesError): void;
}

/** The attempts that share one rate limit. They go in order of arrival, except that those who have failed more go first. */
export class PaceQueue {
  readonly #requests = new LearnedAllowance();
  readonly #tokens = new LearnedAllowance();
  readonly #givenRequests: GivenAllowance | undefined;
  readonly #givenTokens: GivenAllowance | undefined;
  /** Absent until the first rejection. */
  #brake: Brake | undefined;
  readonly #laterRetries = new Line<Waiter>();
  readonly #firstRetries = new Line<Waiter>();
  readonly #newcomers = new Line<Waiter>();
  #waiting = 0;
  #timer: Timer | undefined;

  constructor({ requestsPerMinute, tokensPerMinute }: PaceOptions) {
    if (requestsPerMinute) this.#givenRequests = new GivenAllowance(requestsPerMinute);
    if (tokensPerMinute) this.#givenTokens = new GivenAllowance(tokensPerMinute);
  }

  get isEmpty(): boolean {
    return this.#waiting === 0;
  }

  /** A pass, if there is no need to wait. This is all that runs while no limit is near. */
  passAtOnce(tokens: number): Pass | undefined {
    const now = performance.now();
    if (this.#waiting > 0) return undefined;
    const isUnbound = !this.#brake && !this.#givenRequests && !this.#givenTokens;
    const isFar = isUnbound && this.#requests.isFarOff(1) && this.#tokens.isFarOff(tokens);
    const isFree = isFar || (this.#estimatedMs(tokens, now) <= 0 && this.#bindingMs(tokens, now) <= 0);
    return isFree ? this.#pass(tokens, now) : undefined;
  }

  /** Resolves when the attempt's turn has come. */
  wait(demand: Demand, signal: AbortSignal): Promise<Pass> {
    return new Promise((resolve, reject) => {
      const tooLong = this.#brake?.tooLong(demand.maxRetryDelayMs, performance.now());
      if (tooLong || signal.aborted) return reject(tooLong ?? abortedError(signal.reason));
      const { members } = [this.#newcomers, this.#firstRetries][demand.failures] ?? this.#laterRetries;
      const waiter: Waiter = {
        ...demand,
        leave: (outcome) => {
          if (members.delete(waiter)) this.#waiting--;
          stopListening();
          if (outcome instanceof Error) reject(outcome);
          else resolve(outcome);
        },
      };
      const stopListening = onAbort(signal, () => {
        waiter.leave(abortedError(signal.reason));
        // One signal can stop many waiters. None of them should be let go while the others are being told.
        queueMicrotask(() => this.#advance());
      });
      members.add(waiter);
      this.#waiting++;
      this.#advance();
    });
  }

  /** Takes note that an attempt has had its reply, or will have none. Only the first call for a pass counts. */
  settle(pass: Pass, http: HttpInfo | undefined): void {
    if (pass.isSettled) return;
    pass.isSettled = true;
    this.#requests.settle(pass.requests, http?.rateLimits.requests);
    this.#tokens.settle(pass.tokens, http?.rateLimits.tokens);
    if (this.#waiting > 0) this.#advance();
  }

  /** Holds everyone back after a rate-limit rejection, and fails those who may not wait that long. */
  pause(pass: Pass, error: ResponsesError, { pauseMs, isRetry }: Pick<Rejected, 'pauseMs' | 'isRetry'>): void {
    const now = performance.now();
    const limits = error.http?.rateLimits;
    this.#requests.leaveMoreRoom(pass.requests, limits?.requests);
    this.#tokens.leaveMoreRoom(pass.tokens, limits?.tokens);
    const wasBlind = !pass.requests.wasKnown && !pass.tokens.wasKnown;
    const isExplained = wasBlind && limits !== undefined && timeUntilRoomMs(limits, pass.tokens.cost) > 0;
    this.#brake ??= new Brake();
    this.#brake.apply({ error, pauseMs, isRetry, sentAt: pass.requests.at, isExplained }, now);
    for (const waiter of [...this.#laterRetries.members, ...this.#firstRetries.members, ...this.#newcomers.members]) {
      const tooLong = this.#brake.tooLong(waiter.maxRetryDelayMs, now);
      if (tooLong) waiter.leave(tooLong);
    }
    this.#advance();
  }

  /** Lets go everyone whose turn has come, and sets the timer for the next. */
  #advance(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const now = performance.now();
    for (;;) {
      const waiter = this.#laterRetries.first ?? this.#firstRetries.first ?? this.#newcomers.first;
      if (!waiter) return;
      waiter.firstSince ??= now;
      // Our own estimate may be wrong, so after `maxRetryDelayMs` the server gets to decide.
      const patienceMs = waiter.firstSince + waiter.maxRetryDelayMs - now;
      const estimatedMs = Math.min(this.#estimatedMs(waiter.tokens, now), patienceMs);
      const waitMs = Math.max(estimatedMs, this.#bindingMs(waiter.tokens, now));
      if (waitMs > 0) {
        this.#timer = startTimer(Math.ceil(waitMs), () => this.#advance());
        return;
      }
      waiter.leave(this.#pass(waiter.tokens, now));
    }
  }

  #estimatedMs(tokens: number, now: number): number {
    return Math.max(this.#requests.waitMs(1, now), this.#tokens.waitMs(tokens, now), this.#brake?.waitMs(now) ?? 0);
  }

  /** The wait that the server or the user has named. */
  #bindingMs(tokens: number, now: number): number {
    return Math.max(
      this.#brake?.askedMs(now) ?? 0,
      this.#givenRequests?.waitMs(1, now) ?? 0,
      this.#givenTokens?.waitMs(tokens, now) ?? 0,
    );
  }

  #pass(tokens: number, now: number): Pass {
    this.#brake?.noteDeparture(now);
    this.#givenRequests?.spend(1, now);
    this.#givenTokens?.spend(tokens, now);
    return {
      queue: this,
      requests: this.#requests.spend(1, now),
      tokens: this.#tokens.spend(tokens, now),
      isSettled: false,
    };
  }
}
