import { asObjects } from '../core/json.ts';

/** What the id of each type of item begins with. */
export const ID_PREFIXES: Record<string, string> = {
  message: 'msg',
  reasoning: 'rs',
  function_call: 'fc',
  custom_tool_call: 'ctc',
};

/** The joined text of a list of parts. */
export function joinedText(parts: unknown): string {
  return asObjects(parts)
    .map((part) => part.text ?? '')
    .join('');
}
