// What a schema asks of a value itself, as opposed to its members.
import { format as FORMATS, validate } from '@cfworker/json-schema';
import { isObject, type JsonObject } from '../../core/json.ts';
import { excerpt } from '../../errors.ts';
import { hasType } from '../json-value.ts';
import { matchesPattern } from './patterns.ts';

/** One keyword that a value breaks. */
export interface Fault {
  keyword: string;
  message: string;
}

/**
 * The keywords that the library checks for us. Of the others, its `uniqueItems` is quadratic, its `url` format is
 * exponential, it runs every pattern in Unicode mode, and it words `maxProperties` as a minimum.
 */
const LIBRARY_KEYWORDS = [
  ...['type', 'const', 'enum', 'required', 'dependentRequired', 'minProperties', 'minItems', 'maxItems'],
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'minLength', 'maxLength'],
];
const libraryParts = new WeakMap<JsonObject, { part: JsonObject; onlyType: boolean }>();

export function faultsOf(value: unknown, schema: JsonObject): Fault[] {
  const faults = libraryFaults(value, schema);
  const { pattern, format, uniqueItems, maxProperties } = schema;
  if (typeof value === 'string') {
    if (typeof pattern === 'string' && !matchesPattern(value, pattern, schema)) {
      faults.push({ keyword: 'pattern', message: `String does not match the pattern ${excerpt(pattern, 120)}` });
    }
    if (typeof format === 'string' && !hasFormat(value, format)) {
      faults.push({ keyword: 'format', message: `String does not match format "${format}".` });
    }
  } else if (Array.isArray(value)) {
    const repeated = uniqueItems ? firstRepeat(value) : undefined;
    if (repeated) faults.push({ keyword: 'uniqueItems', message: `Duplicate items at ${repeated.join(' and ')}.` });
  } else if (isObject(value) && typeof maxProperties === 'number' && Object.keys(value).length > maxProperties) {
    faults.push({ keyword: 'maxProperties', message: `Instance has more than ${maxProperties} properties.` });
  }
  return faults;
}

function libraryFaults(value: unknown, schema: JsonObject): Fault[] {
  let known = libraryParts.get(schema);
  if (!known) {
    const part = Object.fromEntries(Object.entries(schema).filter(([keyword]) => LIBRARY_KEYWORDS.includes(keyword)));
    // In draft 7, a dependency is either a list of keys or a schema.
    const lists = Object.entries(schema.dependencies ?? {}).filter(([, dependency]) => Array.isArray(dependency));
    if (lists.length > 0) part.dependencies = Object.fromEntries(lists);
    known = { part, onlyType: Object.keys(part).length === 1 };
    libraryParts.set(schema, known);
  }
  // Most schemas ask only for a type, and a call to the library costs many times what this test does.
  if (known.onlyType && hasType(value, known.part.type)) return [];
  return validate(value, known.part, '2020-12', {}).errors.map(({ keyword, error }) => ({ keyword, message: error }));
}

function hasFormat(text: string, format: string): boolean {
  // JSON Schema does not define `url`. Those who write it mean any address, local ones included.
  if (format === 'url') return /^[a-z][a-z\d+.-]*:\/\/\S+$/i.test(text) && URL.canParse(text);
  return !Object.hasOwn(FORMATS, format) || FORMATS[format]?.(text) !== false;
}

function firstRepeat(items: unknown[]): [number, number] | undefined {
  const positions = new Map<string, number>();
  for (const [at, item] of items.entries()) {
    const text = JSON.stringify(item, withSortedKeys);
    const earlier = positions.get(text);
    if (earlier !== undefined) return [earlier, at];
    positions.set(text, at);
  }
  return undefined;
}

function withSortedKeys(_: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
