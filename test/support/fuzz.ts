import fc from 'fast-check';
import { test } from 'vitest';

const seconds = Number(process.env.FUZZ_SECONDS ?? 0);

/** A property test that is quick by default, and runs for FUZZ_SECONDS when that is set. */
export function fuzz(name, property, quickRuns = 300) {
  const budget = seconds ? { numRuns: 1e9, interruptAfterTimeLimit: seconds * 1000 } : { numRuns: quickRuns };
  test(name, { timeout: (seconds + 120) * 1000 }, () => fc.assert(property, budget));
}
