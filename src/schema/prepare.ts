import type { JsonObject } from '../core/json.ts';
import { messageOf, ResponsesError, usageError, type ValidationIssue } from '../errors.ts';
import { plainValidator } from './document/validate.ts';
import { listsInheritedKey, withoutInheritance } from './inherited-keys.ts';
import { depthError, longNumberIssues, MAX_JSON_DEPTH, nestsDeeperThan } from './json-value.ts';
import { convertingReader, type PartialReader } from './partial/partial-reader.ts';
import { documentOf, editionOf, type SchemaSource, sourceOf } from './source.ts';
import type { DeepPartial, InferInput, InferOutput, Schema, StandardIssue, StandardResult, Validate } from './types.ts';
import { laxFormat, strictFormat, type WireFormat } from './wire-format.ts';
import { isZod, tryValidateWithZod, validateWithZod } from './zod.ts';

/** Why a value does not fit its schema. */
export interface Invalid {
  issues: ValidationIssue[];
  /** What the validator threw, if it did. */
  cause?: unknown;
}

/** A validated value, or why there is none. */
export type Decoded<T> = { value: T; issues?: undefined } | Invalid;

/** A schema made ready for requests. */
export interface PreparedSchema<Output = unknown, Input = unknown> {
  /** What to send as a format's `schema` or a function's `parameters`. Its root is always an object. */
  readonly jsonSchema: JsonObject;
  /** What to send as `strict`. */
  readonly strict: boolean;
  /** Converts the model's JSON, parsed after `markLongNumbers`, back and validates it. Never rejects. */
  decode(wireValue: unknown): Promise<Decoded<Output>>;
  /** As `decode`, but `undefined` when the validator answers asynchronously. Never throws. */
  decodeSync(wireValue: unknown): Decoded<Output> | undefined;
  /** A reader for one streamed value. Its partials are converted back, but not validated or transformed. */
  partialReader(): PartialReader<DeepPartial<Input>>;
}

/** All that is worked out from a description of a value. */
interface Conversion {
  edition: string | undefined;
  format: WireFormat;
  listsInheritedKey: boolean;
  /** Made when the description first comes with no validator beside it. */
  validatePlain?: Validate;
}

const conversions = { strict: new WeakMap<object, Conversion>(), lax: new WeakMap<object, Conversion>() };

/**
 * Converts a schema to the strict subset, once for as long as it stays the same. With `strict: false` it keeps its own
 * shape. Throws a `usage` error for a schema that cannot be sent.
 *
 * This module brings in a JSON Schema validator, so the root entry imports it on first use only.
 */
export function prepareSchema<S extends Schema>(
  schema: S,
  { strict = true }: { strict?: boolean | undefined } = {},
): PreparedSchema<InferOutput<S>, InferInput<S>> {
  const { format, validateNow, validateLater } = readSchema(sourceOf(schema), strict);

  function decode(wireValue: unknown, validate: Validate): Decoded<unknown> | Promise<Decoded<unknown>> {
    if (nestsDeeperThan(MAX_JSON_DEPTH, wireValue)) return fromThrown(depthError());
    try {
      const value = format.restorer({ partial: false })(wireValue);
      const issues = longNumberIssues(value);
      if (issues.length > 0) return { issues };
      const result = validate(value);
      return 'then' in result ? Promise.resolve(result).then(fromResult, fromThrown) : fromResult(result);
    } catch (thrown) {
      return fromThrown(thrown);
    }
  }

  const prepared: PreparedSchema = {
    jsonSchema: format.jsonSchema,
    strict,
    decode: async (wireValue) => decode(wireValue, validateLater),
    decodeSync(wireValue) {
      const result = decode(wireValue, validateNow);
      return result instanceof Promise ? undefined : result;
    },
    partialReader: () => convertingReader(format.restorer({ partial: true })),
  };
  // The validator that vouches for the values is the one that these types are inferred from.
  return prepared as PreparedSchema<InferOutput<S>, InferInput<S>>;
}

function readSchema(
  { description, validator }: SchemaSource,
  strict: boolean,
): { format: WireFormat; validateNow: Validate; validateLater: Validate } {
  try {
    const conversion = conversionOf(description, strict);
    const { format } = conversion;
    if (!validator) {
      conversion.validatePlain ??= plainValidator(documentOf(description));
      return { format, validateNow: conversion.validatePlain, validateLater: conversion.validatePlain };
    }
    const guarded = (validate: Validate): Validate =>
      conversion.listsInheritedKey ? withoutInheritance(validate) : validate;
    if (isZod(validator)) {
      const validateNow = guarded((value) => tryValidateWithZod(validator, value));
      return { format, validateNow, validateLater: guarded((value) => validateWithZod(validator, value)) };
    }
    const validate = guarded((value) => validator['~standard'].validate(value));
    return { format, validateNow: validate, validateLater: validate };
  } catch (cause) {
    if (cause instanceof ResponsesError) throw cause;
    throw usageError(`The schema cannot be read as JSON Schema (${messageOf(cause)}). Keep to JSON's types.`, cause);
  }
}

function conversionOf(description: object, strict: boolean): Conversion {
  const cache = strict ? conversions.strict : conversions.lax;
  const edition = editionOf(description);
  const known = cache.get(description);
  if (known && known.edition === edition) return known;
  const document = documentOf(description, { strict });
  const format = (strict ? strictFormat : laxFormat)(document);
  const conversion = { edition, format, listsInheritedKey: listsInheritedKey(document) };
  cache.set(description, conversion);
  return conversion;
}

function fromResult(result: StandardResult<unknown>): Decoded<unknown> {
  // ArkType's issues are a subclass of Array, which `map` would keep.
  return result.issues ? { issues: Array.from(result.issues, toIssue) } : { value: result.value };
}

function fromThrown(cause: unknown): Decoded<never> {
  return { issues: [{ path: [], message: messageOf(cause) }], cause };
}

function toIssue({ path = [], message }: StandardIssue): ValidationIssue {
  const keys = Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
  return { path: keys.map((key) => (typeof key === 'number' ? key : String(key))), message };
}
