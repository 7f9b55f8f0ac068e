import { asObjects } from '../../core/json.ts';
import { argumentsOf, callIdOf, isNamedCall, isNamedResult, nameOf } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import { resultText, wellFormed } from '../history/calls.ts';

/** Whether an item sets the rules of the conversation, so that no summary or note may stand in for it. */
export function isPinned(item: InputItem): boolean {
  if (item.type === 'message') return item.role === 'system' || item.role === 'developer';
  return item.type === 'additional_tools' || item.type === 'configuration_update';
}

/** An item as a line that a model can read, or `''` for one that tells it nothing. */
export function describeItem(item: InputItem): string {
  if (item.type === 'message')
    return `${item.role === 'assistant' ? 'Assistant' : 'User'}: ${resultText(item.content)}`;
  if (isNamedCall(item)) return `Called ${nameOf(item)} (${callIdOf(item)}) with: ${argumentsOf(item)}`;
  if (isNamedResult(item)) return `Result of ${callIdOf(item)}: ${resultText(item.output)}`;
  if (item.type === 'reasoning' || item.type === 'compaction') return '';
  // An image that a tool has made is megabytes of base64.
  return JSON.stringify(item, (_, value) => (typeof value === 'string' ? keepEnds(value, 2000) : value));
}

/** A text of at most `maxLength`, with a note in the place of its middle if it was longer. */
export function keepEnds(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const note = `\n[… cut from ${text.length} characters …]\n`;
  const mark = note.length * 2 <= maxLength ? note : '…';
  const kept = maxLength - mark.length;
  return wellFormed(text.slice(0, Math.ceil(kept / 2)) + mark + text.slice(text.length - Math.floor(kept / 2)));
}

/** A result whose text is at most `maxLength` long. Its text parts share that in proportion to their lengths. */
export function withShortResult(item: InputItem, maxLength: number): InputItem {
  const length = resultLength(item);
  if (length <= maxLength || !isNamedResult(item)) return item;
  const share = (text: string): string => keepEnds(text, Math.max(1, Math.floor((maxLength * text.length) / length)));
  if (typeof item.output === 'string') return { ...item, output: share(item.output) };
  return {
    ...item,
    output: item.output.map((part) =>
      part?.type === 'input_text' && typeof part.text === 'string' ? { ...part, text: share(part.text) } : part,
    ),
  };
}

/** The length of the text of a result, and 0 for any other item. */
export function resultLength(item: InputItem): number {
  if (!isNamedResult(item)) return 0;
  if (typeof item.output === 'string') return item.output.length;
  return asObjects(item.output).reduce((sum, { text }) => sum + (typeof text === 'string' ? text.length : 0), 0);
}
