import { type JsonObject, tryParseJson } from '../core/json.ts';
import { replaceLongNumbers } from '../core/long-numbers.ts';
import { excerpt, ResponsesError, type ValidationIssue } from '../errors.ts';

/** How deeply a model's JSON may nest. Validators recurse, so the limit keeps them well inside the stack. */
export const MAX_JSON_DEPTH = 256;

export function depthError(): ResponsesError {
  return new ResponsesError(
    `The JSON nests deeper than ${MAX_JSON_DEPTH} levels. Ask for a flatter shape, such as a list of nodes with parent ids.`,
    { kind: 'limit' },
  );
}

export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(levels - 1, child));
}

/**
 * A model's JSON with each number that JavaScript would round made one that it reads as `Infinity`, so that
 * `longNumberIssues` can find it in the parsed value.
 */
export function markLongNumbers(json: string): string {
  const marked = replaceLongNumbers(json, '1e999');
  // A malformed number, such as one with a leading zero, must not become a sound one.
  return marked === json || tryParseJson(json) === undefined ? json : marked;
}

const LONG_NUMBER =
  'This number is above 2^53, and would lose digits. If it is an id, never round it: write it as a string, or say that it cannot be sent. Write a quantity like 6.02e23';

export function longNumberIssues(root: unknown): ValidationIssue[] {
  const issues: ValidationIssue[] = [];
  const path: ValidationIssue['path'] = [];
  function visit(value: unknown): void {
    if (value === Infinity) issues.push({ path: [...path], message: LONG_NUMBER });
    if (typeof value !== 'object' || value === null) return;
    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(key);
      visit(member);
      path.pop();
    }
  }
  if (holds(root, Infinity)) visit(root);
  return issues;
}

/** Whether `scalar` is anywhere in `value`. */
export function holds(value: unknown, scalar: unknown): boolean {
  if (typeof value !== 'object' || value === null) return value === scalar;
  return Object.values(value).some((member) => holds(member, scalar));
}

export function jsonTypeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function hasType(value: unknown, type: unknown): boolean {
  return type === 'integer' ? Number.isInteger(value) : jsonTypeOf(value) === type;
}

/** Sets a key as `JSON.parse` does. Plain assignment to `__proto__` would replace the prototype. */
export function setKey(object: JsonObject, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A path as code would spell it, such as `$.steps[0].title`. */
export function formatPath(path: ValidationIssue['path']): string {
  const steps = path.map((key) => {
    if (typeof key === 'number' || key === '*') return `[${key}]`;
    return /^[\p{L}_$][\p{L}\d_$]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  });
  return excerpt(`$${steps.join('')}`);
}

/** Issues on one line, for a person or a model to read. */
export function formatIssues(issues: readonly ValidationIssue[], maxIssues = 20): string {
  const listed = issues.slice(0, maxIssues).map(({ path, message }) => `${formatPath(path)}: ${excerpt(message)}`);
  if (issues.length > maxIssues) listed.push(`and ${issues.length - maxIssues} more`);
  // Some validators end each message with a full stop and some do not, and the caller's sentence adds its own.
  return listed.map((issue) => issue.replace(/\.$/, '')).join('; ');
}
