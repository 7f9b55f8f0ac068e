import type { HttpInfo } from './http-info.ts';
import type { InputItem, OutputItem } from './items.ts';
import type { Open } from './open.ts';
import type { ResponseSettings } from './request.ts';

/** Where a response stands. A refusal and a turn that asks for tools are both `completed`. */
export type ResponseStatus = 'queued' | 'in_progress' | 'completed' | 'incomplete' | 'failed' | 'cancelled';

/** The tokens that a response used. */
export interface Usage {
  /** Tokens read, cached ones included. */
  input_tokens: number;
  /** How many of them were read from the cache, or written to it. */
  input_tokens_details?: {
    cached_tokens?: number;
    cache_write_tokens?: number;
    cache_write_tokens_details?: { ttl_30m_tokens?: number; ttl_12h_tokens?: number };
  } | null;
  /** Tokens written, reasoning included. */
  output_tokens: number;
  /** How many of them were reasoning. */
  output_tokens_details?: { reasoning_tokens?: number } | null;
  /** Input and output together. */
  total_tokens: number;
}

/** A failure as a server describes it. */
export interface ServerError {
  /** What went wrong, for people. */
  message: string;
  /** The server's name for the failure. Some servers use a number. */
  code?: string | number | null;
  /** The family that it belongs to. */
  type?: string | null;
  /** The request field at fault. */
  param?: string | null;
  /** Headers that an HTTP error would have had, such as `retry-after`. */
  headers?: Record<string, string>;
  /** Why a safety system stopped the model, and a message that could set it right. */
  misalignment?: {
    error_type?: string;
    detailed_explanation?: string;
    review_target?: string | null;
    steer?: { message: string };
  };
}

type ModerationResult =
  | {
      type: 'moderation_result';
      model: string;
      flagged: boolean;
      categories: Record<string, boolean>;
      category_scores: Record<string, number>;
      category_applied_input_types: Record<string, string[]>;
    }
  | { type: 'error'; code: string; message: string };

/** A response as a server sends it. Servers differ widely in what they leave out. */
export interface WireResponse extends ResponseSettings {
  /** Names the response, for `previous_response_id` and for looking it up. */
  id: string;
  /** Where the response stands. */
  status: ResponseStatus;
  /** The kind of object. */
  object?: Open<'response'>;
  /** When it began, in Unix seconds. */
  created_at?: number;
  /** When it finished, in Unix seconds. */
  completed_at?: number | null;
  /** What the model produced, in order. */
  output?: OutputItem[] | null;
  /** The tokens used. Null until the response ends. */
  usage?: Usage | null;
  /** Why the response failed. */
  error?: ServerError | null;
  /** Why the response stopped early. */
  incomplete_details?: {
    reason?: Open<'max_output_tokens' | 'content_filter' | 'max_messages' | 'steered' | 'reasoning_deadline_exceeded'>;
  } | null;
  /** The guidance that the model was given. */
  instructions?: string | readonly InputItem[] | null;
  /** The conversation that the response was added to. */
  conversation?: { id: string } | null;
  /** The verdicts of the model that screened input and output. */
  moderation?: { input?: ModerationResult; output?: ModerationResult } | null;
  /** What built-in tools used, apart from `usage`. */
  tool_usage?: {
    image_gen?: { input_tokens?: number; output_tokens?: number; total_tokens?: number };
    web_search?: { num_requests?: number };
  };
  /** Whether the cache of `comparison_response_id` was reused, and why not. */
  prompt_cache_diagnostics?: {
    type: Open<'cache_hit' | 'cache_miss' | 'comparison_response_not_found' | 'unavailable'>;
    reason?: string;
    cache_missed_tokens?: number;
    comparison_reusable_tokens?: number;
  };
  /** Input items that the server dropped, and why. */
  input_transformations?: { type: Open<'reasoning'>; id: string; action: Open<'removed'>; reason: string }[];
}

/** A response as this package returns it: the server's fields, with its text gathered. */
export interface ModelResponse extends WireResponse {
  /** What the model produced, in order. It can be sent back in `input` as it is. */
  output: OutputItem[];
  /** The text of every message joined together, commentary included. `answerText()` leaves commentary out. */
  output_text: string;
  /** The reply's status, headers, request id and rate limits. Not enumerable, so JSON and spreads leave it out. */
  readonly http?: HttpInfo;
}
