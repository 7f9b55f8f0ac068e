import type { ApplyPatchCall, ShellCall, ShellOutput } from '../../../protocol/items.ts';
import type { InferOutput, Schema } from '../../../schema/types.ts';
import type { ToolContext } from '../handler.ts';
import type { ToolOptions } from '../tool-options.ts';

/** What the built-in tools share with any other. The API fixes their names, and the form of their results. */
interface BuiltInOptions<Args, Value, App>
  extends Pick<ToolOptions<Args, Value, App>, 'needsApproval' | 'privateProgress' | 'presentCall' | 'presentResult'> {
  /** `presentationMeta`, as for any tool. */
  output?: Omit<NonNullable<ToolOptions<Args, Value, App>['output']>, 'render'> | undefined;
}

interface TwoFormOptions<Args, Value, App>
  extends BuiltInOptions<Args, Value, App>,
    Pick<ToolOptions<Args, Value, App>, 'allowed_callers'> {
  /** Declares the API's own tool type, on which OpenAI's models were trained. Default: a function, which any takes. */
  native?: boolean | undefined;
  /** Replaces the function's description, to name the system or the folder. The native tool has none. */
  description?: string | undefined;
  /** Pauses the turn before the call runs, until `thread.decide()`. Default: `true`. */
  needsApproval?: ToolOptions<Args, Value, App>['needsApproval'];
}

/** A value, a promise of it, or a generator that reports progress and then gives it. */
type Eventually<Value> = Value | Promise<Value> | Generating<unknown, Value> | Generating<Value, void>;
type Generating<Yielded, Returned> = Generator<Yielded, Returned> | AsyncGenerator<Yielded, Returned>;

/** The commands that the model asks for, and its limits on them. */
export type ShellAction = Required<ShellCall['action']>;
/** What came of one command. */
export type ShellRun = Required<Pick<ShellOutput, 'stdout' | 'stderr' | 'outcome'>>;
/** The change that the model asks for in one file. */
export type PatchOperation = ApplyPatchCall['operation'];

/** A tool that lets the model ask for shell commands. */
export interface ShellToolOptions<App = unknown> extends TwoFormOptions<ShellAction, readonly ShellRun[], App> {
  type: 'shell';
  /** Runs the commands, and gives an entry for each that it ran. A limit that the model did not set is `null`. */
  execute(action: ShellAction, context: ToolContext<App>): Eventually<readonly ShellRun[]>;
}

/** A tool that lets the model ask for a file to be created, changed or deleted. */
export interface PatchToolOptions<Value = unknown, App = unknown> extends TwoFormOptions<PatchOperation, Value, App> {
  type: 'apply_patch';
  /** Changes the file, with `applyDiff()`. The model chose `path`, so check it. To report a failure, throw. */
  execute(operation: PatchOperation, context: ToolContext<App>): Value | Promise<Value>;
}

/** With no `parameters` to infer it from, `S` is all of `Schema`. */
type Query<S extends Schema> = Schema extends S ? { query: string } : InferOutput<S>;

/** A search among the thread's deferred tools that the application runs. */
export interface ToolSearchOptions<S extends Schema = Schema, App = unknown>
  extends BuiltInOptions<Query<S>, readonly string[], App> {
  type: 'tool_search';
  /** What can be found and how to ask for it, for the model to read. */
  description?: string | undefined;
  /** The schema of a search. Default: one string, `query`. */
  parameters?: S | undefined;
  /** Gives the names of the tools to load: `get_weather`, a namespace such as `crm`, or a member such as `crm.lookup`. */
  execute(search: Query<S>, context: ToolContext<App>): Eventually<readonly string[]>;
}
