import { asObjects, type JsonObject } from '../core/json.ts';

/** What the id of each type of item begins with. */
export const ID_PREFIXES: Record<string, string> = {
  message: 'msg',
  reasoning: 'rs',
  function_call: 'fc',
  custom_tool_call: 'ctc',
  shell_call: 'sh',
  shell_call_output: 'sho',
  local_shell_call: 'lsh',
  apply_patch_call: 'apc',
  tool_search_call: 'tsc',
  tool_search_output: 'tso',
};

/** Whether an item is a call that needs a result with its `call_id`. */
export function needsResult({ type, execution }: JsonObject): boolean {
  if (type === 'tool_search_call') return execution === 'client';
  return /^(function|custom_tool|computer|shell|local_shell|apply_patch)_call$/.test(String(type));
}

/** The joined text of a list of parts. */
export function joinedText(parts: unknown): string {
  return asObjects(parts)
    .map((part) => part.text ?? '')
    .join('');
}
