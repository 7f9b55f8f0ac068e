import { isSameJson } from '../../core/json.ts';
import { JsonParser } from './json-parser.ts';

// A snapshot copies every open array and object, so one per delta would make a long list cost quadratic time.
// Past a small size, the text read since the last snapshot has to pay for the next, which keeps the total linear.
const FREE_MEMBERS = 256;
const MEMBERS_PER_CHARACTER = 2;

/** Turns the deltas of a JSON text into ever fuller values. A value that it has returned never changes. */
export interface PartialReader<T = unknown> {
  /** The latest value, or `undefined` before the first. */
  readonly value: T | undefined;
  /** Reads a delta. Returns a new value, or `undefined` when there is nothing new to show yet. */
  push(delta: string): T | undefined;
  /** Call after the last delta. Returns one more value if some of the text has not been shown. */
  end(): T | undefined;
}

/** A reader that passes each snapshot through `convert`, which must keep unchanged parts identical. */
export function convertingReader<T>(convert: (snapshot: unknown) => T | undefined): PartialReader<T> {
  const parser = new JsonParser();
  let unshownCharacters = 0;
  let latest: T | undefined;

  function take(): T | undefined {
    if (!parser.changed) return undefined;
    unshownCharacters = 0;
    const next = convert(parser.snapshot());
    if (next === undefined || isSameJson(next, latest)) return undefined;
    latest = next;
    return next;
  }

  return {
    get value() {
      return latest;
    },
    push(delta) {
      parser.write(delta);
      unshownCharacters += delta.length;
      const cost = parser.snapshotCost;
      return cost <= FREE_MEMBERS || cost <= unshownCharacters * MEMBERS_PER_CHARACTER ? take() : undefined;
    },
    end() {
      parser.end();
      return take();
    },
  };
}

/**
 * Reads JSON that arrives in pieces, such as the arguments of a function call, in linear time. Strings grow; numbers,
 * literals, keys and escapes appear once whole, and a number above 2^53 that would lose digits appears as a string.
 * Nesting past 256 levels throws a `limit` error.
 */
export function createPartialReader(): PartialReader {
  return convertingReader((snapshot) => snapshot);
}
