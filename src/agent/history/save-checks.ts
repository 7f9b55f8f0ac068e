import type { JsonObject } from '../../core/json.ts';
import { asIndex, asObject, asObjects, isObject } from '../../core/json.ts';
import { messageOf, ResponsesError } from '../../errors.ts';
import { isCall, isNamedCall, pairKey } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import { nestsDeeperThan } from '../../schema/json-value.ts';
import type { HistoryData, Step } from './steps.ts';

/** Far beyond any real item, and well short of what `JSON.stringify` can write. */
const MAX_DEPTH = 1000;
const CLOSURES: unknown[] = [undefined, 'refused', 'cancelled'];
const STATUSES: unknown[] = ['completed', 'incomplete', 'interrupted', 'imported'];

/** A save that breaks the format. Its message names the place. */
export class SaveFault extends Error {}

export function checkDepth(parts: unknown[]): void {
  need(!nestsDeeperThan(MAX_DEPTH + 1, parts), 'steps', `no more than ${MAX_DEPTH} levels deep`);
}

/** Checks every field that a thread relies on. */
export function checkData(saved: object): asserts saved is HistoryData {
  const { id, steps, claims, unansweredFrom, takenBack, queued = [], reshapedAt, suspects, usage } = asObject(saved);
  need(isName(id), 'id', 'a string');
  need(Array.isArray(steps), 'steps', 'a list');
  checkSteps(steps, 'steps');
  // Without a key to win, every copy of the save would run the call.
  const waits = asObjects(asObject(steps.at(-1)).calls).some(({ pending }) => pending);
  need(Array.isArray(claims) && claims.every(isName) && (claims.length > 0 || !waits), 'claims', 'a list of keys');
  need(isPlaceIn(steps, unansweredFrom), 'unansweredFrom', 'the place of a step');
  need(isPlaceIn(steps, reshapedAt), 'reshapedAt', 'the place of a step');
  need(isFlag(takenBack), 'takenBack', 'a boolean');
  need(isOmissions(suspects), 'suspects', 'lists of strings');
  need(usage === undefined || isObject(usage), 'usage', 'an object');
  need(Array.isArray(queued) && queued.every((step) => step?.type === 'input'), 'queued', 'a list of inputs');
  checkSteps(queued, 'queued');
}

/** Throws unless a save that holds this step could be opened again. */
export function assertSavable(step: Step): void {
  try {
    checkDepth([[step]]);
    checkSteps([step], 'steps');
  } catch (error) {
    const kind = step.type === 'response' && step.status !== 'imported' ? 'protocol' : 'usage';
    throw new ResponsesError(`A thread cannot keep this: ${messageOf(error)}.`, { kind });
  }
}

function checkSteps(steps: unknown[], name: string): void {
  const keys = new Set<unknown>();
  for (const [position, step] of steps.entries()) {
    const path = `${name}[${position}]`;
    need(isObject(step) && (step.type === 'input' || step.type === 'response'), path, 'an input or a response');
    need(Array.isArray(step.items), `${path}.items`, 'a list');
    const items = step.items.map((item, index) => checkItem(item, `${path}.items[${index}]`));
    checkSending(step, path, position);
    need(step.key === undefined || isName(step.key), `${path}.key`, 'a string');
    need(isFlag(step.steered), `${path}.steered`, 'a boolean');
    if (step.type === 'input') continue;
    need(isName(step.key) && !keys.has(step.key), `${path}.key`, 'a string that no other step has');
    keys.add(step.key);
    checkResponse(step, path);
    checkCalls(step.calls, items, `${path}.calls`, position === steps.length - 1);
  }
}

function checkSending({ omit, withheld, maxResultLength, summary }: JsonObject, path: string, position: number): void {
  need(isOmissions(omit), `${path}.omit`, 'lists of strings');
  need(withheld === undefined || typeof withheld === 'boolean', `${path}.withheld`, 'true or false');
  need(isCount(maxResultLength), `${path}.maxResultLength`, 'a number');
  if (summary === undefined) return;
  need(isObject(summary) && Array.isArray(summary.items), `${path}.summary`, 'a list of items');
  for (const [index, item] of summary.items.entries()) checkItem(item, `${path}.summary.items[${index}]`);
  need(isCount(summary.keeps) && (summary.keeps ?? 0) <= position, `${path}.summary.keeps`, 'the place of a step');
}

