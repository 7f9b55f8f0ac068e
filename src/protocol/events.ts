import type { Annotation, Logprob, OutputPart, ReasoningText, SummaryText } from './content.ts';
import type { ItemStatus, OutputItem, ShellOutput } from './items.ts';
import type { UnknownType } from './open.ts';
import type { ServerError, WireResponse } from './response.ts';

interface BaseEvent<Type> {
  /** What happened. */
  type: Type;
  /** The event's place in the stream. Some servers number nothing. */
  sequence_number?: number;
}

/** A change in the state of the response as a whole. */
interface LifecycleEvent<Type> extends BaseEvent<Type> {
  /** The response at this point. */
  response: WireResponse;
}

/** News of one output item. With no further fields, `type` says it all. */
interface ItemEvent<Type> extends BaseEvent<Type> {
  /** The item's place in `output`. Filled in when the server leaves it out. */
  output_index: number;
  /** The item's id. Not every server sends one or keeps it stable, so go by `output_index`. */
  item_id?: string;
}

interface ContentEvent<Type> extends ItemEvent<Type> {
  /** The part's place in the item's `content`. Filled in when the server leaves it out. */
  content_index: number;
}

interface SummaryEvent<Type> extends ItemEvent<Type> {
  /** The part's place in the item's `summary`. Filled in when the server leaves it out. */
  summary_index: number;
}

interface CommandEvent<Type> extends ItemEvent<Type> {
  /** The command's place among those of the shell call. */
  command_index: number;
}

interface Delta {
  /** The next piece, to append to those before it. */
  delta: string;
  /** Padding that hides the piece's length. It means nothing. */
  obfuscation?: string;
}

interface WholeText {
  /** The whole text. It replaces what the deltas built. */
  text: string;
}

interface WholeArguments {
  /** The whole JSON text. It replaces what the deltas built. */
  arguments: string;
}

interface Logprobs {
  /** How likely each token was, when the request asked for it. */
  logprobs?: Logprob[] | null;
}

interface OutputItemEvent<Type> extends ItemEvent<Type> {
  /** The item. When it has just been added, fields that come later can be missing. */
  item: OutputItem;
}

interface ContentPartEvent<Type> extends ContentEvent<Type> {
  /** The part of a message or of a reasoning item. */
  part: OutputPart | ReasoningText;
}

interface SummaryPartEvent<Type> extends SummaryEvent<Type> {
  /** The part of the summary. */
  part: SummaryText;
  /** `incomplete` when the part was cut short. */
  status?: ItemStatus;
}

interface AnnotationEvent extends ContentEvent<'response.output_text.annotation.added'> {
  /** The annotation's place in the part's `annotations`. */
  annotation_index: number;
  /** The source or file that the text refers to. */
  annotation: Annotation | null;
}

interface RefusalDoneEvent extends ContentEvent<'response.refusal.done'> {
  /** The whole refusal. */
  refusal: string;
}

interface FunctionArgumentsDoneEvent extends ItemEvent<'response.function_call_arguments.done'>, WholeArguments {
  /** The function's name, which few servers repeat here. The item always has it. */
  name?: string;
}

interface CustomInputDoneEvent extends ItemEvent<'response.custom_tool_call_input.done'> {
  /** The whole text for the tool. */
  input: string;
}

interface CodeDoneEvent extends ItemEvent<'response.code_interpreter_call_code.done'> {
  /** The whole source. */
  code: string;
}

interface ShellCommandEvent<Type> extends CommandEvent<Type> {
  /** The command so far. */
  command: string;
}

interface ShellOutputDeltaEvent extends CommandEvent<'response.shell_call_output_content.delta'> {
  /** The next piece of either stream. */
  delta: { stdout?: string; stderr?: string };
}

interface ShellOutputDoneEvent extends CommandEvent<'response.shell_call_output_content.done'> {
  /** The command's whole result, as the only entry. */
  output: ShellOutput[];
}

interface PartialImageEvent extends ItemEvent<'response.image_generation_call.partial_image'> {
  /** A whole preview in base64, not a fragment. */
  partial_image_b64: string;
  /** Which preview this is, from 0. */
  partial_image_index: number;
  /** The preview's file format. */
  output_format?: string;
  /** Whether its background is transparent. */
  background?: string;
  /** Its quality level. */
  quality?: string;
  /** Its width by its height. */
  size?: string;
}

