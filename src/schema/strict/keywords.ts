import type { JsonObject } from '../../core/json.ts';
import type { ConcreteShape, Shape } from './shape.ts';

const NUMERIC = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'];

/** The constraints that bear on each type. */
const CONSTRAINTS: Record<ConcreteShape['type'], string[]> = {
  string: ['format', 'pattern', 'minLength', 'maxLength', 'contentEncoding', 'contentMediaType'],
  number: NUMERIC,
  integer: NUMERIC,
  array: ['minItems', 'maxItems', 'uniqueItems', 'contains', 'minContains', 'maxContains'],
  object: ['minProperties', 'maxProperties', 'dependentRequired', 'dependentSchemas', 'dependencies'],
  boolean: [],
  null: [],
};

/** Keywords that can stand on any schema and that strict mode refuses. */
const GENERAL = ['default', 'examples', 'allOf', 'not', 'if', 'then', 'else'];

const STRICT_FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];
const LOOKAROUND_OR_BACKREFERENCE = /\(\?<?[=!]|\\[1-9k]/;

type Note = [keyword: string, value: unknown];

function strictAccepts([keyword, value]: Note): boolean {
  if (keyword === 'format') return STRICT_FORMATS.includes(String(value));
  if (keyword === 'pattern') return !LOOKAROUND_OR_BACKREFERENCE.test(String(value));
  return typeof value === 'number' && [...NUMERIC, 'minItems', 'maxItems'].includes(keyword);
}

function pick(schema: JsonObject, keywords: string[]): Note[] {
  return keywords.filter((keyword) => schema[keyword] !== undefined).map((keyword) => [keyword, schema[keyword]]);
}

function spell(notes: Note[]): string {
  return notes.length === 0 ? '' : `(${notes.map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join(', ')})`;
}

/** Puts `text` in front of a shape's description. */
export function describe<S extends Shape>(shape: S, text: string): S {
  return text === '' ? shape : { ...shape, description: shape.description ? `${text} ${shape.description}` : text };
}

/** Gives a shape the constraints of its type: as keywords where strict mode takes them, else as words. */
export function withConstraints(shape: ConcreteShape, schema: JsonObject): ConcreteShape {
  // zod bounds every integer by the safe range, which tells the model nothing.
  const notes = pick(schema, CONSTRAINTS[shape.type]).filter(
    ([, value]) => typeof value !== 'number' || Math.abs(value) !== Number.MAX_SAFE_INTEGER,
  );
  if (notes.length === 0) return shape;
  const constraints = Object.fromEntries(notes.filter(strictAccepts));
  return describe(
    { ...shape, constraints, rules: Object.fromEntries(notes) },
    spell(notes.filter((note) => !strictAccepts(note))),
  );
}

/** Separates what a schema says about any value, as words for its description, from the rest of it. */
export function splitDescription(schema: JsonObject): { text: string; rest: JsonObject } {
  const said = schema.description ?? schema.title;
  const text = [typeof said === 'string' ? said : '', spell(pick(schema, GENERAL))].filter(Boolean).join(' ');
  const unsaid = ([keyword]: Note): boolean => !['description', 'title', '$comment', ...GENERAL].includes(keyword);
  return { text, rest: Object.fromEntries(Object.entries(schema).filter(unsaid)) };
}
