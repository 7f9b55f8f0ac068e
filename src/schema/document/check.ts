import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { excerpt, usageError } from '../../errors.ts';
import { listOf } from './merge.ts';
import { compilePattern } from './patterns.ts';
import { resolveReference } from './walk.ts';

/** Keywords whose schemas apply to the value itself, and those whose schemas apply to its members. */
const SAME_VALUE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'dependentSchemas', 'dependencies'];
const MEMBERS = [
  ...['properties', 'patternProperties', 'additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
];

const BY_NAME = ['properties', 'patternProperties', 'dependentSchemas', 'dependencies'];
const FORMS: { keywords: string[]; form: string; holds(value: unknown): boolean }[] = [
  { keywords: ['allOf', 'anyOf', 'oneOf', 'prefixItems', 'enum', 'required'], form: 'a list', holds: Array.isArray },
  { keywords: BY_NAME, form: 'an object', holds: isObject },
  { keywords: ['$ref', 'pattern', 'format'], form: 'a string', holds: (value) => typeof value === 'string' },
  { keywords: ['$recursiveRef', '$dynamicRef'], form: 'a plain $ref', holds: () => false },
];

/**
 * Refuses a hand-written document that no value could be checked against, before an answer has been paid for.
 * Returns every schema that validation can reach.
 */
export function checkDocument(document: JsonObject): Set<JsonObject> {
  const checked = new Set<JsonObject>();
  const open = new Set<JsonObject>();
  const queue: unknown[] = [document];

  function check(schema: unknown): void {
    if (typeof schema === 'boolean') return;
    if (!isObject(schema)) {
      throw usageError(`The schema has ${quoted(schema)} where a schema belongs. Write it like { "type": "string" }.`);
    }
    if (checked.has(schema)) return;
    if (open.has(schema)) {
      throw usageError('The schema has a $ref that leads back to itself. Recurse only through properties or items.');
    }
    checkForms(schema);
    open.add(schema);
    if (typeof schema.$ref === 'string') check(resolveReference(document, schema.$ref));
    for (const part of schemasUnder(SAME_VALUE, schema)) check(part);
    checked.add(schema);
    for (const member of schemasUnder(MEMBERS, schema)) queue.push(member);
  }

  for (const schema of queue) check(schema);
  return checked;
}

function checkForms(schema: JsonObject): void {
  for (const { keywords, form, holds } of FORMS) {
    const wrong = keywords.find((keyword) => schema[keyword] !== undefined && !holds(schema[keyword]));
    if (wrong) throw usageError(`The schema has "${wrong}": ${quoted(schema[wrong])}. Make it ${form}.`);
  }
  for (const pattern of [...listOf(schema.pattern), ...Object.keys(asObject(schema.patternProperties))]) {
    compilePattern(String(pattern));
  }
}

function schemasUnder(keywords: string[], schema: JsonObject): unknown[] {
  return keywords.flatMap((keyword) => {
    const value = schema[keyword];
    if (!BY_NAME.includes(keyword) || !isObject(value)) return listOf(value);
    // In draft 7, a dependency is either a schema or a list of keys.
    return Object.values(value).filter((member) => keyword !== 'dependencies' || !Array.isArray(member));
  });
}

function quoted(value: unknown): string {
  return excerpt(JSON.stringify(value), 80);
}
