import type { HttpInfo } from './http-info.ts';
import type { InputItem, InputMessage, OutputItem } from './items.ts';
import type { Open } from './open.ts';
import type { ResponseParams } from './request.ts';
import type { Usage } from './response.ts';

/** Anything that an endpoint gives. */
export interface Resource {
  /** The reply's status, headers, request id and rate limits. Not enumerable, so JSON and spreads leave it out. */
  readonly http?: HttpInfo;
}

/** An item that the server keeps, in a response's input or in a conversation. */
export type StoredItem = (InputMessage & { type: 'message' }) | OutputItem;

/** A history that the server keeps. Name it in a request's `conversation` to read from it and add to it. */
export interface Conversation extends Resource {
  /** Names the conversation. */
  id: string;
  /** The kind of object. */
  object?: Open<'conversation'>;
  /** When it was made, in Unix seconds. */
  created_at?: number;
  /** Your own labels. */
  metadata?: Record<string, string> | null;
}

/** What a new conversation starts with. */
export interface ConversationParams {
  /** Its first items. OpenAI takes up to 20. */
  items?: readonly InputItem[] | null | undefined;
  /** Up to 16 labels of your own. */
  metadata?: Record<string, string> | null | undefined;
}

/** The receipt for a deletion. */
export interface Deletion extends Resource {
  /** What was deleted. */
  id: string;
  /** The kind of object, such as `response.deleted`. */
  object?: string;
  /** A deletion that did not happen is an error. */
  deleted: true;
}

/** The parts of a request that count towards its input tokens. */
export interface CountTokensParams
  extends Pick<
    ResponseParams,
    | 'model'
    | 'input'
    | 'instructions'
    | 'tools'
    | 'tool_choice'
    | 'parallel_tool_calls'
    | 'text'
    | 'reasoning'
    | 'truncation'
    | 'previous_response_id'
    | 'conversation'
  > {
  /** A preset for the model's style. */
  personality?: string | undefined;
}

/** The size of a request's input. */
export interface TokenCount extends Resource {
  /** The kind of object. */
  object?: Open<'response.input_tokens'>;
  /** The tokens that the model would read. */
  input_tokens: number;
}

/** A history to condense. */
export interface CompactParams
  extends Pick<
    ResponseParams,
    | 'input'
    | 'instructions'
    | 'previous_response_id'
    | 'tools'
    | 'reasoning'
    | 'service_tier'
    | 'prompt_cache_key'
    | 'prompt_cache_options'
    | 'prompt_cache_retention'
  > {
  /** The model that condenses it. */
  model: string;
}

/** A condensed history. */
export interface CompactedResponse extends Resource {
  /** Names the compaction. It is no use as a `previous_response_id`. */
  id?: string;
  /** The kind of object. */
  object?: Open<'response.compaction'>;
  /** When it was made, in Unix seconds. */
  created_at?: number;
  /** What stands for the history. Send it unchanged as the start of the next `input`. */
  output: StoredItem[];
  /** The tokens that condensing it used. */
  usage?: Usage | null;
}
