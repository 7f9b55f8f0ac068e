import { genericCallView } from '../../cards/present.ts';
import type { JsonValue, ToolResultView } from '../../cards/types.ts';
import { inFunctionForm } from '../../protocol/built-ins-as-functions.ts';
import { argumentsOf, isCall, isNamedResult, ranOnServer } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import { dottedName } from '../../protocol/namespaces.ts';
import type { ToolEntry, ToolState } from '../../transcript/entries.ts';
import type { ThreadCard } from '../events.ts';
import { callAt, resultText } from '../history/calls.ts';
import { keyOf, type PlacedCall } from '../history/inner-calls.ts';
import { type CallRecord, jsonCopy } from '../history/steps.ts';
import { type AskedCall, askedCalls, hasFailedOnServer } from '../tools/cards.ts';
import type { Handlers } from '../tools/handler.ts';

// This file is the one place that decides whether a tool's result may be seen by a page.

/** Who is looking at the entries, and when. */
export interface Audience {
  /** The names in the `results` option. */
  results: ReadonlySet<string>;
  /** Whether a turn is at work on the last step, so that a call with no result may yet get one. */
  isLive: boolean;
}

/** Whether `results` names a tool. A built-in one can go by the type of its tool, which lacks the `_call` of its items. */
export function isOpenToPage({ results }: Pick<Audience, 'results'>, name: string, type?: unknown): boolean {
  const isBuiltIn = typeof type === 'string' && type !== 'function_call' && type !== 'custom_tool_call';
  return results.has(name) || (isBuiltIn && (results.has(type) || results.has(type.replace(/_call$/, ''))));
}

/** The entry of a call that the application answers, and then those of its sub-agent that asked for approval. */
export function callEntries(call: PlacedCall, toolbox: Handlers, audience: Audience): ToolEntry[] {
  const own = callEntry(call, toolbox, audience, stateOf(call.record, audience));
  return [own, ...askedCalls(call, toolbox).map((asked) => askedEntry(asked, call, audience))];
}

/** The entry of a call that asked for approval inside the sub-agent that `parent` began. */
export function askedEntry(asked: AskedCall, parent: PlacedCall, audience: Audience): ToolEntry {
  const parentState = stateOf(parent.record, audience);
  // A call that still waits when its sub-agent has been closed shares the sub-agent's fate.
  const isLeftOver = !asked.record.result && parentState !== 'running';
  const leftAs = parentState === 'refused' ? 'refused' : 'cancelled';
  const state = isLeftOver ? leftAs : stateOf(asked.record, audience);
  return { ...callEntry(asked, asked.toolbox, audience, state), parent: keyOf(parent) };
}

/** The entry of a call that the server runs itself. */
export function hostedEntry({ key, name, item, card }: ThreadCard, audience: Audience): ToolEntry {
  const { call, result } = card;
  const ended = hasFailedOnServer(item) ? 'error' : 'done';
  const unfinished = audience.isLive ? 'running' : 'cancelled';
  const isShown = result?.card === 'web' || isOpenToPage(audience, name, item.type);
  return {
    type: 'tool',
    key,
    name,
    state: result ? ended : unfinished,
    card: { call, ...(result && { result: isShown ? result : withheld() }) },
    ...inputOf(item),
    hosted: true,
  };
}

function callEntry({ step, record }: PlacedCall, toolbox: Handlers, audience: Audience, state: ToolState): ToolEntry {
  const call = callAt(step, record);
  const name = dottedName(toolbox.nameFor(call));
  const handler = toolbox.handlerFor(call);
  const { result } = record;
  const isOpen = isOpenToPage(audience, name, call.type);
  const told = isOpen && result && inFunctionForm(result.item);
  const card = handler.card(call, isOpen ? result : undefined);
  const view = result && (isOpen ? card.result : (handler.presentedResult?.(call, result) ?? withheld()));
  return {
    type: 'tool',
    key: keyOf({ step, record }),
    name,
    state,
    card: { call: card.call, ...(view && { result: view }) },
    ...inputOf(call),
    ...(result?.meta !== undefined && { meta: jsonCopy(result.meta) }),
    ...(told && isNamedResult(told) && { output: resultText(told.output) }),
  };
}

function stateOf({ result, pending, held, subAgent }: CallRecord, { isLive }: Audience): ToolState {
  if (result) return result.closed ?? (result.isError ? 'error' : 'done');
  // It is the call inside a sub-agent that the user decides on, and not the sub-agent.
  if (pending) return subAgent ? 'running' : 'awaiting_approval';
  return held || isLive ? 'running' : 'cancelled';
}

function inputOf(item: InputItem): { input?: JsonValue } {
  if (item.type === 'shell_call') return { input: jsonCopy({ ...item.action }) as JsonValue };
  if (item.type === 'apply_patch_call') return { input: jsonCopy({ ...item.operation }) as JsonValue };
  if (item.type === 'custom_tool_call') return { input: argumentsOf(item) };
  if (!isCall(item) || (item.type === 'tool_search_call' && ranOnServer(item))) return {};
  // What is parsed from JSON text is JSON.
  return { input: (genericCallView('', argumentsOf(item)).rawInput ?? {}) as JsonValue };
}

/** The empty content matters: without any, a UI would look for the text that the model read. */
function withheld(): ToolResultView {
  return { card: 'generic', content: [] };
}
