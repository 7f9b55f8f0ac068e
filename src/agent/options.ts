import type { ResponsesClient } from '../client/client.ts';
import type { SharedOptions } from '../client/settings/options.ts';
import type { ResponsesSocket } from '../client/socket/socket.ts';
import type { InputPart } from '../protocol/content.ts';
import type { InputItem } from '../protocol/items.ts';
import type { ResponseParams } from '../protocol/request.ts';
import type { Tool } from '../protocol/tools.ts';
import type { AnswerMode, Schema } from '../schema/types.ts';
import type { DefinedTool } from './tools/define-tool.ts';

/** What a thread sends its requests through: a `ResponsesClient`, or a connection from its `connect()`. */
export type ThreadClient = ResponsesClient | ResponsesSocket;

/**
 * What a thread can be given for all of its turns, and `send()` or `decide()` for one. Any field of a request, such as
 * `model` or `instructions`, goes into each request, and call options such as `headers` apply to each.
 */
interface TurnDefaults
  extends Omit<ResponseParams, 'input' | 'tools' | 'previous_response_id' | 'conversation'>,
    SharedOptions {
  /** Tools from `defineTool()`, and hosted ones such as `{ type: 'web_search' }`. */
  tools?: readonly (DefinedTool | Tool)[] | undefined;
  /** The most responses in one turn. Default 20. */
  maxSteps?: number | undefined;
  /** How many calls run at once. Default 8. */
  toolConcurrency?: number | undefined;
  /** How long one call may run before it gets an error result. Default: no limit. */
  toolTimeoutMs?: number | undefined;
}

/** A thread's settings. */
export interface ThreadOptions extends TurnDefaults {
  /** Sends only what is new, with `previous_response_id`, for as long as the server honours it. Default `false`. */
  chain?: boolean | undefined;
  /** Items to start from. They are repaired if need be. `restore()` ignores this, since the save holds them. */
  history?: readonly InputItem[] | undefined;
  /**
   * Asked before a decision on paused calls takes effect. Return `true` to the first caller with a key, on any
   * machine, and `false` ever after. Without it, only the process that paused a call can decide on it.
   */
  claim?: ((key: string) => boolean | Promise<boolean>) | undefined;
}

/** The last argument of `send()` and `decide()`. Each option takes the place of the thread's, for that turn alone. */
export interface TurnOptions extends TurnDefaults {
  /** Stops the turn, with an `aborted` error. */
  signal?: AbortSignal | undefined;
}

/** What can be said to a thread: text, the parts of one message, or whole items. */
export type ThreadInput = string | InputPart | InputItem | readonly (string | InputPart)[] | readonly InputItem[];

/** The options of a turn that ends in a value of a schema. */
export interface AnswerOptions<S extends Schema = Schema> extends TurnOptions {
  /** What the answer must be: a zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema. */
  schema: S;
  /** `tool` gets the answer through a function call, which lets the model correct it. Default: `text`. */
  mode?: AnswerMode | undefined;
  /** `false` sends the schema as it is, for shapes that strict mode cannot express. Default: `true`. */
  strict?: boolean | undefined;
}
