import type { JsonObject } from '../core/json.ts';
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
  return listed.join('; ');
}
