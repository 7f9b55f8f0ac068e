import { definedFields, isObject } from '../core/json.ts';
import { checkOptionNames } from '../core/option-checks.ts';
import { excerpt, ResponsesError, usageError } from '../errors.ts';
import type { FunctionCall } from '../protocol/items.ts';
import type { FunctionTool } from '../protocol/tools.ts';
import { formatIssues } from '../schema/json-value.ts';
import { type Invalid, type PreparedSchema, prepareSchema } from '../schema/prepare.ts';
import type { InferOutput, Schema } from '../schema/types.ts';
import { decodeArguments } from './tool-mode.ts';

/** What the model is told about a function. */
export interface TypedFunctionToolOptions<S extends Schema = Schema> {
  /** What the model calls it: up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** What it does and when to use it, for the model to read. */
  description?: string | undefined;
  /** A zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema. Default: no arguments. */
  parameters?: S | undefined;
  /** `false` skips the conversion to strict mode, for shapes that it cannot express. Default: `true`. */
  strict?: boolean | undefined;
  /** Keeps the definition out of the prompt until a tool search finds it. */
  defer_loading?: boolean | undefined;
  /** Whether the model may call it itself, from a program, or both. */
  allowed_callers?: FunctionTool['allowed_callers'] | undefined;
}

/** A function for a request's `tools`, which can read its own calls. */
export interface TypedFunctionTool<Args = unknown> extends FunctionTool {
  /** The arguments of a call, validated. Rejects with `invalid_output`, whose `issues` say what is wrong. */
  parse(call: Pick<FunctionCall, 'name' | 'arguments' | 'status'>): Promise<Args>;
}

const NO_ARGUMENTS = { type: 'object', properties: {}, additionalProperties: false };
const OPTIONS = ['name', 'description', 'parameters', 'strict', 'defer_loading', 'allowed_callers'];
const REMEDIES = new Map([['execute', 'To have it run for you, use defineTool() and a Thread.']]);

/** The root entry reaches this through `#function-tool`, which keeps the schema code off its import path. */
export function makeFunctionTool<S extends Schema>(
  options: TypedFunctionToolOptions<S>,
): TypedFunctionTool<InferOutput<S>> {
  if (!isObject(options)) throw usageError('functionTool() takes an object, such as { name, parameters }.');
  const { name } = options;
  checkToolName(name);
  checkOptionNames(options, { owner: `The tool ${name}`, known: ['type', ...OPTIONS], remedies: REMEDIES });
  const { definition, schema } = describeFunction(options);
  const parse: TypedFunctionTool['parse'] = async (call) => {
    if (call?.name !== name) {
      throw usageError(`This is not a call to ${name}. Pass one of functionCalls(response), chosen by its name.`);
    }
    // What was written before the cut can be valid, as no text at all is for a function whose arguments are optional.
    const cut: Invalid = { issues: [{ path: [], message: 'The call was cut off. Raise max_output_tokens' }] };
    const decoded = call.status === 'incomplete' ? cut : await decodeArguments(call.arguments, schema);
    if (decoded.issues) throw invalidArgumentsError(name, decoded);
    return decoded.value;
  };
  // Not enumerable, so that the tool is plain data to whatever copies or compares a request.
  return Object.defineProperty(definition, 'parse', { value: parse }) as TypedFunctionTool<InferOutput<S>>;
}

/** What the server is sent for a function, and the schema that reads its arguments. */
export function describeFunction(options: TypedFunctionToolOptions): {
  definition: FunctionTool;
  schema: PreparedSchema;
} {
  const { name, description, defer_loading, allowed_callers, parameters, strict } = options;
  const schema = prepareSchema(parameters ?? NO_ARGUMENTS, { strict });
  const optional = definedFields({ description, defer_loading, allowed_callers });
  return {
    definition: { type: 'function', name, ...optional, parameters: schema.jsonSchema, strict: schema.strict },
    schema,
  };
}

export function checkToolName(name: unknown): void {
  if (typeof name !== 'string' || !/^[\w-]{1,64}$/.test(name)) {
    throw usageError(`"${excerpt(String(name), 80)}" cannot name a tool. Use 1 to 64 letters, digits, _ and -.`);
  }
}

export function invalidArgumentsError(name: string, invalid: Invalid): ResponsesError {
  const message = `The model's input for ${name} is not valid. ${formatIssues(invalid.issues, 5)}.`;
  return new ResponsesError(message, { kind: 'invalid_output', code: 'invalid_arguments', ...invalid });
}