/** The server reports a failure mid-stream. The details are either on the event itself or under `error`. */
export interface StreamErrorEvent extends BaseEvent<'error'>, Partial<Pick<ServerError, 'message' | 'code' | 'param'>> {
  /** The details, from servers that nest them. */
  error?: ServerError;
}

/** An event of a type that this package does not know, exactly as it was sent. */
export interface UnknownEvent extends BaseEvent<UnknownType> {
  [field: string]: unknown;
}

/** Every event that this package knows. Narrow it by `type`. */
export type KnownEvent =
  | LifecycleEvent<'response.created'>
  | LifecycleEvent<'response.queued'>
  | LifecycleEvent<'response.in_progress'>
  | LifecycleEvent<'response.completed'>
  | LifecycleEvent<'response.incomplete'>
  | LifecycleEvent<'response.failed'>
  | OutputItemEvent<'response.output_item.added'>
  | OutputItemEvent<'response.output_item.done'>
  | ContentPartEvent<'response.content_part.added'>
  | ContentPartEvent<'response.content_part.done'>
  | (ContentEvent<'response.output_text.delta'> & Delta & Logprobs)
  | (ContentEvent<'response.output_text.done'> & WholeText & Logprobs)
  | AnnotationEvent
  | (ContentEvent<'response.refusal.delta'> & Delta)
  | RefusalDoneEvent
  | (ContentEvent<'response.reasoning_text.delta'> & Delta)
  | (ContentEvent<'response.reasoning_text.done'> & WholeText)
  | SummaryPartEvent<'response.reasoning_summary_part.added'>
  | SummaryPartEvent<'response.reasoning_summary_part.done'>
  | (SummaryEvent<'response.reasoning_summary_text.delta'> & Delta)
  | (SummaryEvent<'response.reasoning_summary_text.done'> & WholeText)
  | (ItemEvent<'response.function_call_arguments.delta'> & Delta)
  | FunctionArgumentsDoneEvent
  | (ItemEvent<'response.custom_tool_call_input.delta'> & Delta)
  | CustomInputDoneEvent
  | (ItemEvent<'response.mcp_call_arguments.delta'> & Delta)
  | (ItemEvent<'response.mcp_call_arguments.done'> & WholeArguments)
  | (ItemEvent<'response.code_interpreter_call_code.delta'> & Delta)
  | CodeDoneEvent
  | ShellCommandEvent<'response.shell_call_command.added'>
  | (CommandEvent<'response.shell_call_command.delta'> & Delta)
  | ShellCommandEvent<'response.shell_call_command.done'>
  | ShellOutputDeltaEvent
  | ShellOutputDoneEvent
  | ItemEvent<'response.web_search_call.in_progress'>
  | ItemEvent<'response.web_search_call.searching'>
  | ItemEvent<'response.web_search_call.completed'>
  | ItemEvent<'response.file_search_call.in_progress'>
  | ItemEvent<'response.file_search_call.searching'>
  | ItemEvent<'response.file_search_call.completed'>
  | ItemEvent<'response.code_interpreter_call.in_progress'>
  | ItemEvent<'response.code_interpreter_call.interpreting'>
  | ItemEvent<'response.code_interpreter_call.completed'>
  | ItemEvent<'response.image_generation_call.in_progress'>
  | ItemEvent<'response.image_generation_call.generating'>
  | ItemEvent<'response.image_generation_call.completed'>
  | ItemEvent<'response.mcp_call.in_progress'>
  | ItemEvent<'response.mcp_call.completed'>
  | ItemEvent<'response.mcp_call.failed'>
  | ItemEvent<'response.mcp_list_tools.in_progress'>
  | ItemEvent<'response.mcp_list_tools.completed'>
  | ItemEvent<'response.mcp_list_tools.failed'>
  | ItemEvent<'response.compaction.compacting'>
  | PartialImageEvent
  | (BaseEvent<'response.audio.delta'> & Delta)
  | BaseEvent<'response.audio.done'>
  | (BaseEvent<'response.audio.transcript.delta'> & Delta)
  | BaseEvent<'response.audio.transcript.done'>
  | StreamErrorEvent
  | BaseEvent<'keepalive'>;

/** Anything that a stream can deliver. Narrow it by `type`. */
export type StreamEvent = KnownEvent | UnknownEvent;

/** The event with the given `type`, as in `EventOf<'response.output_text.delta'>`. */
export type EventOf<Type extends KnownEvent['type']> = Extract<KnownEvent, { type: Type }>;
