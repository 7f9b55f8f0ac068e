import type { JsonValue, ToolCard } from '../cards/types.ts';
import type { StreamEvent } from '../protocol/events.ts';
import type { InputItem } from '../protocol/items.ts';
import type { ToolOutput } from './history/calls.ts';
import type { SubAgentProgress } from './sub-agent-progress.ts';

interface CallIdentity {
  /** Names the call within its thread, live or restored. Key a list of cards by it. */
  key: string;
  /** The server's id for the call, which some servers use again in every response. */
  call_id: string;
  /** The tool's name, such as `shell` in either form, or the type of the item for a tool that you did not define. */
  name: string;
  /** The namespace that the tool is in, if any. */
  namespace?: string | undefined;
}

/** One call of a thread, and how to draw it. */
export interface ThreadCard extends CallIdentity {
  /** The call as the server sent it. */
  item: InputItem;
  /** The view of the call, and that of its result once it has one. */
  card: ToolCard;
}

/** A call that waits for `thread.decide()`. */
export interface PendingCall extends ThreadCard {
  /** As the model wrote them: JSON text, or a custom tool's free text. */
  arguments: string;
}

/** More of a call's arguments has arrived. */
export interface ToolArgumentsEvent extends CallIdentity {
  type: 'tool.arguments';
  /** The arguments so far, not yet validated. For a custom tool, the text so far. */
  partial: unknown;
}

/** A call is about to be handled, or the server has begun one of its own. It comes again if the card changes. */
export interface ToolCallEvent extends ThreadCard {
  type: 'tool.call';
}

/** A running tool has called `progress()`, or has yielded. */
export interface ToolProgressEvent extends CallIdentity {
  type: 'tool.progress';
  /** What it reported. It is neither saved nor sent to the model. */
  data: JsonValue;
  /** If the tool is a sub-agent: `data`, with its type. */
  subAgent?: SubAgentProgress | undefined;
}

/** The progress that may quote a result, which a page sees only when `results` names the tool. */
export const privateProgress = new WeakSet<ToolProgressEvent>();

/** A call has its result. */
export interface ToolResultEvent extends ThreadCard {
  type: 'tool.result';
  /** What the model is told. Absent for a built-in tool, whose items say it. */
  output?: ToolOutput;
  /** Whether the call failed, or never ran. */
  isError: boolean;
  /** What the tool threw, or a `ResponsesError` that says why it could not run. It is not saved. */
  error?: unknown;
}

export type ToolEvent = ToolArgumentsEvent | ToolCallEvent | ToolProgressEvent | ToolResultEvent;

/** An event of one of the turn's responses, or news of a tool. */
export type TurnEvent = StreamEvent | ToolEvent;

const TOOL_EVENTS = new Set<unknown>(['tool.arguments', 'tool.call', 'tool.progress', 'tool.result']);

export function isToolEvent(event: TurnEvent): event is ToolEvent {
  return TOOL_EVENTS.has(event.type);
}

/** Goes before the events of each request. A turn's own loops never see it: it tells a relay where they belong. */
export class RequestStart {
  /** The key of the step that the response will become. A request that is made again has the same one. */
  readonly stepKey: string;
  /** The place of that step in the history. */
  readonly position: number;
  readonly summaryRequested: boolean;

  constructor(stepKey: string, position: number, summaryRequested: boolean) {
    this.stepKey = stepKey;
    this.position = position;
    this.summaryRequested = summaryRequested;
  }
}
