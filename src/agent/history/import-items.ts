import { isObject, type JsonObject } from '../../core/json.ts';
import { excerpt, messageOf, usageError } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import { callIdOf, isCall, isResult, pairKey, ranOnServer } from '../../protocol/calls.ts';
import type { InputPart } from '../../protocol/content.ts';
import type { InputItem } from '../../protocol/items.ts';
import { isMessageKey, MESSAGE_KEY_RULE } from '../../transcript/message-key.ts';
import { aliasOf, CANCELLED, callAt, errorResult, MAX_CALL_ID_LENGTH, partsOf, wellFormed } from './calls.ts';
import { assertSavable } from './save-checks.ts';
import type { InputStep, Writable } from './steps.ts';
import { type CallRecord, jsonCopy, type ResponseStep, type Step, userMessages } from './steps.ts';

/** What can be said to a thread: text, the parts of one message, or whole items. */
export type ThreadInput = string | InputPart | InputItem | readonly (string | InputPart)[] | readonly InputItem[];

/** The items of whatever was passed to `send()`. */
export function itemsOfInput(input: unknown): unknown[] {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  const list = Array.isArray(input) ? input : [input];
  const content = partsOf(list);
  if (content) return [{ role: 'user', content }];
  return list.map((entry) => (typeof entry === 'string' ? { role: 'user', content: entry } : entry));
}

/**
 * Sorts items from outside into steps that follow `position` earlier ones. Each call ends up with exactly one result,
 * and `report` hears of every repair that this takes.
 */
export function importItems(given: readonly unknown[], position: number, report: (repair: string) => void): Step[] {
  const steps: (Writable<InputStep> | Writable<ResponseStep>)[] = [];
  const unanswered = new Map<string, { call: Call; record: Writable<CallRecord> }[]>();
  let response: Writable<ResponseStep> | undefined;

  for (const item of copyOf(given).map(tidy)) {
    if (isResult(item) && !ranOnServer(item)) {
      // A result belongs to the latest call with its id, since some servers use one id in every response.
      const waiting = unanswered.get(pairKey(item))?.shift();
      if (waiting) waiting.record.result = { item: withCallIdOf(waiting.call, item) };
      else report(`a result for ${excerpt(callIdOf(item), 70)} had no call, and was dropped`);
      response = undefined;
    } else if (isFromApplication(item)) {
      const last = steps.at(-1);
      if (last?.type === 'input') last.items.push(item);
      else steps.push({ type: 'input', items: [item] });
      response = undefined;
    } else {
      if (!response) {
        response = { type: 'response', key: crypto.randomUUID(), status: 'imported', items: [], calls: [] };
        steps.push(response);
      }
      const index = response.items.push(item) - 1;
      if (!isCall(item) || ranOnServer(item)) continue;
      const record = { index };
      response.calls.push(record);
      const earlier = unanswered.get(pairKey(item)) ?? [];
      const siblings = earlier[0] && response.items[earlier[0].record.index] === earlier[0].call ? earlier : [];
      unanswered.set(pairKey(item), siblings);
      const id = callIdOf(item);
      const isUsable = siblings.push({ call: item, record }) === 1 && id !== '' && id.length <= MAX_CALL_ID_LENGTH;
      if (isUsable || item.type === 'mcp_approval_request') continue;
      item.call_id = aliasOf(id, position + steps.length - 1, index);
      report(`the call_id "${excerpt(id, 70)}" is too long, empty or taken, and became ${item.call_id}`);
    }
  }

  for (const step of steps) {
    if (step.type === 'response') closeCalls(step, report);
    assertSavable(step);
  }
  return steps;
}

/** The same steps, in which the user's first message has the key that the application has chosen for it. */
export function withMessageKey(steps: Step[], key: unknown, isTaken: (key: string) => boolean): Step[] {
  if (key === undefined) return steps;
  if (!isMessageKey(key)) throw usageError(`The key of a message must be ${MESSAGE_KEY_RULE}.`);
  const first = steps.find((step) => step.type === 'input' && userMessages(step).length > 0);
  if (!first) throw usageError("messageKey names a message of the user's, and the input has none. Leave it out.");
  if (isTaken(key)) {
    throw usageError(
      `The thread has an entry with the key "${excerpt(key, 70)}". Choose another, or rewind() to it first.`,
    );
  }
  return steps.map((step) => (step === first ? { ...step, key } : step));
}

function closeCalls(step: ResponseStep, report: (repair: string) => void): void {
  const open: Writable<CallRecord>[] = step.calls.filter(({ result }) => !result);
  for (const record of open) {
    const call = callAt(step, record);
    record.result = errorResult(call, CANCELLED, 'cancelled');
    report(`the call ${excerpt(callIdOf(call), 70)} had no result, and was closed as cancelled`);
  }
}

function withCallIdOf(call: Call, result: InputItem): InputItem {
  return 'call_id' in result ? { ...result, call_id: callIdOf(call) } : result;
}

function isFromApplication(item: InputItem): boolean {
  if (item.type === 'message' || item.type === 'additional_tools') return item.role !== 'assistant';
  return item.type === 'compaction_trigger' || item.type === 'configuration_update';
}

function copyOf(items: readonly unknown[]): unknown[] {
  try {
    return jsonCopy([...items]);
  } catch (cause) {
    throw usageError(`The items cannot be sent as JSON: ${messageOf(cause)}`, cause);
  }
}

/** Mends the slips of items that were written by hand or by another client. */
function tidy(item: unknown, index: number): InputItem {
  if (!isObject(item))
    throw usageError(`Item ${index} is not an item. Pass text, or objects such as { role, content }.`);
  if (item.role === 'tool' || item.tool_calls) {
    throw usageError(`Item ${index} belongs to Chat Completions. Use function_call and function_call_output items.`);
  }
  if ('role' in item) item.type ??= 'message';
  if (typeof item.type !== 'string' || item.type === 'item_reference') {
    throw usageError(`Item ${index} has no type, or only refers to an item. A thread needs the item itself.`);
  }
  if (item.type === 'message') tidyMessage(item, index);
  if (item.type === 'function_call') {
    delete item.parsed_arguments;
    if (typeof item.arguments !== 'string') item.arguments = JSON.stringify(item.arguments ?? {});
  }
  if (item.type === 'function_call_output' || item.type === 'custom_tool_call_output') {
    const { output = '' } = item;
    item.output =
      typeof output === 'string' ? output : (Array.isArray(output) && partsOf(output)) || JSON.stringify(output);
  }
  // Anything else with a type is the server's to judge.
  return item as unknown as InputItem;
}

function tidyMessage(message: JsonObject, index: number): void {
  const { role, content } = message;
  if (typeof content === 'string') message.content = wellFormed(content);
  else if (!Array.isArray(content) || !content.every(isObject)) {
    throw usageError(`Item ${index} is a message without content. Give it a string or a list of parts.`);
  } else {
    for (const part of content.filter(({ type }) => /^(input_|output_)?text$/.test(String(type)))) {
      delete part.parsed;
      part.type = role === 'assistant' ? 'output_text' : 'input_text';
    }
  }
}
