import { asList, asObject, isObject, type JsonObject } from '../../core/json.ts';
import { holds, setKey } from '../json-value.ts';
import type { StandardResult } from '../types.ts';
import { checkDocument } from './check.ts';
import { evaluate } from './evaluate.ts';
import { editObjects, issuesOf, type Verdict } from './verdict.ts';
import { resolveReference } from './walk.ts';

/** A validator for plain JSON Schema. As zod does, it gives an absent key its default. */
export function plainValidator(document: JsonObject): (value: unknown) => StandardResult<unknown> {
  const defaults = defaultsIn(checkDocument(document), document);

  function fillIn(object: JsonObject, verdicts: Verdict[]): void {
    for (const { schema } of verdicts) {
      for (const [key, value] of defaults.get(schema) ?? []) {
        if (!Object.hasOwn(object, key)) setKey(object, key, structuredClone(value));
      }
    }
  }

  return (value) => {
    const verdict = evaluate(value, document);
    if (!verdict.valid) return { issues: issuesOf(verdict) };
    if (defaults.size === 0) return { value };
    const filled = editObjects(value, [verdict], fillIn);
    // A default can clash with a key that the model wrote, as under `oneOf`. The model's value stands then.
    return { value: evaluate(filled, document).valid ? filled : value };
  };
}

/** The defaults of each schema's keys. One that its own schema refuses, such as a string's `null`, means "not set". */
function defaultsIn(schemas: Set<JsonObject>, document: JsonObject): Map<JsonObject, [string, unknown][]> {
  const defaults = new Map<JsonObject, [string, unknown][]>();
  for (const schema of schemas) {
    const usable = Object.entries(asObject(schema.properties)).flatMap(([key, property]): [string, unknown][] => {
      const value = defaultOf(property, document);
      return value !== undefined && evaluate(value, property, document).valid ? [[key, value]] : [];
    });
    if (usable.length > 0) defaults.set(schema, usable);
  }
  return defaults;
}

function defaultOf(schema: unknown, document: JsonObject): unknown {
  if (!isObject(schema)) return undefined;
  if (schema.default !== undefined) return schema.default;
  const [sole, ...others] = asList(schema.allOf);
  if (typeof schema.$ref === 'string') return defaultOf(resolveReference(document, schema.$ref), document);
  return others.length === 0 ? defaultOf(sole, document) : undefined;
}

/** Whether a value breaks keywords such as `maximum` or `pattern`. One that cannot be checked by itself is not broken. */
export function breaksRules(value: unknown, rules: JsonObject): boolean {
  return tryEvaluate(value, rules)?.valid === false;
}

/**
 * The value without each `null` that can only mean "absent": that of a listed, optional key whose schema refuses it.
 * Models write those out of habit, and stored calls hold them if the schema was sent in strict mode at the time.
 */
export function withoutAbsentKeys(value: unknown, document: JsonObject): unknown {
  const verdict = holds(value, null) ? tryEvaluate(value, document) : undefined;
  if (!verdict || verdict.valid) return value;
  return editObjects(value, [verdict], (object, verdicts) => {
    const required = new Set(verdicts.flatMap(({ schema }) => asList(schema.required)));
    for (const { schema, members } of verdicts) {
      for (const [key, { valid }] of members) {
        const isOptional = Object.hasOwn(asObject(schema.properties), key) && !required.has(key);
        if (!valid && isOptional && object[key] === null) delete object[key];
      }
    }
  });
}

/** A document that another library validates has not been checked, and may hold what we cannot follow or run. */
function tryEvaluate(value: unknown, document: JsonObject): Verdict | undefined {
  try {
    return evaluate(value, document);
  } catch {
    return undefined;
  }
}
