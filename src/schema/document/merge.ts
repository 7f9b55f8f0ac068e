import { asObject, isObject, type JsonObject } from '../../core/json.ts';

export function listOf(value: unknown): unknown[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

const both = (a: unknown, b: unknown): unknown => ({ allOf: [a, b] });
const allowsAll = (schema: unknown): boolean => Object.keys(asObject(schema)).length === 0;
const larger = (a: unknown, b: unknown): number => Math.max(Number(a), Number(b));
const smaller = (a: unknown, b: unknown): number => Math.min(Number(a), Number(b));
const withIntegers = (types: unknown): unknown[] => listOf(types).flatMap((t) => (t === 'number' ? [t, 'integer'] : t));

const COMBINERS: Record<string, (a: unknown, b: unknown) => unknown> = {
  type(a, b) {
    const common = withIntegers(a).filter((type) => withIntegers(b).includes(type));
    return common.includes('number') ? common.filter((type) => type !== 'integer') : [...new Set(common)];
  },
  properties(a, b) {
    const merged = new Map(isObject(a) ? Object.entries(a) : []);
    for (const [key, schema] of isObject(b) ? Object.entries(b) : []) {
      merged.set(key, merged.has(key) ? both(merged.get(key), schema) : schema);
    }
    return Object.fromEntries(merged);
  },
  enum: (a, b) => listOf(a).filter((value) => listOf(b).includes(value)),
  required: (a, b) => [...new Set([...listOf(a), ...listOf(b)])],
  anyOf: (a, b) => listOf(a).map((option) => both(option, { anyOf: b })),
  items: both,
  additionalProperties(a, b) {
    if (a === false || b === false) return false;
    return allowsAll(a) ? b : allowsAll(b) ? a : both(a, b);
  },
  description: (a) => a,
  title: (a) => a,
  default: (a) => a,
  minimum: larger,
  exclusiveMinimum: larger,
  minItems: larger,
  minLength: larger,
  maximum: smaller,
  exclusiveMaximum: smaller,
  maxItems: smaller,
  maxLength: smaller,
};

/**
 * One schema that asks for what both do, since strict mode has no `allOf`. Neither may hold a `$ref`. Keywords that
 * cannot be combined, such as a second `pattern`, are left in the result's `allOf`.
 */
export function mergeSchemas(first: JsonObject, second: JsonObject): JsonObject {
  const merged = { ...second, ...first };
  const leftOver = [...listOf(first.allOf), ...listOf(second.allOf)];
  for (const [keyword, value] of Object.entries(second)) {
    if (keyword === 'allOf' || !Object.hasOwn(first, keyword) || first[keyword] === value) continue;
    const combine = Object.hasOwn(COMBINERS, keyword) ? COMBINERS[keyword] : undefined;
    if (combine) merged[keyword] = combine(first[keyword], value);
    else if (JSON.stringify(first[keyword]) !== JSON.stringify(value)) leftOver.push({ [keyword]: value });
  }
  return leftOver.length > 0 ? { ...merged, allOf: leftOver } : merged;
}
