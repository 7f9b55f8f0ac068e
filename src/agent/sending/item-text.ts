import { asObjects } from '../../core/json.ts';
import { inFunctionForm } from '../../protocol/built-ins-as-functions.ts';
import { argumentsOf, callIdOf, isNamedCall, isNamedResult, nameOf } from '../../protocol/calls.ts';
import type { InputItem, ShellOutput } from '../../protocol/items.ts';
import { dottedName, namespaceOf } from '../../protocol/namespaces.ts';
import { resultText, wellFormed } from '../history/calls.ts';

/** Whether an item sets the rules of the conversation, so that no summary or note may stand in for it. */
export function isPinned(item: InputItem): boolean {
  if (item.type === 'message') return item.role === 'system' || item.role === 'developer';
  return item.type === 'additional_tools' || item.type === 'configuration_update';
}

/** An item as a line that a model can read, or `''` for one that tells it nothing. */
export function describeItem(given: InputItem): string {
  const item = inFunctionForm(given);
  if (item.type === 'message')
    return `${item.role === 'assistant' ? 'Assistant' : 'User'}: ${resultText(item.content)}`;
  if (isNamedCall(item)) {
    const name = dottedName({ name: nameOf(item), namespace: namespaceOf(item) });
    return `Called ${name} (${callIdOf(item)}) with: ${argumentsOf(item)}`;
  }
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
  if (length <= maxLength) return item;
  if (item.type === 'shell_call_output') return { ...item, output: withShortRuns(item.output, maxLength) };
  if (item.type === 'apply_patch_call_output') return { ...item, output: keepEnds(item.output ?? '', maxLength) };
  if (!isNamedResult(item)) return item;
  const share = (text: string): string => keepEnds(text, Math.max(1, Math.floor((maxLength * text.length) / length)));
  if (typeof item.output === 'string') return { ...item, output: share(item.output) };
  return {
    ...item,
    output: item.output.map((part) =>
      part?.type === 'input_text' && typeof part.text === 'string' ? { ...part, text: share(part.text) } : part,
    ),
  };
}

/** What commands printed, in at most `maxLength` characters. The longest texts lose most, so a short error stays whole. */
export function withShortRuns<Run extends ShellOutput>(runs: readonly Run[], maxLength: number): Run[] {
  const lengths = printedLengths(runs).sort((a, b) => a - b);
  let left = maxLength;
  let cap = Number.POSITIVE_INFINITY;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) {
      cap = Math.max(1, share);
      break;
    }
    left -= length;
  }
  // A saved or imported entry can hold anything.
  const cut = (text: string): string => (typeof text === 'string' ? keepEnds(text, cap) : text);
  return runs.map((run) => ({ ...run, stdout: cut(run?.stdout), stderr: cut(run?.stderr) }));
}

function printedLengths(runs: unknown): number[] {
  return asObjects(runs).flatMap(({ stdout, stderr }) => [lengthOf(stdout), lengthOf(stderr)]);
}

function lengthOf(text: unknown): number {
  return typeof text === 'string' ? text.length : 0;
}

/** The length of the text of a result, and 0 for any other item. */
export function resultLength(item: InputItem): number {
  if (item.type === 'shell_call_output') return printedLengths(item.output).reduce((sum, length) => sum + length, 0);
  if (item.type === 'apply_patch_call_output') return lengthOf(item.output);
  if (!isNamedResult(item)) return 0;
  if (typeof item.output === 'string') return item.output.length;
  return asObjects(item.output).reduce((sum, { text }) => sum + lengthOf(text), 0);
}
