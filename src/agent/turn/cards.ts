import { hostedCard, hostedCards } from '../../cards/hosted.ts';
import { callView, type PresentableCall, resultView } from '../../cards/present.ts';
import type { ToolCard, ToolResult } from '../../cards/types.ts';
import type { NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, callIdOf, isNamedCall, nameOf, parseArguments } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import { callAt, resultText } from '../history/calls.ts';
import { type CallRecord, type CallResult, itemKey, jsonCopy, type ResponseStep } from '../history/steps.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { PendingCall, ThreadCard } from './events.ts';

// Every card, live or restored, is derived here from what a save holds. That is why the two are equal.

export function threadCard(key: string, item: InputItem, card: ToolCard): ThreadCard {
  return { key, call_id: callIdOf(item), name: nameOf(item), item: jsonCopy(item), card };
}

/** The card of a call that the application answers. */
export function callCard(step: ResponseStep, record: CallRecord, toolbox: Toolbox): ThreadCard {
  const call = callAt(step, record);
  const card = isNamedCall(call) ? namedCard(call, record.result, toolbox) : builtInCard(call, record.result);
  return threadCard(itemKey(step.key, record.index), call, card);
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

export function pendingCalls(step: ResponseStep | undefined, toolbox: Toolbox): PendingCall[] {
  if (!step) return [];
  return step.calls.flatMap((record) => {
    const call = callAt(step, record);
    const canWait = isNamedCall(call) || call.type === 'mcp_approval_request';
    return record.pending && canWait ? [{ ...callCard(step, record, toolbox), arguments: argumentsOf(call) }] : [];
  });
}

function namedCard(call: NamedCall, result: CallResult | undefined, toolbox: Toolbox): ToolCard {
  const tool = toolbox.find(call);
  const schema = tool?.schema;
  const presentable: PresentableCall = {
    name: nameOf(call),
    arguments: argumentsOf(call),
    presenters: tool?.behaviour,
    decode: (text) => (schema ? schema.decodeSync(parseArguments(text)) : { value: text }),
  };
  return { call: callView(presentable), ...(result && { result: resultView(presentable, toolResult(result)) }) };
}

function builtInCard(call: InputItem, result: CallResult | undefined): ToolCard {
  const card = hostedCard(call, result?.item) ?? { call: { card: 'generic', title: String(call.type) } };
  return result ? { result: { card: 'generic' }, ...card } : card;
}

function toolResult({ item, isError = false, meta }: CallResult): ToolResult {
  const text = resultText('output' in item ? item.output : undefined);
  return { content: [{ type: 'text', text }], isError, ...(meta !== undefined && { meta }) };
}
