import { hostedCards } from '../../cards/hosted.ts';
import { callView } from '../../cards/present.ts';
import type { ToolCard } from '../../cards/types.ts';
import { argumentsOf, callIdOf, isNamedCall, nameOf } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import { callAt } from '../history/calls.ts';
import { type CallRecord, itemKey, jsonCopy, type ResponseStep, waitingRecords } from '../history/steps.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { PendingCall, ThreadCard } from './events.ts';

// Every card, live or restored, is derived here from what a save holds. That is why the two are equal.

export function threadCard(key: string, item: InputItem, card: ToolCard): ThreadCard {
  return { key, call_id: callIdOf(item), name: nameOf(item), item: jsonCopy(item), card };
}

/** The card of a call that the application answers. */
export function callCard(step: ResponseStep, record: CallRecord, toolbox: Toolbox): ThreadCard {
  const call = callAt(step, record);
  return threadCard(itemKey(step.key, record.index), call, toolbox.handlerFor(call).card(call, record.result));
}

/** The cards of the calls that the server ran itself, by their places in the step. */
export function serverCards(step: ResponseStep): Map<number, ThreadCard> {
  const answered = new Set(step.calls.map(({ index }) => index));
  const hosted = new Map(hostedCards(step.items).map(({ item, ...card }) => [item, card]));
  const cards = new Map<number, ThreadCard>();
  for (const [index, item] of step.items.entries()) {
    if (answered.has(index)) continue;
    const card: ToolCard | undefined = isNamedCall(item)
      ? { call: callView({ name: nameOf(item), arguments: argumentsOf(item) }), result: { card: 'generic' } }
      : hosted.get(item);
    if (card) cards.set(index, threadCard(itemKey(step.key, index), item, card));
  }
  return cards;
}

export function stepCards(step: ResponseStep, toolbox: Toolbox): ThreadCard[] {
  const cards = serverCards(step);
  for (const record of step.calls) cards.set(record.index, callCard(step, record, toolbox));
  return [...cards].sort(([a], [b]) => a - b).map(([, card]) => card);
}

export function pendingCalls(step: ResponseStep, toolbox: Toolbox): PendingCall[] {
  return waitingRecords(step).map((record) => ({
    ...callCard(step, record, toolbox),
    arguments: argumentsOf(callAt(step, record)),
  }));
}
