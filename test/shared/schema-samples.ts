import Ajv from 'ajv';

export const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
const STRINGS = { uri: 'https://example.com/a', uuid: '123e4567-e89b-42d3-a456-426614174000' };

const resolved = (schema, root) =>
  schema.$ref
    ? resolved(
        schema.$ref
          .split('/')
          .slice(1)
          .reduce((node, key) => node[key], root),
        root,
      )
    : schema;

/** Values of a tool's own schema that between them hold every key, option and type, and a key of each free map. */
export function samplesOf(given, root, depth = 0) {
  const { anyOf, oneOf, ...schema } = resolved(given, root);
  const of = (inner) => samplesOf(inner, root, depth + 1);
  if (anyOf ?? oneOf) return (anyOf ?? oneOf).flatMap((option) => of({ ...schema, ...resolved(option, root) }));
  if ('const' in schema || schema.enum) return schema.enum ?? [schema.const];
  return [schema.type ?? (schema.properties ? 'object' : 'string')].flat().flatMap((type) => {
    if (type === 'array') {
      if (depth > 12) return [[]];
      return of(schema.items ?? {}).map((item) => Array(schema.minItems || 1).fill(item));
    }
    if (type === 'object') return objectsOf(schema, of, depth);
    const number = schema.minimum ?? (schema.exclusiveMinimum ?? 0) + 1;
    const string = STRINGS[schema.format] ?? 'x'.repeat(schema.minLength || 1);
    return [{ string, number, integer: number, boolean: true, null: null }[type]];
  });
}

function objectsOf({ properties = {}, required = [], additionalProperties }, of, depth) {
  const least = Object.fromEntries(required.map((key) => [key, of(properties[key] ?? {})[0]]));
  const isMap = depth > 0 && Object.keys(properties).length === 0 && additionalProperties !== false;
  const keys = isMap ? [['any key', additionalProperties ?? {}]] : Object.entries(properties);
  return [least, ...keys.flatMap(([key, schema]) => of(schema).map((value) => ({ ...least, [key]: value })))];
}

/** Every way to write `value` that the keys of a strict schema suggest. Whether the schema allows it is checked later. */
export function spellings(value, given, root) {
  const schema = resolved(given, root);
  if (schema.anyOf) return schema.anyOf.flatMap((option) => spellings(value, option, root));
  if (Array.isArray(value)) {
    const items = schema.items && value.map((item) => spellings(item, schema.items, root)[0]);
    return items && !items.includes(undefined) ? [items] : [];
  }
  if (value === null || typeof value !== 'object') return ajv.validate(schema, value) ? [value] : [];
  if (!schema.properties || Object.keys(value).some((key) => !(key in schema.properties))) return [];
  const entries = Object.entries(schema.properties).map(([key, property]) => {
    const absent = /to leave it out, write (\{.*\})/.exec(property.description)?.[1] ?? 'null';
    return [key, spellings(key in value ? value[key] : JSON.parse(absent), property, root)[0]];
  });
  return entries.some(([, member]) => member === undefined) ? [] : [Object.fromEntries(entries)];
}
