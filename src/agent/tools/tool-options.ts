import type { Presenters } from '../../cards/types.ts';
import type { Optional } from '../../core/optional.ts';
import type { CustomTool, FunctionTool } from '../../protocol/tools.ts';
import type { InferOutput, Schema } from '../../schema/types.ts';
import type { ResultOf } from './execute.ts';
import type { ToolContext } from './handler.ts';

/** What every tool of the application has. */
export interface ToolOptions<Args, Value, App = unknown>
  extends Optional<Presenters<Args>>,
    Pick<FunctionTool, 'defer_loading' | 'allowed_callers'> {
  /** What the model calls it: up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** What it does and when to use it, for the model to read. */
  description?: string | undefined;
  /**
   * Does the work. Return text, any JSON value, a web `Response`, or parts from `imagePart()` and `filePart()`.
   * It can be a generator: its yields are then progress, and its result is what it returns, or else its last yield.
   * To tell the model why it failed, throw a `ToolError`. The message of any other error stays with you.
   */
  execute(args: Args, context: ToolContext<App>): Value | Promise<Value>;
  /**
   * Pauses the turn before the call runs, until `thread.decide()`.
   *
   * @example
   * needsApproval: ({ amount }) => amount > 100
   */
  needsApproval?: boolean | ((args: Args, context: ToolContext<App>) => boolean | Promise<boolean>) | undefined;
  /**
   * `true` keeps the tool's progress from a page, as its result is kept, unless `results` names the tool. Default:
   * `false`, except for the built-in tools.
   */
  privateProgress?: boolean | undefined;
  /**
   * Splits the value of `execute` between the model and the card. If either function throws, the call fails.
   *
   * @example
   * output: {
   *   render: (_, order) => `Order ${order.id} ships on ${order.date}.`,
   *   presentationMeta: (_, order) => ({ trackingUrl: order.trackingUrl }),
   * }
   */
  output?:
    | Optional<{
        /** What the model reads, in any form that `execute` could return. Default: the value itself. */
        render?(args: Args, value: ResultOf<Value>): unknown;
        /** JSON that `presentResult` gets as `meta`. It is saved with the thread and shown to pages, but never sent. */
        presentationMeta?(args: Args, value: ResultOf<Value>): unknown;
      }>
    | undefined;
}

/** A tool whose arguments are a value of a schema. */
export interface FunctionToolOptions<S extends Schema = Schema, Value = unknown, App = unknown>
  extends ToolOptions<InferOutput<S>, Value, App> {
  type?: 'function' | undefined;
  /** A zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema. Default: no arguments. */
  parameters?: S | undefined;
  /** `false` skips the conversion to strict mode, for shapes that it cannot express. Default: `true`. */
  strict?: boolean | undefined;
}

/** A tool that takes free text. */
export interface CustomToolOptions<Value = unknown, App = unknown> extends ToolOptions<string, Value, App> {
  type: 'custom';
  /**
   * A grammar that the text has to follow.
   *
   * @example
   * format: { type: 'grammar', syntax: 'regex', definition: 'SELECT .+' }
   */
  format?: CustomTool['format'];
}