function checkResponse({ status, responseId, stored, turnIndex, summaryRequested }: JsonObject, path: string): void {
  need(STATUSES.includes(status), `${path}.status`, STATUSES.join(' or '));
  need(responseId === undefined || isName(responseId), `${path}.responseId`, 'a string');
  need(isFlag(stored), `${path}.stored`, 'a boolean');
  need(isFlag(summaryRequested), `${path}.summaryRequested`, 'a boolean');
  need(isCount(turnIndex), `${path}.turnIndex`, 'a number');
}

function checkCalls(calls: unknown, items: InputItem[], path: string, isLast: boolean): void {
  need(Array.isArray(calls), path, 'a list');
  let previous = -1;
  for (const [position, record] of calls.entries()) {
    const at = `${path}[${position}]`;
    need(isObject(record), at, 'an object');
    const { index, pending, unstarted, held, subAgent, result } = record;
    need(typeof index === 'number' && index > previous, `${at}.index`, 'a number above the one before it');
    previous = index;
    const call = items[index];
    need(call !== undefined && isCall(call), `${at}.index`, 'the place of a call');
    const canWait = result === undefined && call.type !== 'computer_call' && call.type !== 'local_shell_call';
    need(isFlag(pending) && (canWait || !pending), `${at}.pending`, 'a boolean, on a call that can wait');
    need(isFlag(unstarted), `${at}.unstarted`, 'a boolean');
    need(held === undefined || held === 'approved' || held === 'unasked', `${at}.held`, 'approved or unasked');
    if (subAgent !== undefined) checkSubAgent(asObject(subAgent), `${at}.subAgent`);
    if (result === undefined && isLast) continue;
    need(isObject(result) && isFlag(result.isError), `${at}.result`, 'a result');
    need(CLOSURES.includes(result.closed), `${at}.result.closed`, 'refused or cancelled');
    const answer = checkItem(result.item, `${at}.result.item`);
    need(pairKey(answer) === pairKey(call), `${at}.result.item`, 'the result of that call');
    const output = 'output' in answer && answer.output;
    need(
      !isNamedCall(call) || typeof output === 'string' || Array.isArray(output),
      `${at}.result.item.output`,
      'text or parts',
    );
  }
}

function checkSubAgent({ history, asked }: JsonObject, path: string): void {
  need(Array.isArray(asked) && asked.every(isName), `${path}.asked`, 'a list of keys');
  try {
    checkData(asObject(history));
  } catch (error) {
    throw new SaveFault(`${path}.history.${messageOf(error)}`);
  }
}

function checkItem(item: unknown, path: string): InputItem {
  need(isObject(item) && isName(item.type), path, 'an item with a type');
  const isText = (field: string): boolean => item[field] == null || typeof item[field] === 'string';
  if (item.type === 'function_call') need(isText('arguments'), `${path}.arguments`, 'a string');
  if (item.type === 'custom_tool_call') need(isText('input'), `${path}.input`, 'a string');
  if (item.type === 'message') {
    need(isText('content') || Array.isArray(item.content), `${path}.content`, 'text or parts');
  }
  // Its other fields are the server's, and pass through unread.
  return item as unknown as InputItem;
}

const isName = (value: unknown): value is string => typeof value === 'string' && value !== '';
const isCount = (value: unknown): value is number | undefined => value === undefined || asIndex(value) !== undefined;
const isPlaceIn = (list: unknown[], value: unknown): boolean => isCount(value) && (value ?? 0) <= list.length;
const isOmissions = (value: unknown): boolean =>
  value === undefined ||
  (isObject(value) && Object.values(value).every((list) => Array.isArray(list) && list.every(isName)));
const isFlag = (value: unknown): boolean => value === undefined || typeof value === 'boolean';

export function need(holds: boolean, path: string, expected: string): asserts holds {
  if (!holds) throw new SaveFault(`${path} should be ${expected}`);
}
