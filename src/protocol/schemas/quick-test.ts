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
  const askZod: Test = (value) => z.safeParse(schema, value).success;
  if (def.checks?.length) return askZod;
  if (def.type === 'string') return (value) => typeof value === 'string';
  if (def.type === 'number') return Number.isFinite;
  if (def.type === 'optional' || def.type === 'nullable') {
    const [inner, blank] = [quickTestOf(def.innerType), def.type === 'optional' ? undefined : null];
    return (value) => value === blank || inner(value);
  }
  if (def.type !== 'object') return askZod;
  const fields = Object.entries(def.shape).map(([name, field]) => ({ name, fits: quickTestOf(field) }));
  return (value) => isObject(value) && fields.every(({ name, fits }) => fits(value[name]));
}
