// `JSON.parse` turns 1234567890123456789 into 1234567890123456800 without a word, and Node 20 cannot show a reviver the
// digits. So such numbers are found in the text.

/** Any decimal of this many significant digits is printed by JavaScript as it was written. */
const ALWAYS_KEPT_DIGITS = 15;
/** A number cannot reach 2^53 without 16 digits in a row or an exponent. */
const MAY_BE_LONG = /\d{16}|\d[eE]\+?\d/;
/** Strings are not matched whole, because one with millions of escapes would overflow the engine's stack. */
const TOKENS = /\\.|["[\]{}]|-?\d[\d.eE+-]*/g;

/**
 * Whether a JSON number is 2^53 or more in size and loses digits in JavaScript. 6.02e23 and 10000000000000000000 lose
 * none. Smaller numbers do not count, since rounding a fraction is what everyone expects of them.
 */
export function isLongNumber(written: string): boolean {
  const value = Math.abs(Number(written));
  if (!(value > Number.MAX_SAFE_INTEGER)) return false;
  if (value === Infinity) return true;
  const digits = significantDigits(written);
  if (digits.length <= ALWAYS_KEPT_DIGITS) return false;
  if (digits !== significantDigits(String(value))) return true;
  // An id such as 1234567890123456800 is printed as written, but it is held as another, and has been rounded already.
  return !/e/i.test(written) && digits !== significantDigits(String(BigInt(value)));
}

function significantDigits(written: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(written.replace(/e.*|\./gi, ''))?.[0] ?? '';
}

/** Whether a JSON text holds a number that `JSON.parse` would change. */
export function hasLongNumber(json: string): boolean {
  return replaceLongNumbers(json, '') !== json;
}

/** A JSON text with `replacement` in the place of each number that `JSON.parse` would change. */
export function replaceLongNumbers(json: string, replacement: string): string {
  if (!MAY_BE_LONG.test(json)) return json;
  let replaced = '';
  let copied = 0;
  for (const { token, at } of numbersAndBrackets(json)) {
    if (!isLongNumber(token)) continue;
    replaced += json.slice(copied, at) + replacement;
    copied = at + token.length;
  }
  return replaced + json.slice(copied);
}

/** The numbers and brackets of a JSON text that are not inside a string, each with its position. */
export function* numbersAndBrackets(json: string): Generator<{ token: string; at: number }> {
  let inString = false;
  for (const { 0: token, index: at } of json.matchAll(TOKENS)) {
    if (token === '"') inString = !inString;
    else if (!inString) yield { token, at };
  }
}
