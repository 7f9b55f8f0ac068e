import type { JsonObject } from '../../core/json.ts';

const EXCLUSIVE_BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' };
const COMPOSERS = ['$ref', 'allOf', 'anyOf', 'oneOf'];

/** Rewrites, in place, what OpenAPI 3.0, draft 4 and some generators spell differently from today's JSON Schema. */
export function upgradeDialect(schema: JsonObject): void {
  // Generators in other languages write an unset keyword as null.
  for (const [keyword, value] of Object.entries(schema)) {
    if (value === null && keyword !== 'const' && keyword !== 'default') delete schema[keyword];
  }
  if (schema.nullable === true) allowNull(schema);
  for (const [exclusive, inclusive] of Object.entries(EXCLUSIVE_BOUNDS)) {
    if (schema[exclusive] === true) Object.assign(schema, { [exclusive]: schema[inclusive], [inclusive]: undefined });
    else if (schema[exclusive] === false) delete schema[exclusive];
  }
}

function allowNull(schema: JsonObject): void {
  delete schema.nullable;
  if (typeof schema.type === 'string') schema.type = [schema.type, 'null'];
  if (Array.isArray(schema.enum) && !schema.enum.includes(null)) schema.enum.push(null);
  const composed = Object.entries(schema).filter(([keyword]) => COMPOSERS.includes(keyword));
  if (composed.length === 0) return;
  for (const [keyword] of composed) delete schema[keyword];
  schema.anyOf = [Object.fromEntries(composed), { type: 'null' }];
}
