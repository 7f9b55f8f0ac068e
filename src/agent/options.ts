import type { ToolNamespace } from './tools/namespace.ts';
// A thread takes callbacks that are given the thread, so these types cannot help forming a circle.

import type { ResponsesClient } from '../client/client.ts';
import type { SharedOptions } from '../client/settings/options.ts';
import type { ResponsesSocket } from '../client/socket/socket.ts';
import type { InputItem } from '../protocol/items.ts';
import type { ResponseParams, WithExtras } from '../protocol/request.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { Tool } from '../protocol/tools.ts';
import type { AnswerMode, Schema } from '../schema/types.ts';
import type { Thread } from './thread.ts';
import type { DefinedTool } from './tools/define-tool.ts';
import type { CompactionOptions } from './window/compactor.ts';

/** What a thread sends its requests through: a `ResponsesClient`, or a connection from its `connect()`. */
export type ThreadClient = ResponsesClient | ResponsesSocket;

/** Any field of a request, such as `model` or `instructions`, any call option, such as `headers`, and the tools. */
interface StepOptions<App>
  extends Omit<ResponseParams, 'input' | 'tools' | 'previous_response_id' | 'conversation'>,
    SharedOptions {
  /** Tools from `defineTool()`, and hosted ones such as `{ type: 'web_search' }`. */
  tools?: readonly (DefinedTool<App> | ToolNamespace<App> | Tool)[] | undefined;
}

/** What `prepareStep` is told. */
export interface StepInfo<App = unknown> {
  /** Which step this is, from 0. After `decide()`, the count goes on from the step that paused. */
  index: number;
  /** The responses so far, since `send()` or `decide()` was called. */
  responses: readonly ModelResponse[];
  /** The `context` of the thread or the turn. */
  context: App;
  /** Aborts when the turn is stopped. */
  signal: AbortSignal;
  /** The thread, for its `history` and `usage`. */
  thread: Thread<App>;
}

/** What `prepareStep` changes for one step. `tools` takes the place of the whole list. */
export interface StepChanges<App = unknown> extends StepOptions<App> {
  /** `true` ends the turn before this step, with the status `stopped`. */
  stop?: boolean | undefined;
}

/** What a thread can be given for all of its turns, and `send()` or `decide()` for one. */
interface TurnDefaults<App> extends StepOptions<App> {
  /** The most responses in one turn. Default 20. */
  maxSteps?: number | undefined;
  /** How many calls run at once. Default 8. */
  toolConcurrency?: number | undefined;
  /** How long one call may run before it gets an error result. Default: no limit. */
  toolTimeoutMs?: number | undefined;
  /** The most characters of a tool's result that the model is sent. A longer one loses its middle. Default: no limit. */
  maxResultLength?: number | undefined;
  /**
   * When older steps are replaced by a summary. Default: when a request no longer fits. `false` lets the turn fail instead.
   *
   * @example
   * compaction: { atTokens: 100_000, instructions: 'Keep every file name and every decision.' }
   */
  compaction?: CompactionOptions | false | undefined;
  /**
   * Your own data, such as the signed-in user, for tools and `prepareStep`. It is neither sent nor saved.
   *
   * @example
   * thread.send(text, { context: { userId } }); // A tool reads it as execute(args, { context }).
   */
  context?: App | undefined;
  /**
   * Called before each step. What it returns holds for that step alone, and returning nothing changes nothing.
   *
   * @example
   * prepareStep: ({ index }) => (index >= 5 ? { tool_choice: 'none' } : undefined)
   */
  // biome-ignore lint/suspicious/noConfusingVoidType: A function with no return statement has to fit.
  prepareStep?: ((step: StepInfo<App>) => Awaitable<WithExtras<StepChanges<App>> | void>) | undefined;
  /**
   * Stores the thread. It is awaited before each request, before tools run, and when the turn has settled.
   *
   * @example
   * onCheckpoint: (thread) => db.put(thread.id, JSON.stringify(thread))
   */
  onCheckpoint?: ((thread: Thread<App>) => unknown) | undefined;
}

type Awaitable<T> = T | Promise<T>;

/** A thread's settings. `App` is the type of its `context`. */
export interface ThreadOptions<App = unknown> extends TurnDefaults<App> {
  /** Sends only what is new, with `previous_response_id`, for as long as the server honours it. Default `false`. */
  chain?: boolean | undefined;
  /**
   * Items to start from. They are repaired if need be. `restore()` ignores this, since the save holds them.
   *
   * @example
   * history: [{ role: 'user', content: 'My name is on the order.' }, { role: 'assistant', content: 'Noted.' }]
   */
  history?: readonly InputItem[] | undefined;
  /**
   * Asked before a decision on paused calls takes effect. Return `true` to the first caller with a key, on any
   * machine, and `false` ever after. Without it, only the process that paused a call can decide on it.
   *
   * @example
   * claim: async (key) => (await redis.set(`claim:${key}`, '1', { condition: 'NX' })) === 'OK'
   */
  claim?: ((key: string) => boolean | Promise<boolean>) | undefined;
}

/** The last argument of `send()` and `decide()`. Each option takes the place of the thread's, for that turn alone. */
export interface TurnOptions<App = unknown> extends TurnDefaults<App> {
  /** Stops the turn, with an `aborted` error. */
  signal?: AbortSignal | undefined;
  /**
   * For `send()`: the key of the user's message in the transcript, such as the id under which a page already shows it.
   * It has up to 200 characters, and no other entry may have it. Default: a random one.
   *
   * @example
   * thread.send(thread.rewind(key), { messageKey: key }); // Tries again, and the message keeps its key.
   */
  messageKey?: string | undefined;
}

/** The options of a turn that ends in a value of a schema. */
export interface AnswerOptions<S extends Schema = Schema, App = unknown> extends TurnOptions<App> {
  /**
   * What the answer must be: a zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema.
   *
   * @example
   * const { output_parsed } = await thread.send('Do I need a coat?', { schema: z.object({ coat: z.boolean() }) }).final();
   */
  schema: S;
  /** `tool` gets the answer through a function call, which lets the model correct it. Default: `text`. */
  mode?: AnswerMode | undefined;
  /** `false` skips the conversion to strict mode, for shapes that it cannot express. Default: `true`. */
  strict?: boolean | undefined;
}
