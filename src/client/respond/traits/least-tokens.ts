import { asObject, asObjects, type JsonObject } from '../../../core/json.ts';

/**
 * What tokenisers do not join: a word, a number, a mark that ends a clause, and a few characters of Chinese, Japanese
 * or Korean. The lengths are generous, so that a piece is at least one token.
 */
const PIECE = /[A-Za-z'\u00c0-\u1fff]{1,16}|\d{1,16}|[\u3040-\ud7ff]{1,4}|[.,;:!?](?=\s)/g;

/** Room for a tokeniser that joins some pieces all the same. */
const MARGIN = 0.9;

/** A number of tokens that no model reads this text in fewer of. For English it is about three quarters of the truth. */
export function leastTokens(text: unknown): number {
  if (typeof text !== 'string') return 0;
  let pieces = 0;
  // A failed test puts `lastIndex` back to 0 for the next text.
  while (PIECE.test(text)) pieces++;
  // Gateways and mocks that have no tokeniser report a quarter of the length.
  return Math.min(pieces, text.length / 4) * MARGIN;
}

/** The texts of an input item that every server passes to the model as they are. `next` is the item after it. */
export function certainTexts(item: JsonObject, next: JsonObject | undefined): string[] {
  if (item.type === 'function_call_output') return textsIn(item.output);
  if ((item.type ?? 'message') !== 'message') return [];
  const texts = textsIn(item.content);
  if (item.role !== 'assistant') return texts;
  // Templates leave out what a model thought, and some leave out what it said beside a call.
  const isAside = item.phase === 'commentary' || asObject(next).type === 'function_call';
  return isAside ? [] : texts.filter((text) => !text.includes('</think>'));
}

function textsIn(content: unknown): string[] {
  if (typeof content === 'string') return [content];
  return asObjects(content).flatMap(({ text }) => (typeof text === 'string' ? text : []));
}
