// Where zod's side of Standard Schema falls short of what its users expect.
import type { JsonObject } from '../core/json.ts';
import type { StandardIssue, StandardResult, StandardValidator } from './types.ts';

interface ZodNode {
  zodSchema: { _zod: { def: { type: string; coerce?: boolean } } };
  jsonSchema: JsonObject;
}

interface ZodValidator extends StandardValidator {
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: readonly StandardIssue[] } }>;
}

/** What zod is told when it is asked for JSON Schema. */
export const ZOD_OPTIONS = {
  // Left to itself, zod throws on a Date without saying where it is. As "any", it is reported with its path.
  unrepresentable: 'any',
  override({ zodSchema, jsonSchema }: ZodNode): void {
    const { type, coerce } = zodSchema._zod.def;
    if (coerce && type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
  },
};

export function isZod(validator: StandardValidator): validator is ZodValidator {
  return validator['~standard'].vendor === 'zod' && 'safeParseAsync' in validator;
}

/**
 * zod's standard `validate` tries a synchronous run first and abandons it at the first promise. An asynchronous
 * refinement therefore runs twice, and if it throws, the abandoned rejection ends the process.
 */
export async function validateWithZod(validator: ZodValidator, value: unknown): Promise<StandardResult<unknown>> {
  const { data, error } = await validator.safeParseAsync(value);
  return error ? { issues: error.issues } : { value: data };
}
