import { ResponsesError, usageError } from '../errors.ts';

/** Caps on what a server can make us hold. Sizes count characters after decompression: bytes, for ASCII. */
export interface Limits {
  /** One stream event. Default 64 Mi. */
  maxEventSize: number;
  /** A JSON reply, or the output of one stream. Default 128 Mi. */
  maxBodySize: number;
  /** The body of an HTTP error. Default 1 Mi. */
  maxErrorBodySize: number;
  /** Output items in a response, and streamed parts or annotations in one of them. Default 100,000. */
  maxItems: number;
}

const MI = 1024 * 1024;

export const DEFAULT_LIMITS: Limits = {
  maxEventSize: 64 * MI,
  maxBodySize: 128 * MI,
  maxErrorBodySize: MI,
  maxItems: 100_000,
};

export function resolveLimits(given?: Partial<Limits>): Limits {
  if (!given) return DEFAULT_LIMITS;
  const chosen = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name, value] of chosen) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      throw usageError(`There is no limit called ${name}. The limits are ${Object.keys(DEFAULT_LIMITS).join(', ')}.`);
    }
    if (typeof value !== 'number' || !(value > 0)) throw usageError(`limits.${name} must be a number above 0.`);
  }
  return { ...DEFAULT_LIMITS, ...Object.fromEntries(chosen) };
}

export function limitError(subject: string, name: keyof Limits, value: number): ResponsesError {
  return new ResponsesError(`${subject} is over limits.${name} (${value}). Raise that limit if this is expected.`, {
    kind: 'limit',
  });
}
