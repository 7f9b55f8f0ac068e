import type { Call } from '../../protocol/calls.ts';
import { callIdOf, isCall, isNamedCall, ranOnServer, resultsByCall } from '../../protocol/calls.ts';
import type { InputItem, OutputItem } from '../../protocol/items.ts';
import { outputText } from '../../protocol/output.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { aliasOf, isHalfWritten } from '../history/calls.ts';
import { type CallRecord, jsonCopy, type ResponseStep } from '../history/steps.ts';
import { addUsage } from '../history/usage.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** Where a new step goes, and what can run its calls. */
export interface StepPlace {
  key: string;
  position: number;
  /** Which step of its turn it is. */
  turnIndex: number;
  toolbox: Toolbox;
  /** Whether its request asks for a summary of the reasoning. */
  summaryRequested: boolean;
}

/** What only the request and its stream know of a response. */
interface Origin {
  request: ResponseParams;
  server: string;
  stored: boolean;
  followsCutCall: boolean;
}

/** The step for a response that reached its end. */
export function recordResponse(
  response: ModelResponse,
  { request, server, stored, followsCutCall }: Origin,
  place: StepPlace,
): ResponseStep {
  // One half-written call can be the model's slip. A second is a token limit that the server does not admit to.
  const cutAgain = followsCutCall && response.output.some(isHalfWritten);
  const hasAnswer = response.output.some(({ type }) => type !== 'reasoning');
  const status = response.status === 'completed' && hasAnswer && !cutAgain ? 'completed' : 'incomplete';
  const { items, calls, changed } = findCalls(jsonCopy(response.output), place);
  // The server's copy is what a chained request builds on, so it has to be one that needs no repair.
  const chainable = response.id && status === 'completed' && !changed && !response.output.some(isHalfWritten);
  return {
    type: 'response',
    key: place.key,
    status,
    items,
    calls,
    ...(chainable && { responseId: response.id }),
    ...(stored && { stored }),
    server,
    model: typeof response.model === 'string' ? response.model : request.model,
    usage: addUsage(undefined, response.usage),
    turnIndex: place.turnIndex,
    ...summaryMark(place),
  };
}

/**
 * The step for a response that broke off, if any of it is worth keeping. Finished tool items always are, since the
 * server may have acted. Text is kept after an abort, because the user has read it, and dropped after a failure, so
 * that another try starts afresh.
 */
export function recordInterruption(
  output: readonly OutputItem[],
  { finished, keepText }: { finished: Set<number>; keepText: boolean },
  place: StepPlace,
): ResponseStep | undefined {
  const usable = output.flatMap((item, index): OutputItem[] => {
    if (finished.has(index)) return isHalfWritten(item) ? [] : [item];
    const text = outputText([item]);
    return text
      ? [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] }]
      : [];
  });
  const answered = resultsByCall(usable);
  // The server's own shell and tool search put their results in a second item, which we cannot supply.
  const lacksServerResult = (item: OutputItem): boolean =>
    isCall(item) && !isNamedCall(item) && ranOnServer(item) && !answered.has(item);
  const kept = usable.filter((item) => !lacksServerResult(item));
  const end = kept.findLastIndex(({ type }) => type !== 'reasoning' && (keepText || type !== 'message')) + 1;
  if (end === 0) return undefined;
  const { items, calls } = findCalls(jsonCopy(kept.slice(0, end)), place);
  return { type: 'response', key: place.key, status: 'interrupted', items, calls, ...summaryMark(place) };
}

function summaryMark({ summaryRequested }: StepPlace): Pick<ResponseStep, 'summaryRequested'> {
  return summaryRequested ? { summaryRequested } : {};
}

/** Picks out the calls that the application has to answer, and gives each a `call_id` of its own. */
function findCalls(
  output: InputItem[],
  { position, toolbox }: StepPlace,
): { items: InputItem[]; calls: CallRecord[]; changed: boolean } {
  const answered = resultsByCall(output);
  const lastMessage = output.findLastIndex(({ type }) => type === 'message');
  const isOurs = (call: Call, index: number): boolean => {
    if (ranOnServer(call) || answered.has(call)) return false;
    // A model that went on to speak after calling a custom tool that we never offered has had its result.
    return call.type !== 'custom_tool_call' || toolbox.answers(call) || index > lastMessage;
  };

  const items: InputItem[] = [];
  const calls: CallRecord[] = [];
  const seen = new Map<string, Call>();
  let changed = false;
  for (const [index, item] of output.entries()) {
    if (isCall(item) && isOurs(item, index)) {
      const twin = seen.get(callIdOf(item));
      if (twin && isSameCall(twin, item)) {
        changed = true;
        continue;
      }
      if (isNamedCall(item) && (twin || !item.call_id)) {
        item.call_id = aliasOf(item.call_id ?? '', position, index);
        changed = true;
      }
      seen.set(callIdOf(item), item);
      calls.push({ index: items.length });
    }
    items.push(item);
  }
  return { items, calls, changed };
}

function isSameCall(a: Call, b: Call): boolean {
  return JSON.stringify({ ...a, id: null }) === JSON.stringify({ ...b, id: null });
}
