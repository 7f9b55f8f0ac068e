import type { FunctionCall, OutputItem } from './items.ts';
import type { ModelResponse } from './response.ts';

/** The text of every message in `output`, joined with nothing between. */
export function outputText(output: readonly OutputItem[]): string {
  let text = '';
  for (const item of output) {
    // This also runs on the remains of a reply that failed its checks, so the types are not taken on trust.
    if (item?.type !== 'message' || !Array.isArray(item.content)) continue;
    for (const part of item.content) text += outputTextOfPart(part);
  }
  return text;
}

/** What one part of a message adds to `outputText`. */
export function outputTextOfPart(part: { type?: unknown; text?: unknown } | undefined): string {
  return part?.type === 'output_text' && typeof part.text === 'string' ? part.text : '';
}

/** Whether an item is a message of the model's in which it says nothing at all. */
export function isBlankMessage(item: OutputItem): boolean {
  return (
    item.type === 'message' && outputText([item]) === '' && !item.content.some(({ type }) => type !== 'output_text')
  );
}

/**
 * A response's text without the commentary that some models write on the way to their answer, and with a blank line
 * between two messages.
 */
export function answerText(response: Pick<ModelResponse, 'output'>): string {
  return joinMessages(answerMessages(response).map((message) => outputText([message])));
}

/** The messages that are not commentary. */
export function answerMessages({ output }: Pick<ModelResponse, 'output'>): OutputItem[] {
  return output.filter((item) => item.type === 'message' && item.phase !== 'commentary');
}

export function joinMessages(texts: readonly string[]): string {
  return texts.filter((text) => text !== '').join('\n\n');
}

/** The function calls in a response, in order. In an `incomplete` response, the last one can be cut off. */
export function functionCalls(response: Pick<ModelResponse, 'output'>): FunctionCall[] {
  return response.output.filter((item) => item.type === 'function_call');
}
