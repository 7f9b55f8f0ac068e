import { isObject, type JsonObject } from '../../core/json.ts';
import { excerpt, usageError } from '../../errors.ts';

/** The key that one step of a JSON Pointer stands for, when the pointer is written as a URI fragment. */
export function decodePointerStep(step: string): string {
  // Some generators leave a literal "%" unescaped, so only well-formed runs are decoded.
  const decoded = step.replace(/(?:%[\da-f]{2})+/gi, decodeURIComponent);
  return decoded.replaceAll('~1', '/').replaceAll('~0', '~');
}

/** What a `$ref` points to. Only JSON Pointers into the same document are followed; nothing is ever fetched. */
export function resolveReference(document: JsonObject, pointer: string): unknown {
  const [start, ...steps] = pointer.split('/');
  let target: unknown = start === '#' ? document : undefined;
  for (const key of steps.map(decodePointerStep)) {
    if (Array.isArray(target)) target = target[Number(key)];
    else target = isObject(target) && Object.hasOwn(target, key) ? target[key] : undefined;
  }
  if (target !== undefined) return target;
  throw usageError(
    `The schema refers to "${excerpt(pointer)}", which is not part of it. Put that schema under $defs and refer to it as "#/$defs/name".`,
  );
}

const HOLDS_DATA = ['const', 'enum', 'default', 'examples', 'example'];
const HOLDS_NAMED_SCHEMAS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

/** Visits `schema` and every schema inside it, but not example data, whose keys may look like keywords. */
export function forEachSchema(schema: unknown, visit: (schema: JsonObject) => void): void {
  if (Array.isArray(schema)) for (const member of schema) forEachSchema(member, visit);
  if (!isObject(schema)) return;
  visit(schema);
  for (const [keyword, value] of Object.entries(schema)) {
    if (HOLDS_DATA.includes(keyword)) continue;
    forEachSchema(HOLDS_NAMED_SCHEMAS.includes(keyword) && isObject(value) ? Object.values(value) : value, visit);
  }
}
