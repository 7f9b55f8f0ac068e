import { checkToolName, describeFunction } from '../../answer/function-tool.ts';
import { isObject } from '../../core/json.ts';
import { checkOptionNames } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { CustomTool, FunctionTool } from '../../protocol/tools.ts';
import type { Schema } from '../../schema/types.ts';
import { schemaInput, textInput } from './call-input.ts';
import type { ToolHandler } from './handler.ts';
import { NamedToolHandler } from './named-tool.ts';
import type { CustomToolOptions, FunctionToolOptions, ToolOptions } from './tool-options.ts';

/** A tool that a `Thread` can run. `App` is the `context` that it needs. */
export interface DefinedTool<App = unknown> {
  /** What the server is sent. */
  readonly definition: FunctionTool | CustomTool;
  /** Never set. It lets the compiler check a thread's `context` against its tools. */
  readonly '~context'?: (context: App) => void;
  /** @internal */
  readonly handler: ToolHandler;
}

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
export function defineTool<S extends Schema, Value, App = unknown>(
  options: FunctionToolOptions<S, Value, App>,
): DefinedTool<App>;
/** Makes a tool that takes free text. */
export function defineTool<Value, App = unknown>(options: CustomToolOptions<Value, App>): DefinedTool<App>;
export function defineTool(options: FunctionToolOptions | CustomToolOptions): DefinedTool {
  check(options);
  // Its functions only ever get what its own schema, or the lack of one, has produced.
  const behaviour = options as ToolOptions<unknown, unknown>;
  if (options.type === 'custom') {
    const { name, description, defer_loading, allowed_callers, format } = options;
    const definition: CustomTool = { type: 'custom', name, description, defer_loading, allowed_callers, format };
    return { definition, handler: new NamedToolHandler(definition, behaviour, textInput(format)) };
  }
  const { definition, schema } = describeFunction(options);
  return { definition, handler: new NamedToolHandler(definition, behaviour, schemaInput(schema)) };
}

const SHARED_OPTIONS = [
  ...['type', 'name', 'description', 'execute', 'needsApproval', 'output', 'presentCall', 'presentResult'],
  ...['privateProgress', 'defer_loading', 'allowed_callers'],
];

function check(options: unknown): void {
  if (!isObject(options)) throw usageError('defineTool() takes an object, such as { name, parameters, execute }.');
  const { name, type, execute, needsApproval = false } = options;
  checkToolName(name);
  const known = [...SHARED_OPTIONS, ...(type === 'custom' ? ['format'] : ['parameters', 'strict'])];
  checkOptionNames(options, { owner: `The tool ${name}`, known });
  if (typeof execute !== 'function') throw usageError(`The tool ${name} cannot run. Give it an execute function.`);
  if (typeof needsApproval !== 'boolean' && typeof needsApproval !== 'function') {
    throw usageError(`needsApproval of the tool ${name} must be a boolean, or a function that returns one.`);
  }
}
