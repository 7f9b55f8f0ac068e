import type { JsonObject } from '../core/json.ts';
import { messageOf, ResponsesError, usageError, type ValidationIssue } from '../errors.ts';
import { depthError, MAX_JSON_DEPTH, nestsDeeperThan } from './json-value.ts';
import { convertingReader, type PartialReader } from './partial/partial-reader.ts';
import { documentOf, sourceOf, type Validate, validatorOf } from './source.ts';
import type { DeepPartial, InferInput, InferOutput, Schema, StandardIssue, StandardResult } from './types.ts';
import { laxFormat, strictFormat, type WireFormat } from './wire-format.ts';
import { isZod, validateWithZod } from './zod.ts';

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
  /** Converts the model's parsed JSON back and validates it. Never rejects. */
  decode(wireValue: unknown): Promise<Decoded<Output>>;
  /** As `decode`, but `undefined` when the validator answers asynchronously. Never throws. */
  decodeSync(wireValue: unknown): Decoded<Output> | undefined;
  /** A reader for one streamed value. Its partials are converted back, but not validated or transformed. */
  partialReader(): PartialReader<DeepPartial<Input>>;
}

const strictFormats = new WeakMap<object, WireFormat>();
const laxFormats = new WeakMap<object, WireFormat>();
const validators = new WeakMap<object, Validate>();

/**
 * Converts a schema to the strict subset, once for each schema object. With `strict: false` it is sent as it is.
 * Throws a `usage` error for a schema that cannot be sent.
 *
 * This module brings in a JSON Schema validator, so the root entry imports it on first use only.
 */
export function prepareSchema<S extends Schema>(
  schema: S,
  { strict = true }: { strict?: boolean | undefined } = {},
): PreparedSchema<InferOutput<S>, InferInput<S>> {
  const source = sourceOf(schema);
  const format = once(strict ? strictFormats : laxFormats, source.description, () =>
    (strict ? strictFormat : laxFormat)(documentOf(source.description)),
  );
  const { validator } = source;
  const validateNow = once(validators, validator ?? source.description, () => validatorOf(source));
  const validateLater: Validate =
    validator && isZod(validator) ? (value) => validateWithZod(validator, value) : validateNow;

  function decode(wireValue: unknown, validate: Validate): Decoded<unknown> | Promise<Decoded<unknown>> {
    if (nestsDeeperThan(MAX_JSON_DEPTH, wireValue)) return fromThrown(depthError());
    try {
      const result = validate(format.restorer({ partial: false })(wireValue));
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

function once<T>(cache: WeakMap<object, T>, key: object, make: () => T): T {
  try {
    const value = cache.get(key) ?? make();
    cache.set(key, value);
    return value;
  } catch (cause) {
    if (cause instanceof ResponsesError) throw cause;
    throw usageError(`The schema cannot be read as JSON Schema (${messageOf(cause)}). Keep to JSON's types.`, cause);
  }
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
