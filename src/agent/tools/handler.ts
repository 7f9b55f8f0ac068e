import type { JsonValue, ToolCard } from '../../cards/types.ts';
import type { ToolOutcome } from '../../client/middleware/types.ts';
import type { Call } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { Tool } from '../../protocol/tools.ts';
import type { PartialReader } from '../../schema/partial/partial-reader.ts';
import { errorResult, type ToolOutput } from '../history/calls.ts';
import type { CallResult } from '../history/steps.ts';

/** What a tool is told about the call that it serves. */
export interface ToolContext {
  /** Aborts when the turn stops or the call runs out of time. */
  signal: AbortSignal;
  /** The server's id for the call. Some servers use the same one in every response. */
  callId: string;
  /** Names this call alone, in every process: an idempotency key for what the tool does. */
  key: string;
}

/** A call's result, and for an error result its cause, which only the application sees. */
export interface Settled {
  state: 'settled';
  result: CallResult;
  error?: unknown;
}

/** A call that waits for `decide()`. */
export interface Waiting {
  state: 'waiting';
}

/** A call that may run. */
export interface Ready {
  state: 'ready';
  /** Does the work. Whatever it throws becomes an error result. */
  run(context: ToolContext): Promise<ToolOutcome & { meta?: JsonValue }>;
  /** The item that carries an output to the model. */
  resultItem(output: ToolOutput): InputItem;
}

/** All that a thread knows of one kind of tool. The rest of the thread treats every call alike. */
export interface ToolHandler<Own extends Call = Call> {
  /** What the server is told. */
  readonly definitions: readonly Tool[];
  owns(call: Call): call is Own;
  /** Checks the arguments and asks whether the call needs approval. It has no effect on the world. */
  prepare(call: Own, context: ToolContext, status: { approved: boolean }): Promise<Settled | Waiting | Ready>;
  /** Draws the call from what a save holds, so that a restored card equals the live one. Never throws. */
  card(call: Own, result: CallResult | undefined): ToolCard;
  /** Reads arguments that are still being written. Without it they are read as plain JSON. */
  partialReader?(): PartialReader;
}

/** A call that came to nothing. `reason` is for the model, and `error` for the application. */
export function failedCall(call: Call, reason: string, error?: unknown): Settled {
  return { state: 'settled', result: errorResult(call, reason), ...(error !== undefined && { error }) };
}
