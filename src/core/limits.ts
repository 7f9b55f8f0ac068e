import { ResponsesError } from '../errors.ts';
import { definedFields } from './json.ts';
import { checkOptionNames, numberOption } from './option-checks.ts';
import type { Optional } from './optional.ts';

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

export function resolveLimits(given?: Optional<Limits>): Limits {
  if (!given) return DEFAULT_LIMITS;
  checkOptionNames(given, { owner: 'limits', known: Object.keys(DEFAULT_LIMITS) });
  const chosen = definedFields(given);
  for (const [name, value] of Object.entries(chosen)) numberOption(`limits.${name}`, value, 1);
  return { ...DEFAULT_LIMITS, ...chosen };
}

export function limitError(subject: string, name: keyof Limits, value: number): ResponsesError {
  return new ResponsesError(`${subject} is over limits.${name} (${value}). Raise that limit if this is expected.`, {
    kind: 'limit',
  });
}

/**
 * Gives a function that takes each piece of a JSON text, and says whether the text has become too large. One character
 * beyond Latin-1 doubles the memory that the whole text takes, so such a text counts twice against the default limit.
 */
export function tooLargeTest(maxSize: number): (piece: string) => boolean {
  let length = 0;
  let isWide = false;
  return (piece) => {
    length += piece.length;
    isWide ||= /[\u0100-\uffff]/.test(piece);
    return length > maxSize || (isWide && 2 * length > Math.max(maxSize, DEFAULT_LIMITS.maxBodySize));
  };
}
