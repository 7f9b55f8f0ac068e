import { hostedCards } from '../../cards/hosted.ts';
import { callView } from '../../cards/present.ts';
import type { ToolCard } from '../../cards/types.ts';
import { argumentsOf, callIdOf, isNamedCall, nameOf } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { PendingCall, ThreadCard } from '../events.ts';
import { callAt } from '../history/calls.ts';
import { innerCalls, keyOf, type PlacedCall, waitingCalls } from '../history/inner-calls.ts';
import { type CallRecord, itemKey, jsonCopy, type ResponseStep, waitingRecords } from '../history/steps.ts';
import type { Handlers } from './handler.ts';
import { Toolbox } from './toolbox.ts';

// Every card, live or restored, is derived here from what a save holds. That is why the two are equal.

export function threadCard(key: string, item: InputItem, card: ToolCard): ThreadCard {
  return { key, call_id: callIdOf(item), name: nameOf(item), item: jsonCopy(item), card };
}

export function hasFailedOnServer(item: InputItem): boolean {
  return ('status' in item && item.status === 'failed') || ('error' in item && Boolean(item.error));
}

/** The card of a call that the application answers. */
export function callCard(step: ResponseStep, record: CallRecord, toolbox: Handlers): ThreadCard {
  const call = callAt(step, record);
  const card = toolbox.handlerFor(call).card(call, record.result);
  return { ...threadCard(itemKey(step.key, record.index), call, card), ...toolbox.nameFor(call) };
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

/** A call in a sub-agent that was put before the user, with the tools that draw it. */
export interface AskedCall extends PlacedCall {
  toolbox: Handlers;
}

/** The calls within a call's sub-agent, and within its own, that the user has been asked about. */
export function askedCalls({ step, record }: PlacedCall, outer: Handlers): AskedCall[] {
  const { subAgent } = record;
  if (!subAgent) return [];
  const toolbox = outer.handlerFor(callAt(step, record)).innerTools ?? new Toolbox([]);
  const asked = new Set(subAgent.asked);
  return innerCalls(record)
    .flatMap((inner) => [{ ...inner, toolbox }, ...askedCalls(inner, toolbox)])
    .filter((inner) => asked.has(keyOf(inner)));
}

export function stepCards(step: ResponseStep, toolbox: Handlers): ThreadCard[] {
  const cards = new Map([...serverCards(step)].map(([index, card]) => [index, [card]]));
  for (const record of step.calls) {
    const calls = [{ step, record, toolbox }, ...askedCalls({ step, record }, toolbox)];
    cards.set(
      record.index,
      calls.map((call) => callCard(call.step, call.record, call.toolbox)),
    );
  }
  return [...cards].sort(([a], [b]) => a - b).flatMap(([, each]) => each);
}

export function pendingCalls(outer: ResponseStep, tools: Handlers): PendingCall[] {
  const asked = waitingRecords(outer).flatMap((record) => askedCalls({ step: outer, record }, tools));
  const innerTools = new Map(asked.map(({ record, toolbox }) => [record, toolbox]));
  return waitingCalls(outer).map(({ step, record }) => ({
    ...callCard(step, record, innerTools.get(record) ?? tools),
    arguments: argumentsOf(callAt(step, record)),
  }));
}
