import { isObject, type JsonObject, tryParseJson } from '../core/json.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../schema/json-value.ts';

const PREFIX = 'chat-bridge-1:';

/**
 * What a Chat server needs back with its reasoning. The bridge keeps no state, so this travels in the reasoning item's
 * `encrypted_content`, which clients replay untouched. It holds only what the server sent.
 */
export interface ReasoningState {
  /** The reasoning itself, since many clients replay an item without its `content`. */
  text?: string;
  /** Set when the text came as `reasoning`, or in `<think>` tags in `content`, rather than as `reasoning_content`. */
  field?: 'reasoning' | 'content';
  /** OpenRouter's `reasoning_details`, which hold signatures. */
  details?: unknown[];
  /** Gemini's `extra_content`, which holds a thought signature, by call id. */
  callExtras?: JsonObject;
}

export function packState(state: ReasoningState): string | undefined {
  const json = JSON.stringify(state);
  return json === '{}' ? undefined : PREFIX + json;
}

/** `undefined` for content that some other server encrypted. */
export function unpackState(content: string): ReasoningState | undefined {
  const state = content.startsWith(PREFIX) ? tryParseJson(content.slice(PREFIX.length)) : undefined;
  if (!isObject(state) || nestsDeeperThan(MAX_JSON_DEPTH, state)) return undefined;
  return {
    text: typeof state.text === 'string' ? state.text : undefined,
    field: state.field === 'reasoning' || state.field === 'content' ? state.field : undefined,
    details: Array.isArray(state.details) ? state.details : undefined,
    callExtras: isObject(state.callExtras) ? state.callExtras : undefined,
  };
}
