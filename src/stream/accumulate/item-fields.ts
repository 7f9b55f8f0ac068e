import type { JsonObject } from '../../core/json.ts';
import { isCallersMessage } from '../../protocol/check.ts';
import type { DraftItem } from './draft-item.ts';

/** The fields that earlier events give, which a finished item may leave out. */
const STREAMED_FIELDS = ['content', 'summary', 'arguments', 'input', 'code', 'name', 'call_id'];

/** Some servers write the model's message as Chat Completions does, with a string where its parts belong. */
export function withParts(item: JsonObject): JsonObject {
  const { type, content: text } = item;
  if (type !== 'message' || typeof text !== 'string' || isCallersMessage(item)) return item;
  return { ...item, content: text ? [{ type: 'output_text', text, annotations: [] }] : [] };
}

/** Whether a message or a call lacks the very thing that it is there for. */
export function isHollow(item: JsonObject): boolean {
  return item.type === 'message' ? isEmpty(item.content) : item.type === 'function_call' && !item.arguments;
}

export function streamedFields(draft: DraftItem): JsonObject {
  const item = draft.snapshot();
  return Object.fromEntries(STREAMED_FIELDS.filter((name) => !isEmpty(item[name])).map((name) => [name, item[name]]));
}

/** A finished item, with what it leaves out taken from what was streamed. */
export function withOmitted(item: JsonObject, draft: DraftItem): JsonObject {
  const isOmitted = (value: unknown): boolean => (item.type === 'message' ? isEmpty(value) : !value);
  const omitted = Object.entries(streamedFields(draft)).filter(([name]) => isOmitted(item[name]));
  return { ...item, ...Object.fromEntries(omitted) };
}

function isEmpty(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}

export function isOtherCall(draft: DraftItem, item: JsonObject): boolean {
  return Boolean(draft.fields.call_id && item.call_id) && draft.fields.call_id !== item.call_id;
}
