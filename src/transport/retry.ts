import { sleep } from '../core/abort.ts';
import { amendError, type ResponsesError } from '../errors.ts';
import { isRateLimit } from '../protocol/error-signs.ts';
import { timeUntilRoomMs } from '../protocol/reply-headers.ts';

const FIRST_DELAY_MS = 500;
const LAST_DELAY_MS = 8000;

/** A failed attempt that is about to be made again. */
export interface RetryInfo {
  /** What went wrong. */
  error: ResponsesError;
  /** Which attempt failed, from 1. */
  attempt: number;
  /** The wait before the next one. */
  delayMs: number;
}

interface RetryPolicy {
  maxRetries: number;
  maxRetryDelayMs: number;
  /** About how many tokens the request counts for against a rate limit. */
  tokens?: number;
  signal?: AbortSignal;
  onRetry?: (retry: RetryInfo) => void;
}

/** Waits until a failed attempt may be made again, or throws its error if it may not. */
export async function backOff(error: ResponsesError, attempt: number, policy: RetryPolicy): Promise<void> {
  if (!error.retryable || attempt > policy.maxRetries) throw error;
  const asked = error.retryAfterMs;
  // The server's figure is a minimum, so trying sooner would only spend an attempt.
  if (asked !== undefined && asked > policy.maxRetryDelayMs) {
    const note = `The server asks for a wait of ${Math.ceil(asked / 1000)} s, which is over maxRetryDelayMs.`;
    throw amendError(error, {}, `${error.message} ${note}`);
  }
  const delayMs = asked ?? ownDelayMs(error, attempt, policy);
  policy.onRetry?.({ error, attempt, delayMs });
  await sleep(delayMs, policy.signal);
}

/** The wait when the server names none. It is our own estimate, so `maxRetryDelayMs` shortens it and fails nothing. */
export function ownDelayMs(
  { status, code = '', http }: ResponsesError,
  attempt: number,
  policy: Pick<RetryPolicy, 'maxRetryDelayMs' | 'tokens'>,
): number {
  const { maxRetryDelayMs, tokens = 0 } = policy;
  const jitter = Math.random() / 4;
  const growing = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), LAST_DELAY_MS, maxRetryDelayMs) * (1 - jitter);
  const untilRoom = http && isRateLimit({ status, names: [code] }) ? timeUntilRoomMs(http.rateLimits, tokens) : 0;
  // Here the jitter adds, since coming back before there is room would only spend an attempt.
  return Math.max(growing, Math.min(untilRoom + Math.min(untilRoom, LAST_DELAY_MS) * jitter, maxRetryDelayMs));
}
