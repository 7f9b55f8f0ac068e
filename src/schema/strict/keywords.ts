import { asList, type JsonObject } from '../../core/json.ts';
import { portablePattern } from './portable-pattern.ts';
import type { ConcreteShape, ScalarShape, Shape } from './shape.ts';

/** Our own keyword, for what a validator demands of a string beyond its other keywords. It holds a list of phrases. */
export const DEMANDS = 'x-demands';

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
/** llama.cpp writes a rule out once for each item or character that these allow, and fails on a grammar that large. */
const COUNTS = ['minItems', 'maxItems', 'minLength', 'maxLength'];
const MAX_COUNT = 1000;
/** OpenAI refuses these in a value of an enum. */
const NOT_IN_AN_ENUM = /["\p{Cc}]/u;

export type Note = [keyword: string, value: unknown];

/** The form in which a constraint can be sent to every server, or `undefined` if it has to be put in words. */
export function sendable([keyword, value]: Note, type: string, schema: JsonObject): unknown {
  const hasFormat = STRICT_FORMATS.includes(String(schema.format));
  if (keyword === 'format') return hasFormat ? value : undefined;
  // Given both, llama.cpp and Ollama ignore the format.
  if (keyword === 'pattern') return hasFormat ? undefined : portablePattern(String(value));
  if (typeof value !== 'number' || isOversized([keyword, value], type)) return undefined;
  return keyword === 'minItems' || keyword === 'maxItems' || NUMERIC.includes(keyword) ? value : undefined;
}

/** Whether a constraint is a number that is too large for a server's grammar. */
export function isOversized([keyword, value]: Note, type: string): boolean {
  if (typeof value !== 'number') return false;
  if (COUNTS.includes(keyword)) return value > MAX_COUNT;
  // The bound of a 64-bit integer, which JavaScript rounds up to 2^63, ends llama.cpp's process.
  return type === 'integer' && NUMERIC.includes(keyword) && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** The values to send as a shape's `enum`. If one of them cannot be sent, they are all put in words. */
export function sendableValues({ values }: ScalarShape): unknown[] | undefined {
  return values?.some((value) => NOT_IN_AN_ENUM.test(String(value))) ? undefined : values;
}

function pick(schema: JsonObject, keywords: string[]): Note[] {
  return keywords.filter((keyword) => schema[keyword] !== undefined).map((keyword) => [keyword, schema[keyword]]);
}

/** Keywords as words for a description. */
export function spell(notes: Note[], phrases: readonly unknown[] = []): string {
  const all = [...notes.map(([name, value]) => `${name}: ${JSON.stringify(value)}`), ...phrases];
  return all.length === 0 ? '' : `(${all.join(', ')})`;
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
  const constraints: JsonObject = {};
  const unsent: Note[] =
    shape.type === 'string' && shape.values && !sendableValues(shape) ? [['enum', shape.values]] : [];
  for (const note of notes) {
    const form = sendable(note, shape.type, schema);
    if (form === undefined) unsent.push(note);
    else constraints[note[0]] = form;
  }
  const constrained = notes.length === 0 ? shape : { ...shape, constraints, rules: Object.fromEntries(notes) };
  return describe(constrained, spell(unsent, asList(schema[DEMANDS])));
}

/** Separates what a schema says about any value, as words for its description, from the rest of it. */
export function splitDescription(schema: JsonObject): { text: string; rest: JsonObject } {
  const said = schema.description ?? schema.title;
  const text = [typeof said === 'string' ? said : '', spell(pick(schema, GENERAL))].filter(Boolean).join(' ');
  const unsaid = ([keyword]: Note): boolean => !['description', 'title', '$comment', ...GENERAL].includes(keyword);
  return { text, rest: Object.fromEntries(Object.entries(schema).filter(unsaid)) };
}
