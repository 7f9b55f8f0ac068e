import { asObjects, isObject, type JsonObject, tryParseJson } from '../core/json.ts';
import { argumentsOf, isCall, parseArguments } from './calls.ts';
import type { InputItem } from './items.ts';

/** The fields that every server takes back, for the items that every server knows. */
const PORTABLE_FIELDS = new Map<unknown, string[]>([
  ['message', ['type', 'role', 'content', 'phase']],
  ['function_call', ['type', 'call_id', 'name', 'arguments', 'namespace', 'caller', 'async']],
  ['custom_tool_call', ['type', 'call_id', 'name', 'input', 'namespace', 'caller', 'async']],
  ['function_call_output', ['type', 'call_id', 'output', 'caller']],
  ['custom_tool_call_output', ['type', 'call_id', 'output', 'caller']],
]);

/** An item with the fields that servers demand, and without those that they send but refuse to be sent. */
export function withRequiredFields(item: InputItem, report?: (repair: string) => void): InputItem {
  const changes: JsonObject = {};
  if ('created_by' in item) changes.created_by = undefined;
  if (item.type === 'message' && !item.role) changes.role = 'assistant';
  // The published types take the model's message in parts only beside its id, and older vLLM holds requests to them.
  if (
    item.type === 'message' &&
    (item.role ?? 'assistant') === 'assistant' &&
    !item.id &&
    Array.isArray(item.content)
  ) {
    changes.content = partsAsText(item.content);
  }
  if (item.type === 'reasoning') Object.assign(changes, { status: undefined, summary: item.summary ?? [] });
  if (isCall(item) && item.status === 'incomplete') changes.status = undefined;
  // A patch has to have a status, and only these two will do.
  if (item.type === 'apply_patch_call' && item.status !== 'in_progress') changes.status = 'completed';
  if (item.type === 'shell_call_output' && Array.isArray(item.output)) {
    changes.output = item.output.map((entry) => ({ ...entry, created_by: undefined }));
  }
  // Servers with a chat template parse the arguments of earlier calls, and fail on any but an object.
  if (item.type === 'function_call' && !isObject(tryParseJson(argumentsOf(item)))) {
    changes.arguments = '{}';
    const meantNone = isObject(parseArguments(item.arguments));
    if (!meantNone) report?.('arguments that are not a JSON object were sent back as {}');
  }
  return Object.keys(changes).length > 0 ? edited(item, changes) : item;
}

/** An item without its id, or anything else that only the server that made it would know. */
export function withoutServerIds(item: InputItem): InputItem {
  const fields = PORTABLE_FIELDS.get(item.type);
  if (!fields) return item;
  const others = Object.keys(item).filter((field) => !fields.includes(field));
  return edited(item, Object.fromEntries(others.map((field) => [field, undefined])));
}

/** A field that is changed to `undefined` is left out of the request. */
export function edited(item: InputItem, changes: JsonObject): InputItem {
  return { ...item, ...changes };
}

/** The text of the parts of a model's message, a refusal included. */
export function partsAsText(parts: unknown): string {
  const texts = asObjects(parts).map(({ text, refusal }) => text ?? refusal);
  return texts.filter((text) => typeof text === 'string').join('');
}
