import { checkToolName, describeFunction } from '../../answer/function-tool.ts';
import { isObject } from '../../core/json.ts';
import { checkOptionNames } from '../../core/option-checks.ts';
import { excerpt, usageError } from '../../errors.ts';
import type {
  ApplyPatchTool,
  CustomTool,
  FunctionTool,
  ShellTool,
  Tool,
  ToolSearchTool,
} from '../../protocol/tools.ts';
import type { Schema } from '../../schema/types.ts';
import { type AnyBuiltInOptions, defineBuiltIn, isBuiltInType } from './built-in/define.ts';
import type { PatchToolOptions, ShellToolOptions, ToolSearchOptions } from './built-in/options.ts';
import { schemaInput, textInput } from './call-input.ts';
import type { ToolHandler } from './handler.ts';
import { NamedToolHandler } from './named-tool.ts';
import type { CustomToolOptions, FunctionToolOptions, ToolOptions } from './tool-options.ts';

/** A tool that a `Thread` can run. `App` is the `context` that it needs. */
export interface DefinedTool<App = unknown> {
  /** What the server is sent. */
  readonly definition:
    | FunctionTool
    | CustomTool
    | ((ShellTool | ApplyPatchTool | ToolSearchTool) & { name?: undefined });
  /** Never set. It lets the compiler check a thread's `context` against its tools. */
  readonly '~context'?: (context: App) => void;
  /** @internal */
  readonly handler: ToolHandler;
  /** @internal Whether it is a shell, a patch tool or a tool search, in either form. */
  readonly builtIn?: true;
  /** @internal The handler of a tool that has to know the others, as a search does. */
  readonly handlerAmong?: (offered: readonly Tool[]) => ToolHandler;
}

/** `Name` is inferred only for a tool that has one, whose definition is then known to have it too. */
type AnyToolOptions<S extends Schema, Value, App, Name> =
  | (FunctionToolOptions<S, Value, App> & { name: Name })
  | (CustomToolOptions<Value, App> & { name: Name })
  | ShellToolOptions<App>
  | PatchToolOptions<Value, App>
  | ToolSearchOptions<S, App>;

export function isDefined(tool: unknown): tool is DefinedTool {
  return isObject(tool) && isObject(tool.definition) && isObject(tool.handler);
}

/**
 * Makes a tool for a `Thread`. Throws a `usage` error for a name or a schema that a server would refuse.
 *
 * By default the tool is a function. Its `type` can also be:
 *
 * - `custom`, for a tool that takes free text;
 * - `shell` or `apply_patch`, to let the model ask for commands or for changes to files. Your `execute` does the work, by
 *   default after an approval;
 * - `tool_search`, for a search that you run among the thread's tools that have `defer_loading`.
 *
 * @example
 * const weather = defineTool({
 *   name: 'get_weather',
 *   parameters: z.object({ city: z.string() }),
 *   execute: ({ city }, { signal }) => forecast(city, signal),
 * });
 * @example
 * defineTool({ type: 'shell', execute: ({ commands }, { signal }) => sandbox.run(commands, signal) });
 */
// There is one signature, because with overloads the compiler explains every mistake as one in a tool search.
export function defineTool<S extends Schema, Value, App = unknown, Name extends string = never>(
  options: AnyToolOptions<S, Value, App, Name>,
): [Name] extends [never] ? DefinedTool<App> : DefinedTool<App> & { readonly definition: FunctionTool | CustomTool };
export function defineTool(options: FunctionToolOptions | CustomToolOptions | AnyBuiltInOptions): DefinedTool {
  if (!isObject(options as unknown))
    throw usageError('defineTool() takes an object, such as { name, parameters, execute }.');
  if (isBuiltIn(options)) {
    const tool = defineBuiltIn(options, COMMON_OPTIONS);
    checkFunctions(options.type, options);
    return tool;
  }
  checkNamed(options);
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

const COMMON_OPTIONS = [
  ...['type', 'description', 'execute', 'needsApproval', 'privateProgress'],
  ...['output', 'presentCall', 'presentResult'],
];

function isBuiltIn(options: { type?: unknown }): options is AnyBuiltInOptions {
  return isBuiltInType(options.type);
}

function checkNamed(options: FunctionToolOptions | CustomToolOptions): void {
  const { name, type = 'function' } = options;
  if (type !== 'function' && type !== 'custom') {
    throw usageError(
      `defineTool() makes no tool of the type ${excerpt(String(type), 40)}. Use function, custom, shell, apply_patch or tool_search. A hosted tool goes in \`tools\` as it is.`,
    );
  }
  checkToolName(name);
  const own = [
    'name',
    'defer_loading',
    'allowed_callers',
    ...(type === 'custom' ? ['format'] : ['parameters', 'strict']),
  ];
  checkOptionNames(options, { owner: `The tool ${name}`, known: [...COMMON_OPTIONS, ...own] });
  checkFunctions(name, options);
}

function checkFunctions(name: string, options: { execute: unknown; needsApproval?: unknown }): void {
  const { execute, needsApproval = false } = options;
  if (typeof execute !== 'function') throw usageError(`The tool ${name} cannot run. Give it an execute function.`);
  if (typeof needsApproval !== 'boolean' && typeof needsApproval !== 'function') {
    throw usageError(`needsApproval of the tool ${name} must be a boolean, or a function that returns one.`);
  }
}
