import { isObject } from '../core/json.ts';
import { checkOptionNames, numberOption } from '../core/option-checks.ts';
import { usageError } from '../errors.ts';
import { countTokens } from './reading.ts';
import { Rejection } from './rejection.ts';
import type { RecordedRequest } from './request.ts';

/** Rate limits as OpenAI keeps them: for each key and model, a bucket that starts full and refills steadily. */
export interface ScriptedRateLimits {
  /** How many requests a window allows. Default: no limit. */
  requests?: number | undefined;
  /** How many tokens a window allows. A request counts as its input or `max_output_tokens`, whichever is more. */
  tokens?: number | undefined;
  /** How long an empty bucket takes to fill. Default: 60,000. */
  windowMs?: number | undefined;
}

const UNITS = ['requests', 'tokens'] as const;

interface Bucket {
  unit: (typeof UNITS)[number];
  limit: number;
  level: number;
  at: number;
}

/** Counts the requests that run a model, and rejects those that do not fit. */
export class RateLimiter {
  readonly #limits: ScriptedRateLimits;
  readonly #windowMs: number;
  readonly #buckets = new Map<string, Bucket[]>();
  readonly #headers = new WeakMap<RecordedRequest, Record<string, string>>();

  constructor(limits: ScriptedRateLimits = {}) {
    if (!isObject(limits as unknown)) throw usageError('rateLimits must be an object, such as { requests: 500 }.');
    checkOptionNames(limits, { owner: 'rateLimits', known: [...UNITS, 'windowMs'] });
    for (const unit of UNITS) if (limits[unit] !== undefined) numberOption(`rateLimits.${unit}`, limits[unit], 1);
    this.#limits = { ...limits };
    this.#windowMs = numberOption('rateLimits.windowMs', limits.windowMs ?? 60_000, 1);
  }

  /** Charges for the request, or throws its `Rejection`. */
  admit(request: RecordedRequest): void {
    if (request.method !== 'POST' || !/^\/responses(\/compact)?$/.test(request.path)) return;
    const buckets = this.#refilledBuckets(request);
    const costOf = ({ unit }: Bucket): number => (unit === 'requests' ? 1 : tokensOf(request));
    const short = buckets.filter((bucket) => bucket.level < costOf(bucket));
    if (short.length === 0) for (const bucket of buckets) bucket.level -= costOf(bucket);
    this.#headers.set(request, Object.fromEntries(buckets.flatMap((bucket) => this.#describe(bucket))));

    const waitFor = (bucket: Bucket): number => this.#msUntil(bucket, costOf(bucket));
    const [worst] = short.sort((a, b) => waitFor(b) - waitFor(a));
    if (!worst) return;
    const details = { status: 429, type: worst.unit, code: 'rate_limit_exceeded' };
    const figures = `on ${worst.unit}: Limit ${worst.limit}, Requested ${costOf(worst)}.`;
    if (costOf(worst) > worst.limit) throw new Rejection(`Request too large ${figures}`, details);
    const retryAfterMs = waitFor(worst);
    const message = `Rate limit reached ${figures} Please try again in ${retryAfterMs}ms.`;
    throw new Rejection(message, { ...details, retryAfterMs });
  }

  /** The limits as they stood when the request arrived, however late its reply is. */
  headersFor(request: RecordedRequest): Record<string, string> | undefined {
    return this.#headers.get(request);
  }

  #refilledBuckets({ headers, body }: RecordedRequest): Bucket[] {
    const at = performance.now();
    const name = JSON.stringify([headers.authorization, headers['api-key'], body.model]);
    const buckets =
      this.#buckets.get(name) ??
      UNITS.flatMap((unit) => {
        const limit = this.#limits[unit] ?? Number.POSITIVE_INFINITY;
        return Number.isFinite(limit) ? { unit, limit, level: limit, at } : [];
      });
    this.#buckets.set(name, buckets);
    for (const bucket of buckets) {
      bucket.level = Math.min(bucket.level + ((at - bucket.at) * bucket.limit) / this.#windowMs, bucket.limit);
      bucket.at = at;
    }
    return buckets;
  }

  #describe(bucket: Bucket): [string, string][] {
    const resetMs = this.#msUntil(bucket, bucket.limit);
    return [
      [`x-ratelimit-limit-${bucket.unit}`, `${bucket.limit}`],
      [`x-ratelimit-remaining-${bucket.unit}`, `${Math.floor(bucket.level)}`],
      [`x-ratelimit-reset-${bucket.unit}`, resetMs < 1000 ? `${resetMs}ms` : `${resetMs / 1000}s`],
    ];
  }

  #msUntil({ level, limit }: Bucket, wanted: number): number {
    return Math.ceil(((wanted - level) * this.#windowMs) / limit);
  }
}

function tokensOf({ history, body }: RecordedRequest): number {
  const input = countTokens(body.instructions ? [body.instructions, ...history] : history);
  return Math.max(input, Number(body.max_output_tokens) || 0);
}
