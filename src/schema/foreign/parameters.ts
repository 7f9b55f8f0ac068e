import { asList, asObject, isObject, type JsonObject } from '../../core/json.ts';
import { ResponsesError, usageError } from '../../errors.ts';
import { checkDocument } from '../document/check.ts';
import { evaluate } from '../document/evaluate.ts';
import { withoutAbsentKeys } from '../document/validate.ts';
import { issuesOf } from '../document/verdict.ts';
import { prepareSchema } from '../prepare.ts';
import { documentOf } from '../source.ts';
import type { StandardValidator, ValidatorWithJsonSchema } from '../types.ts';
import { loosen, withPlainRoot } from './loosen.ts';

/** Two options of a tool, to spread into `defineTool()` or `functionTool()`. */
export interface ForeignParameters {
  /** What the model is shown, and a check of the arguments' structure. */
  parameters: ValidatorWithJsonSchema<Record<string, unknown>>;
  /** Whether strict mode can say all that the schema does. */
  strict: boolean;
}

/**
 * Makes a tool's parameters of a JSON Schema that you cannot edit, such as an MCP server's or one from an OpenAPI file.
 * The tool is strict only where that loses nothing. Defaults, patterns and formats are left to the schema's owner.
 * Throws a `usage` error for a schema that nests too deeply, or whose references go round in a circle.
 *
 * @example
 * defineTool({ name, ...foreignParameters(operation.schema), execute: (args) => post(operation.path, args) });
 */
export function foreignParameters(jsonSchema: object): ForeignParameters {
  if (!isObject(jsonSchema)) throw usageError('foreignParameters() takes the JSON Schema of an object.');
  const loose: JsonObject = { ...loosen(documentOf(jsonSchema)), type: 'object' };
  const parts = [...checkDocument(loose)];
  const validator = validatorFor(loose);
  const asWritten = { validator, jsonSchema };
  if (!parts.some((part) => losesInStrictMode(part, loose)) && convertsToStrict(asWritten)) {
    return { parameters: asWritten, strict: true };
  }
  return { parameters: { validator, jsonSchema: withPlainRoot(loose) }, strict: false };
}

function validatorFor(document: JsonObject): StandardValidator<JsonObject> {
  const validate = (written: unknown) => {
    const value = withoutAbsentKeys(written, document);
    const verdict = evaluate(value, document);
    return verdict.valid ? { value: asObject(value) } : { issues: issuesOf(verdict) };
  };
  return { '~standard': { version: 1, vendor: 'responses-client', validate } };
}

/**
 * Strict mode closes an object that invites other keys. It also has the model write every key, and a model that writes
 * `null` for the keys that it has no use for would clear whichever of them take `null` to mean "clear".
 */
function losesInStrictMode(schema: JsonObject, document: JsonObject): boolean {
  if (schema.additionalProperties) return true;
  const required = new Set(asList(schema.required));
  return Object.entries(asObject(schema.properties)).some(
    ([key, property]) => !required.has(key) && evaluate(null, property, document).valid,
  );
}

function convertsToStrict(schema: ValidatorWithJsonSchema): boolean {
  try {
    prepareSchema(schema);
    return true;
  } catch (error) {
    if (error instanceof ResponsesError) return false;
    throw error;
  }
}
