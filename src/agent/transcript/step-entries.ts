import type { TranscriptEntry } from '../../transcript/entries.ts';
import type { ResponseStep, Step } from '../history/steps.ts';
import { itemKey, userMessages } from '../history/steps.ts';
import { serverCards } from '../tools/cards.ts';
import type { Handlers } from '../tools/handler.ts';
import { assistantEntry, pictureEntry, reasoningEntry, userEntry } from './messages.ts';
import { type Audience, callEntries, hostedEntry } from './tools.ts';

/** Finds the tools that draw a step's calls. */
export type ToolsOf = (step: ResponseStep) => Handlers;

/** What a page may see of one step. */
export function stepEntries(step: Step, toolsOf: ToolsOf, audience: Audience): TranscriptEntry[] {
  if (step.type === 'input') {
    return userMessages(step).map(({ key, item }) => ({
      ...userEntry(key, item),
      ...(step.steered && { steered: true }),
    }));
  }
  const records = new Map(step.calls.map((record) => [record.index, record]));
  const hosted = serverCards(step);
  const isCut = step.status === 'incomplete' || step.status === 'interrupted';
  return step.items.flatMap((item, index): TranscriptEntry[] => {
    const key = itemKey(step.key, index);
    const [record, card] = [records.get(index), hosted.get(index)];
    if (record) return callEntries({ step, record }, toolsOf(step), audience);
    // The response is over, so a call that the server has not finished never will be.
    if (card) return [hostedEntry(card, { ...audience, isLive: false }), ...listOf(pictureEntry(key, item))];
    if (item.type === 'reasoning') return step.summaryRequested ? listOf(reasoningEntry(key, item)) : [];
    const message = item.type === 'message' && item.role === 'assistant' ? assistantEntry(key, item) : undefined;
    return message && isCut && index === step.items.length - 1 ? [{ ...message, incomplete: true }] : listOf(message);
  });
}

function listOf<T>(value: T | undefined): T[] {
  return value === undefined ? [] : [value];
}
