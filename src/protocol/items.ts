import type * as client from './client-items.ts';
import type { InputPart, OutputPart, OutputText, ReasoningText, SummaryText } from './content.ts';
import type * as hosted from './hosted-items.ts';
import type { ItemBase } from './item-base.ts';
import type { Open, UnknownType } from './open.ts';
import type { ReasoningConfig, TextConfig } from './request.ts';
import type { Tool } from './tools.ts';
import type * as video from './video-items.ts';

export type * from './client-items.ts';
export type * from './hosted-items.ts';
export type { ItemStatus } from './item-base.ts';
export type * from './video-items.ts';

interface MessageBase extends ItemBase {
  /** Whether an assistant's message is a remark along the way or its answer. Keep it when sending history back. */
  phase?: Open<'commentary' | 'final_answer'> | null | undefined;
}

/** A message to the model, or an earlier one from it. */
export interface InputMessage extends MessageBase {
  type?: 'message' | undefined;
  /** Who is speaking. */
  role: 'user' | 'assistant' | 'system' | 'developer';
  /** Plain text or parts. An assistant's parts are output parts. */
  content: string | readonly (InputPart | OutputPart)[];
}

/** A message from the model. One response can hold several. */
export interface OutputMessage extends MessageBase {
  type: 'message';
  /** Who is speaking. */
  role: 'assistant';
  /** The text, or a refusal. */
  content: OutputPart[];
}

/** What the model thought before it went on. Send it back unchanged with the rest of the turn. */
export interface ReasoningItem extends ItemBase {
  type: 'reasoning';
  /** Digests of the reasoning. Often empty. */
  summary: SummaryText[];
  /** The reasoning in full, from servers that reveal it. */
  content?: (ReasoningText | OutputText)[] | null;
  /** The reasoning in sealed form, which lets it be reused without `store`. */
  encrypted_content?: string | null;
}

/** Earlier history, condensed by the server. */
export interface Compaction extends ItemBase {
  type: 'compaction';
  /** The history in sealed form. */
  encrypted_content: string;
}

/** Tools that become available from this point in the history. */
export interface AdditionalTools extends ItemBase {
  type: 'additional_tools';
  /** Who added them. As input, only `developer` is allowed. */
  role: Open<'developer'>;
  /** Their definitions. */
  tools: readonly Tool[];
}

/** The server told the model the time. */
export interface CurrentTimeReminder extends ItemBase {
  type: 'current_time_reminder';
  /** The time it gave. */
  current_time: string;
}

/** The server told the model when its reasoning has to end. */
export interface ReasoningDeadline extends ItemBase {
  type: 'reasoning_deadline';
  /** The time it gave. */
  deadline: string;
  /** What prompted the notice. */
  reason: Open<'activated' | 'turn_start' | 'updated'>;
}

/** Stands for an item that the server has stored. */
export interface ItemReference {
  type?: 'item_reference' | null;
  /** The stored item. */
  id: string;
}

/** Asks the server to condense the history now. It has to be the last item. */
export interface CompactionTrigger extends ItemBase {
  type: 'compaction_trigger';
}

/** Changes settings from this point in the history until another update replaces them. */
export interface ConfigurationUpdate extends ItemBase {
  type: 'configuration_update';
  /** The new reasoning settings. */
  reasoning?: ReasoningConfig;
  /** The new output format. */
  text?: TextConfig;
}

/** An item of a type that this package does not know, exactly as it was sent. */
export interface UnknownItem extends ItemBase {
  type: UnknownType;
  [field: string]: unknown;
}

/** One entry of a response's `output`. */
export type OutputItem =
  | OutputMessage
  | ReasoningItem
  | Compaction
  | AdditionalTools
  | CurrentTimeReminder
  | ReasoningDeadline
  | client.FunctionCall
  | client.FunctionCallOutput
  | client.CustomToolCall
  | client.CustomToolCallOutput
  | client.ComputerCall
  | client.ComputerCallOutput
  | client.ShellCall
  | client.ShellCallOutput
  | client.LocalShellCall
  | client.LocalShellCallOutput
  | client.ApplyPatchCall
  | client.ApplyPatchCallOutput
  | client.ToolSearchCall
  | client.ToolSearchOutput
  | client.McpApprovalRequest
  | client.McpApprovalResponse
  | hosted.McpListTools
  | hosted.McpCall
  | hosted.WebSearchCall
  | hosted.FileSearchCall
  | hosted.CodeInterpreterCall
  | hosted.ImageGenerationCall
  | hosted.Program
  | hosted.ProgramOutput
  | hosted.ClockCall
  | hosted.ClockCallOutput
  | video.VideoMetadataCall
  | video.VideoMetadataCallOutput
  | video.VideoReadCall
  | video.VideoReadCallOutput
  | UnknownItem;

/** One entry of a request's `input`. Every output item is one, so `output` can be sent back as it is. */
export type InputItem = InputMessage | OutputItem | ItemReference | CompactionTrigger | ConfigurationUpdate;
