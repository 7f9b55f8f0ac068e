import type { Presenters } from '../../cards/types.ts';
import { isObject } from '../../core/json.ts';
import { excerpt, usageError } from '../../errors.ts';
import type { CustomTool, FunctionTool } from '../../protocol/tools.ts';
import { type PreparedSchema, prepareSchema } from '../../schema/prepare.ts';
import type { InferOutput, Schema } from '../../schema/types.ts';

/** What a tool is told about the call that it serves. */
export interface ToolContext {
  /** Aborts when the turn stops or the call runs out of time. */
  signal: AbortSignal;
  /** The server's id for the call. Some servers use the same one in every response. */
  callId: string;
  /** Names this call alone, in every process: an idempotency key for what the tool does. */
  key: string;
}

interface ToolOptions<Args, Value> extends Presenters<Args>, Pick<FunctionTool, 'defer_loading' | 'allowed_callers'> {
  /** What the model calls it: up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** What it does and when to use it, for the model to read. */
  description?: string;
  /**
   * Does the work. Return text, any JSON value, or parts from `imagePart()` and `filePart()`.
   * The message of anything that it throws goes to the model.
   */
  execute(args: Args, context: ToolContext): Value | Promise<Value>;
  /** Pauses the turn before the call runs, until `thread.decide()`. */
  needsApproval?: boolean | ((args: Args, context: ToolContext) => boolean | Promise<boolean>);
  /** Splits the value of `execute` between the model and the card. If either function throws, the call fails. */
  output?: {
    /** What the model reads, in any form that `execute` could return. Default: the value itself. */
    render?(args: Args, value: Value): unknown;
    /** JSON that `presentResult` gets as `meta`. It is saved with the thread and never sent. */
    presentationMeta?(args: Args, value: Value): unknown;
  };
}

/** A tool whose arguments are a value of a schema. */
export interface FunctionToolOptions<S extends Schema = Schema, Value = unknown>
  extends ToolOptions<InferOutput<S>, Value> {
  type?: 'function';
  /** A zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema. Default: no arguments. */
  parameters?: S;
  /** `false` sends the schema as it is, for shapes that strict mode cannot express. Default: `true`. */
  strict?: boolean;
}

/** A tool that takes free text. */
export interface CustomToolOptions<Value = unknown> extends ToolOptions<string, Value> {
  type: 'custom';
  /** A grammar that the text has to follow. */
  format?: CustomTool['format'];
}

/** A tool that a `Thread` can run. */
export interface DefinedTool {
  /** What the server is sent. */
  readonly definition: FunctionTool | CustomTool;
  /** @internal */
  readonly behaviour: ToolOptions<unknown, unknown>;
  /** @internal Absent for a custom tool. */
  readonly schema?: PreparedSchema;
}

const NO_ARGUMENTS = { type: 'object', properties: {}, additionalProperties: false };

/**
 * Makes a tool for a `Thread`. Throws a `usage` error for a name or a schema that a server would refuse.
 *
 * @example
 * const weather = defineTool({
 *   name: 'get_weather',
 *   parameters: z.object({ city: z.string() }),
 *   execute: ({ city }, { signal }) => forecast(city, signal),
 * });
 */
export function defineTool<S extends Schema, Value>(options: FunctionToolOptions<S, Value>): DefinedTool;
/** Makes a tool that takes free text. */
export function defineTool<Value>(options: CustomToolOptions<Value>): DefinedTool;
export function defineTool(options: FunctionToolOptions | CustomToolOptions): DefinedTool {
  check(options);
  const { name, description, defer_loading, allowed_callers } = options;
  const shared = { name, description, defer_loading, allowed_callers };
  // Its functions only ever get what its own schema, or the lack of one, has produced.
  const behaviour = options as ToolOptions<unknown, unknown>;
  if (options.type === 'custom')
    return { definition: { type: 'custom', ...shared, format: options.format }, behaviour };
  const schema = prepareSchema(options.parameters ?? NO_ARGUMENTS, { strict: options.strict });
  const definition: FunctionTool = {
    type: 'function',
    ...shared,
    parameters: schema.jsonSchema,
    strict: schema.strict,
  };
  return { definition, behaviour, schema };
}

const SHARED_OPTIONS = [
  ...['type', 'name', 'description', 'execute', 'needsApproval', 'output', 'presentCall', 'presentResult'],
  ...['defer_loading', 'allowed_callers'],
];

function check(options: unknown): void {
  if (!isObject(options)) throw usageError('defineTool() takes an object, such as { name, parameters, execute }.');
  const { name, type, execute, needsApproval = false } = options;
  if (typeof name !== 'string' || !/^[\w-]{1,64}$/.test(name)) {
    throw usageError(`"${excerpt(String(name), 80)}" cannot name a tool. Use 1 to 64 letters, digits, _ and -.`);
  }
  // A misspelt needsApproval would let the tool run unasked.
  const known = [...SHARED_OPTIONS, ...(type === 'custom' ? ['format'] : ['parameters', 'strict'])];
  const unknown = Object.keys(options).find((option) => !known.includes(option));
  if (unknown !== undefined) {
    throw usageError(`The tool ${name} has no option called ${excerpt(unknown, 40)}. Use ${known.join(', ')}.`);
  }
  if (typeof execute !== 'function') throw usageError(`The tool ${name} cannot run. Give it an execute function.`);
  if (typeof needsApproval !== 'boolean' && typeof needsApproval !== 'function') {
    throw usageError(`needsApproval of the tool ${name} must be a boolean, or a function that returns one.`);
  }
}
