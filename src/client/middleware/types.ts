import type { TurnStatus } from '../../core/turn-status.ts';
import type { Warning } from '../../core/warning.ts';
import type { InputPart } from '../../protocol/content.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse, Usage } from '../../protocol/response.ts';
// A client takes middleware and a middleware is given a client, so these types cannot help forming a circle.
import type { ResponsesClient } from '../client.ts';

/** A request on its way to a model. To change it, pass `next` a copy. */
export interface ModelRequest {
  /** What will be sent. Copy it to change it. */
  readonly params: Readonly<ResponseParams>;
  /**
   * Whose address, key and retries it uses. Another client's own middleware does not run, and the call's headers and
   * query stay behind.
   */
  readonly client: ResponsesClient;
  /** Aborts when the caller stops the call. A signal of your own in its place stops the request as well as this one. */
  readonly signal: AbortSignal;
  /**
   * A signal of your own that stops the request only while it waits its turn under a rate limit, so that nothing which
   * has been paid for is lost. The call then fails with the signal's reason, if that is a `ResponsesError`.
   */
  readonly queueSignal?: AbortSignal | undefined;
  /** `compact` for `client.compact()`, whose answer is a shorter history. A cache must tell the two apart. */
  readonly operation: 'respond' | 'compact';
  /** Whether the answer is asked for as a stream of events. */
  readonly stream: boolean;
  /**
   * When the first output item began, by `performance.now()`. After that, another request could show a second answer or
   * run a hosted tool twice.
   */
  readonly firstOutputAt: () => number | undefined;
  /** From a thread: this step's parameters for another client's server, with the whole history. */
  readonly paramsFor?: ((client: ResponsesClient) => ResponseParams) | undefined;
  /** Sends a warning to the caller's `onWarning`. */
  readonly warn: (warning: Warning) => void;
}

/**
 * Runs around one response. `next` sends the request, with its retries, and settles when the response has ended; its
 * events reach the caller's loop meanwhile. A response that is returned without `next` is streamed as events.
 */
export type AroundResponse = (
  request: ModelRequest,
  next: (request: ModelRequest) => Promise<ModelResponse>,
) => Promise<ModelResponse>;

/** A turn of a thread that is about to begin. */
export interface TurnInfo {
  /** The thread's `id`. */
  readonly threadId: string;
  /** The request fields of the turn, such as `model` and `instructions`. */
  readonly params: Readonly<ResponseParams>;
  /** Aborts when the turn is stopped. */
  readonly signal: AbortSignal;
}

/** How a turn ended, when it did not fail. */
export interface TurnOutcome {
  /** The turn's status, such as `completed` or `awaiting_approval`. */
  readonly status: TurnStatus;
  /** The text of its last response. */
  readonly text: string;
  /** The tokens of all its responses together. */
  readonly usage: Usage | undefined;
}

/** A call whose tool is about to run. Its arguments are valid, and it has any approval that it needs. */
export interface ToolCallInfo {
  /** The thread's `id`. */
  readonly threadId: string;
  /** The same for this call in every process, and for no other call. */
  readonly key: string;
  /** The server's id for the call. */
  readonly callId: string;
  /** The tool's name. */
  readonly name: string;
  /** The namespace that the tool is in, if any. Tools in different namespaces can have the same name. */
  readonly namespace?: string | undefined;
  /** The tool's description, as the model was given it. */
  readonly description: string | undefined;
  /** As the model wrote them: JSON text, or a custom tool's free text. */
  readonly arguments: string;
  /** Aborts when the turn is stopped. */
  readonly signal: AbortSignal;
}

/** What a call came to. */
export interface ToolOutcome {
  /** What the model is told. */
  readonly output: string | readonly InputPart[];
  /** Whether the call failed. */
  readonly isError: boolean;
  /** What the tool threw. It is neither sent nor saved. */
  readonly error?: unknown;
  /** `true` when a sub-agent has paused for an approval. The call has no result yet, and runs on after `decide()`. */
  readonly paused?: boolean | undefined;
}

/**
 * Code that runs around the client's work. A function runs around each response; an object can also run around a
 * thread's turns and tool calls.
 *
 * @example
 * const brief: Middleware = (request, next) => next({ ...request, params: { ...request.params, max_output_tokens: 200 } });
 */
export type Middleware =
  | AroundResponse
  | {
      /** Runs around each response. */
      response?: AroundResponse;
      /** Runs around each turn of a thread. It must call `next` once, and cannot change the outcome. */
      turn?(turn: TurnInfo, next: () => Promise<TurnOutcome>): Promise<TurnOutcome>;
      /** Runs around each run of a tool. The outcome that it returns is the call's result. */
      tool?(call: ToolCallInfo, next: () => Promise<ToolOutcome>): Promise<ToolOutcome>;
    };
