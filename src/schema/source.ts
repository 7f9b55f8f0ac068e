import { isObject, type JsonObject } from '../core/json.ts';
import { excerpt, usageError } from '../errors.ts';
import { upgradeDialect } from './document/drafts.ts';
import { forEachSchema } from './document/walk.ts';
import { nestsDeeperThan } from './json-value.ts';
import type { DescribedValidator, Schema, StandardValidator } from './types.ts';
import { zodOptions } from './zod.ts';

const MAX_DOCUMENT_DEPTH = 500;

/** The two halves of a schema, whichever form it came in. */
export interface SchemaSource {
  /** The object that describes the value: a JSON Schema document, or a validator that can give one. */
  description: object;
  /** Absent for plain JSON Schema. */
  validator?: StandardValidator;
}

function isValidator(value: unknown): value is StandardValidator {
  // ArkType's schemas are functions.
  return (isObject(value) || typeof value === 'function') && '~standard' in value;
}

function isDescribed(validator: StandardValidator): validator is DescribedValidator {
  return 'jsonSchema' in validator['~standard'];
}

export function sourceOf(schema: Schema): SchemaSource {
  const given: unknown = schema;
  if (isValidator(given)) return { description: given, validator: given };
  if (!isObject(given)) {
    throw usageError('The schema is missing or is not an object. Pass a zod 4 or ArkType schema, or JSON Schema.');
  }
  if (!('validator' in given || 'jsonSchema' in given)) return { description: given };
  if (isValidator(given.validator) && isObject(given.jsonSchema)) {
    return { description: given.jsonSchema, validator: given.validator };
  }
  throw usageError('In { validator, jsonSchema }, pass a Standard Schema validator and a JSON Schema object.');
}

/** A private copy of the JSON Schema that `description` is or gives. `strict` adds what the strict conversion needs. */
export function documentOf(description: object, options = { strict: false }): JsonObject {
  const original = isValidator(description) ? describeInput(description, options) : description;
  if (nestsDeeperThan(MAX_DOCUMENT_DEPTH, original)) {
    throw usageError(
      `The schema contains itself, or nests over ${MAX_DOCUMENT_DEPTH} levels. Write recursion with $ref.`,
    );
  }
  const document: JsonObject = JSON.parse(JSON.stringify(original, refuseValidators));
  forEachSchema(document, upgradeDialect);
  return document;
}

/** What changes whenever `description` does. A validator never changes, but a plain document may be edited. */
export function editionOf(description: object): string | undefined {
  // One that contains itself cannot be written out, and `documentOf` refuses it.
  if (isValidator(description) || nestsDeeperThan(MAX_DOCUMENT_DEPTH, description)) return undefined;
  return JSON.stringify(description, refuseValidators);
}

function describeInput(validator: StandardValidator, options: { strict: boolean }): object {
  const { vendor } = validator['~standard'];
  if (!isDescribed(validator)) {
    const upgrade = vendor === 'zod' ? ' Those of zod 4.2 and later can, but not those of zod 3 or zod/mini.' : '';
    throw usageError(
      `This ${excerpt(vendor)} schema cannot describe itself as JSON Schema.${upgrade} Pass { validator, jsonSchema } with its JSON Schema beside it.`,
    );
  }
  const libraryOptions = vendor === 'zod' ? zodOptions(options) : undefined;
  return validator['~standard'].jsonSchema.input({ target: 'draft-2020-12', libraryOptions });
}

function refuseValidators(this: JsonObject, key: string, value: unknown): unknown {
  // `this[key]` is the member before any `toJSON`. The output of `z.toJSONSchema` is both a validator and plain JSON.
  const member = this[key];
  if (!isValidator(member) || Object.getPrototypeOf(member) === Object.prototype) return value;
  throw usageError(
    `The schema is a plain object with a validator under "${excerpt(key)}". Make the whole of it one validator, as z.object({ ... }) does.`,
  );
}
