import { ResponsesError } from '../errors.ts';

/** A JSON object whose fields have not been checked. */
export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `value` if it is an object, else an empty one. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** `value` if it is an array, else an empty one. */
export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The objects in `value`, if it is an array. */
export function asObjects(value: unknown): JsonObject[] {
  return asList(value).filter(isObject);
}

/** The fields whose value is not `undefined`, so that spreading them over others unsets nothing. */
export function definedFields<T extends object>(fields: T): Partial<T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** `value` if it can serve as an index. */
export function asIndex(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

/**
 * Roughly how long the value is as JSON, never more, plus `overhead` for each value in it. It does not recurse, since
 * a server chooses the depth.
 */
export function sizeOf(value: unknown, overhead = 0): number {
  let size = 0;
  for (const pending = [value]; pending.length > 0; ) {
    const next = pending.pop();
    size += overhead + (typeof next === 'string' ? next.length : 1);
    if (typeof next === 'object' && next !== null) for (const member of Object.values(next)) pending.push(member);
  }
  return size;
}

/** Writes a server's value out again. `JSON.parse` reads any depth, but `JSON.stringify` recurses. */
export function toJsonText(value: object): string {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new ResponsesError('The response is nested too deeply to be written as JSON.', { kind: 'limit' });
  }
}

/**
 * JSON with U+FFFD in place of each half of a character, such as `slice()` leaves of an emoji. llama.cpp answers 500 to
 * those. `JSON.stringify` escapes exactly these halves, so one search shows that most texts need no more work.
 */
export function wellFormedJson(value: object): string {
  const text = JSON.stringify(value);
  if (!text.includes('\\ud')) return text;
  // An escaped backslash is matched too, so that the letters after one are not taken for an escape.
  return text.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (found) => (found.length === 2 ? found : '\ufffd'));
}

/** The value of a JSON text, or `undefined` when the text is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const MAX_COPY_DEPTH = 256;

/** Copies the arrays and plain objects in a value, and shares all else. Strings are shared too, so it is cheap. */
export function copyData<T>(value: T, ancestors: unknown[] = []): T {
  if (typeof value !== 'object' || value === null) return value;
  const isData = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  // A value that holds itself, or would overflow the stack, is left for `JSON.stringify` to refuse.
  if (!isData || ancestors.includes(value) || ancestors.length >= MAX_COPY_DEPTH) return value;
  ancestors.push(value);
  const copy = Array.isArray(value) ? value.map((member) => copyData(member, ancestors)) : { ...(value as JsonObject) };
  if (isObject(copy)) for (const key of Object.keys(copy)) copy[key] = copyData(copy[key], ancestors);
  ancestors.pop();
  return copy as T;
}

/** Deep equality, whatever the order of the keys. It does not walk the parts that the two share. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    // A difference is nearly always at the end.
    return a.findLastIndex((item, index) => !isSameJson(item, b[index])) === -1;
  }
  // Parsed JSON that is neither a scalar nor an array is a plain object.
  const [left, right] = [a as JsonObject, b as JsonObject];
  const keys = Object.keys(left);
  return (
    keys.length === Object.keys(right).length && keys.every((key) => key in right && isSameJson(left[key], right[key]))
  );
}
