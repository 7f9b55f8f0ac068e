import type { InputPart } from './content.ts';
import type { InputItem } from './items.ts';
import type { Open } from './open.ts';
import type { Tool, ToolChoice } from './tools.ts';

/**
 * `Params`, plus any fields that only some server knows. They are sent as given. The bare arm admits values typed by an
 * interface, which has no index signature.
 */
export type WithExtras<Params> = Params | (Params & Record<string, unknown>);

/** Output that follows a JSON Schema. The fields are flat, with no `json_schema` wrapper. */
export interface JsonSchemaFormat {
  type: 'json_schema';
  /** Up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** The schema. */
  schema: Record<string, unknown>;
  /** Whether the server holds the model to the schema. */
  strict?: boolean | null;
  /** What the output is for, for the model to read. */
  description?: string;
}

/** The form of the model's text. With `json_object`, the prompt has to mention JSON. */
export type TextFormat = { type: 'text' } | { type: 'json_object' } | JsonSchemaFormat;

/** Settings for the model's text. */
export interface TextConfig {
  /** Plain text or JSON. */
  format?: TextFormat | undefined;
  /** How much the model says. */
  verbosity?: Open<'low' | 'medium' | 'high'> | null | undefined;
}

/** Settings for models that reason. */
export interface ReasoningConfig {
  /** How long the model thinks. Models differ in the levels they take. */
  effort?: Open<'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max'> | null | undefined;
  /** Asks for a digest of the reasoning. */
  summary?: Open<'auto' | 'concise' | 'detailed'> | null | undefined;
  /** Which turns' reasoning the model sees again. */
  context?: Open<'auto' | 'current_turn' | 'all_turns'> | null | undefined;
  /** `pro` spends more work on the answer. */
  mode?: Open<'standard' | 'pro'> | null | undefined;
  /** Reasoning that runs up to a deadline. Needs the `clock` tool, and no `effort`. */
  experimental?: { persistent?: { deadline: Open<'24h'> } | undefined } | null | undefined;
  /** @deprecated Use `summary`. */
  generate_summary?: Open<'auto' | 'concise' | 'detailed'> | null | undefined;
}

/** Data that a response leaves out unless asked. */
export type Includable = Open<
  | 'reasoning.encrypted_content'
  | 'message.output_text.logprobs'
  | 'message.input_image.image_url'
  | 'file_search_call.results'
  | 'web_search_call.results'
  | 'web_search_call.action.sources'
  | 'code_interpreter_call.outputs'
  | 'computer_call_output.output.image_url'
>;

/** The request fields that a response repeats. */
export interface ResponseSettings {
  /** The model. On Azure, the deployment's name. */
  model?: string | undefined;
  /** A stored response to continue from. Cannot be combined with `conversation`. */
  previous_response_id?: string | null | undefined;
  /** Whether the server keeps the response. OpenAI does by default. */
  store?: boolean | null | undefined;
  /** Runs the response on the server whether or not you stay connected. */
  background?: boolean | null | undefined;
  /** What the model may use. */
  tools?: readonly Tool[] | undefined;
  /** Whether the model has to use a tool, and which. */
  tool_choice?: ToolChoice | undefined;
  /** Whether one turn may hold several calls. */
  parallel_tool_calls?: boolean | null | undefined;
  /** The most calls to built-in tools. Your own functions do not count. */
  max_tool_calls?: number | null | undefined;
  /** The form and length of the text. */
  text?: TextConfig | undefined;
  /** Settings for models that reason. */
  reasoning?: ReasoningConfig | null | undefined;
  /** At least 16. Reasoning counts, so a response can run out before it has any text. */
  max_output_tokens?: number | null | undefined;
  /** Randomness, from 0 to 2. */
  temperature?: number | null | undefined;
  /** The share of probability to sample from, from 0 to 1. */
  top_p?: number | null | undefined;
  /** How many candidates to report per token, from 0 to 20. */
  top_logprobs?: number | null | undefined;
  /** Up to 16 labels of your own. */
  metadata?: Record<string, string> | null | undefined;
  /** The trade between price and speed. A response names the tier that it really got. */
  service_tier?: Open<'auto' | 'default' | 'flex' | 'scale' | 'priority' | 'fast' | 'ultrafast'> | null | undefined;
  /** Groups requests that begin alike, so that they reach the same cache. */
  prompt_cache_key?: string | null | undefined;
  /** How the prompt is cached, and an earlier response to explain a miss against. */
  prompt_cache_options?:
    | {
        mode?: Open<'implicit' | 'explicit'> | undefined;
        ttl?: Open<'30m' | '12h'> | undefined;
        prewarm?: boolean | undefined;
        comparison_response_id?: string | null | undefined;
      }
    | undefined;
  /** A hash that stands for your end user in abuse detection. */
  safety_identifier?: string | null | undefined;
  /** The restricted-access programs to run under. */
  access_programs?: { cyber?: string | undefined } | null | undefined;
  /** Whether images in the history may be compressed. */
  image?: { context_compression?: Open<'auto' | 'enabled' | 'disabled'> | undefined } | undefined;
  /** `auto` drops the oldest items when the input is too long. Being phased out for `context_management`. */
  truncation?: Open<'auto' | 'disabled'> | null | undefined;
  /** @deprecated Use `safety_identifier` and `prompt_cache_key`. */
  user?: string | null | undefined;
  /** @deprecated Use `prompt_cache_options`. */
  prompt_cache_retention?: Open<'in_memory' | '24h'> | null | undefined;
  /** @deprecated Saved prompts are being shut down. Use `instructions`. */
  prompt?:
    | { id: string; version?: string | null; variables?: Record<string, string | InputPart> | null }
    | null
    | undefined;
}

type ModerationPolicy = { mode: Open<'score' | 'block'> } | null;

/** A request for a response. Only the fields that you set are sent. */
export interface ResponseParams extends ResponseSettings {
  /** One message from the user, or a list of items. */
  input?: string | readonly InputItem[] | undefined;
  /** Guidance for this request alone. It does not carry over through `previous_response_id`. */
  instructions?: string | null | undefined;
  /** A stored conversation to read from and add to. Cannot be combined with `previous_response_id`. */
  conversation?: string | { id: string } | null | undefined;
  /** Extra data to put in the response. */
  include?: readonly Includable[] | null | undefined;
  /** For streams: whether deltas are padded to hide their length. */
  stream_options?: { include_obfuscation?: boolean | undefined } | null | undefined;
  /** How long a background response may wait. Long windows cannot be streamed. */
  background_options?:
    | { completion_window?: Open<'soonest' | '2h' | '8h'> | undefined; continuation_id?: string | undefined }
    | undefined;
  /** Has the server condense the history once it passes `compact_threshold` tokens. */
  context_management?: readonly { type: Open<'compaction'>; compact_threshold?: number | null }[] | null | undefined;
  /** A model that screens input and output, and whether it only scores or also blocks. */
  moderation?:
    | {
        model: string;
        policy?: { input?: ModerationPolicy | undefined; output?: ModerationPolicy | undefined } | null | undefined;
      }
    | null
    | undefined;
  /** Selects where the response is stored. */
  storage_routing?: { routing_key?: string | null | undefined } | null | undefined;
}
