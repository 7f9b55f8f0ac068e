import { expect, test } from 'vitest';
import { hasLongNumber, replaceLongNumbers } from '../../src/core/long-numbers.ts';

test.each(
  `9007199254740993 -9007199254740993 1234567890123456789 1234567890123456789.0 1.234567890123456789e18 9007199254740991.5
   12345678901234567890E-1 1152921504606846976 1234567890123456800 1e999 -1E+999`.split(/\s+/),
)('%s would change', (number) => {
  expect(hasLongNumber(`[${number}]`)).toBe(true);
});

test.each(
  `9007199254740991 -9007199254740991.0 9007199254740992 6.02e23 602000000000000000000000 10000000000000000000.00 1e308
   1.7976931348623157e+308 0.12345678901234567890123 1234567890123456789e-10 1e-999`.split(/\s+/),
)('%s keeps what was meant', (number) => {
  expect(hasLongNumber(`[${number}]`)).toBe(false);
});

test('digits inside strings are left alone, whatever their escapes', () => {
  const id = '1234567890123456789';
  const strings = [id, `"${id}`, '\\', '\n'.repeat(3_000_000)].map((text) => JSON.stringify(text)).join();
  expect(replaceLongNumbers(`[${id},${strings},${id}]`, '0') === `[0,${strings},0]`).toBe(true);
});
