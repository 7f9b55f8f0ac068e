import { type OutputUnit, type Schema, validate } from '@cfworker/json-schema';
import { isObject, type JsonObject } from '../../core/json.ts';
import { messageOf, usageError, type ValidationIssue } from '../../errors.ts';
import { nestsDeeperThan } from '../json-value.ts';
import type { StandardResult } from '../types.ts';
import { checkDocument } from './check.ts';
import { decodePointerStep, resolveReference } from './walk.ts';

const DRAFT = '2020-12';

/** Listing every issue tries each option of each union in full, which is exponential in the depth of recursive ones. */
const MAX_DEPTH_FOR_ALL_ISSUES = 8;

/** Keywords whose errors only announce the errors that follow them. */
const ANNOUNCERS = /^(?:\$ref|allOf|if|(?:pattern|additional|unevaluated|prefix)?(?:properties|items))$/i;

/** A validator for plain JSON Schema. It changes `document`, which must be our own copy. */
export function plainValidator(document: JsonObject): (value: unknown) => StandardResult<unknown> {
  const lookup: Record<string, Schema | boolean> = {};
  for (const schema of checkDocument(document)) {
    // The check has followed every reference to a schema.
    if (typeof schema.$ref === 'string') lookup[schema.$ref] = resolveReference(document, schema.$ref) as Schema;
    if (typeof schema.pattern === 'string') schema.pattern = unicodePattern(schema.pattern);
  }
  return (value) => {
    const { valid, errors } = validate(value, document, DRAFT, lookup, true);
    if (valid) return { value };
    const stopEarly = nestsDeeperThan(MAX_DEPTH_FOR_ALL_ISSUES, value);
    const all = stopEarly ? errors : validate(value, document, DRAFT, lookup, false).errors;
    const causes = all.filter(({ keyword }) => !ANNOUNCERS.test(keyword));
    return { issues: causes.map((error) => toIssue(error, value)) };
  };
}

/** Whether a value breaks keywords such as `maximum` or `pattern`. One that cannot be checked by itself is not broken. */
export function breaksRules(value: unknown, rules: JsonObject): boolean {
  try {
    return !validate(value, rules, DRAFT, {}, true).valid;
  } catch {
    return false;
  }
}

function toIssue({ instanceLocation, keyword, error }: OutputUnit, root: unknown): ValidationIssue {
  const path: ValidationIssue['path'] = [];
  let value = root;
  for (const key of instanceLocation.split('/').slice(1).map(decodePointerStep)) {
    path.push(Array.isArray(value) ? Number(key) : key);
    if (Array.isArray(value)) value = value[Number(key)];
    else if (isObject(value)) value = value[key];
  }
  return { path, message: keyword === 'false' ? 'Not allowed here.' : error };
}

/** Patterns are matched in Unicode mode, which rejects needless escapes such as `\-` that other engines allow. */
function unicodePattern(pattern: string): string {
  const cleaned = pattern.replace(/\\(.)/g, (escaped, character: string) =>
    /[ !"#%&',:;<=>@_`~-]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escaped,
  );
  try {
    return new RegExp(cleaned, 'u').source;
  } catch (cause) {
    throw usageError(`The schema has a pattern that JavaScript cannot run (${messageOf(cause)}). Rewrite it.`, cause);
  }
}
