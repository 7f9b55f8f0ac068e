import * as z from 'zod/mini';
import { isObject } from '../../core/json.ts';

type Test = (value: unknown) => boolean;

/**
 * Makes a function that tells whether a value fits a schema. zod builds a result for every field, which takes several
 * times as long, so it is asked only to explain a value that does not fit. Its own compiler would add
 * 60 KB to the root entry, and needs `eval`.
 */
export function quickTestOf(schema: z.core.$ZodType): Test {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'custom') return (value) => Boolean(def.fn(value));
  if (def.checks?.length) return (value) => z.validate(schema, value);
  if (def.type === 'string') return (value) => typeof value === 'string';
  if (def.type === 'boolean') return (value) => typeof value === 'boolean';
  if (def.type === 'number') return Number.isFinite;
  if (def.type === 'optional' || def.type === 'nullable') {
    const [inner, blank] = [quickTestOf(def.innerType), def.type === 'optional' ? undefined : null];
    return (value) => value === blank || inner(value);
  }
  if (def.type !== 'object') return (value) => z.validate(schema, value);
  const fields = Object.entries(def.shape).map(([name, field]) => ({
    name,
    isOptional: field._zod.def.type === 'optional',
    fits: quickTestOf(field),
  }));
  return (value) => {
    if (!isObject(value)) return false;
    for (const { name, isOptional, fits } of fields)
      if (!fits(value[name]) || !(isOptional || name in value)) return false;
    return true;
  };
}
