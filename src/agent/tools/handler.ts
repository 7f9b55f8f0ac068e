import type { JsonValue, ToolCard, ToolResultView } from '../../cards/types.ts';
import type { Layers } from '../../client/middleware/layers.ts';
import { messageForModel } from '../../core/tool-error.ts';
import type { Warning } from '../../core/warning.ts';
import { messageOf } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { ToolName } from '../../protocol/namespaces.ts';
import type { Tool } from '../../protocol/tools.ts';
import type { PartialReader } from '../../schema/partial/partial-reader.ts';
import type { Decision } from '../approvals/decision.ts';
import type { ToolEvent } from '../events.ts';
import { errorResult, type ToolOutput } from '../history/calls.ts';
import type { CallResult, SubAgent } from '../history/steps.ts';

/** What a tool is told about the call that it serves. */
export interface ToolContext<App = unknown> {
  /** The `context` of the thread or the turn: your own data, which is neither sent nor saved. */
  context: App;
  /** Aborts when the turn stops or the call runs out of time. */
  signal: AbortSignal;
  /** The server's id for the call. Some servers use the same one in every response. */
  callId: string;
  /** Names this call alone, in every process: an idempotency key for what the tool does. */
  key: string;
  /**
   * Tells the turn's reader how the work is going, as a `tool.progress` event. It takes any JSON value, which is neither
   * saved nor sent to the model. A relayed turn shows it to the page.
   *
   * @example
   * progress({ done: 3, total: 10 });
   */
  progress(data: unknown): void;
}

/** What a call that runs a thread of its own needs from the turn around it. */
export interface Host {
  readonly layers: Layers;
  /** The thread as it was when it paused, and what the user has decided since. */
  readonly resume: { subAgent: SubAgent; decision: Decision } | undefined;
  countUsage(usage: unknown): void;
  /** Makes the thread a part of the call, so that it is saved. */
  keep(subAgent: SubAgent): void;
  /** Shows an event of one of its calls as the turn's own. */
  show(event: ToolEvent): void;
}

/** A call's result, and for an error result its cause, which only the application sees. */
export interface Settled {
  state: 'settled';
  result: CallResult;
  error?: unknown;
}

/** A call that came to nothing. */
export interface Failure {
  state: 'failed';
  /** What the model is told. */
  reason: string;
  error: unknown;
  /** For the application, when the model is not told the real reason. */
  withheld?: Warning;
}

/** What a tool gave. */
export interface Done {
  state: 'done';
  output: ToolOutput;
  /** For the card alone. */
  meta?: JsonValue;
}

/** A call that waits for `decide()`. */
export interface Waiting {
  state: 'waiting';
}

/** A call that may run. */
export interface Ready {
  state: 'ready';
  /** Does the work. Whatever it throws becomes an error result. */
  run(context: ToolContext, host: Host): Promise<Done | Failure | Waiting>;
  /** The item that carries an output to the model. */
  resultItem(output: ToolOutput): InputItem;
}

/** All that a thread knows of one kind of tool. The rest of the thread treats every call alike. */
export interface ToolHandler<Own extends Call = Call> {
  /** What the server is told. */
  readonly definitions: readonly Tool[];
  /** Whether its calls depend on each other, as commands and patches do. All such calls of a response run in order. */
  readonly inOrder?: boolean;
  /** Whether its progress can quote its result, and so reaches a page only when `results` names the tool. */
  readonly privateProgress?: boolean;
  /** For a sub-agent: the handler of a call in its thread. */
  readonly innerTools?: Handlers;
  owns(call: Call): call is Own;
  /** Checks the arguments and asks whether the call needs approval. It has no effect on the world. */
  prepare(call: Own, context: ToolContext, status: { approved: boolean }): Promise<Settled | Failure | Waiting | Ready>;
  /** Draws the call from what a save holds, so that a restored card equals the live one. Never throws. */
  card(call: Own, result: CallResult | undefined): ToolCard;
  /** The view of a result that the application's own presenter makes. A page is shown no other. Never throws. */
  presentedResult?(call: Own, result: CallResult): ToolResultView | undefined;
  /** Reads arguments that are still being written. Without it they are read as plain JSON. */
  partialReader?(): PartialReader;
}

/** Finds the handler of a call. */
export interface Handlers {
  handlerFor(call: Call): ToolHandler;
  nameFor(call: Call): ToolName;
}

/** The failure for what a user's function threw. Only a `ToolError` is meant for the model, which else hears `reason`. */
export function thrownBy(toolName: string, error: unknown, reason = 'The tool failed.'): Failure {
  const message = messageForModel(error);
  if (message !== undefined) return { state: 'failed', reason: message || reason, error };
  const warning = `The tool ${toolName} failed (${messageOf(error)}), and the model was not told why. To tell it, throw a ToolError.`;
  return { state: 'failed', reason, error, withheld: { code: 'tool_failed', message: warning, cause: error } };
}

/** The error result of a call. `reason` is for the model, and `error` for the application. */
export function failedCall(call: Call, reason: string, error?: unknown): Settled {
  return { state: 'settled', result: errorResult(call, reason), ...(error !== undefined && { error }) };
}
