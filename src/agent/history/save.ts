import { asIndex, asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { messageOf, ResponsesError } from '../../errors.ts';
import { isCall, isNamedCall, pairKey } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import { nestsDeeperThan } from '../../schema/json-value.ts';
import { migrateVersion1 } from './save-v1.ts';
import type { HistoryData } from './steps.ts';
import { jsonCopy, type SavedThread } from './steps.ts';
import { fromStorable, toStorable } from './storable-text.ts';
import { removeSecrets } from './tool-secrets.ts';

const FORMAT = 'responses-client/thread';
const VERSION = 2;
/** Far beyond any real item, and well short of what `JSON.stringify` can write. */
const MAX_DEPTH = 1000;
const STATUSES: unknown[] = ['completed', 'incomplete', 'interrupted', 'imported'];

export function writeSave(data: Readonly<HistoryData>): SavedThread {
  const saved: SavedThread = JSON.parse(toStorable(JSON.stringify({ format: FORMAT, version: VERSION, ...data })));
  removeSecrets(saved.steps);
  return saved;
}

/** A private copy of a save, or of its JSON text, once it has passed every check. */
export function readSave(given: unknown): HistoryData {
  const stored = parse(given);
  if (!isObject(stored) || stored.format !== FORMAT) {
    throw saveError(
      'This is not a saved thread. Pass what JSON.stringify(thread) gave; for a list of items, use the history option.',
    );
  }
  const { version } = stored;
  if (typeof version === 'number' && version > VERSION) {
    const message = `The thread was saved in format version ${version}, which is newer than this release reads (${VERSION}). Upgrade responses-client.`;
    throw saveError(message, 'newer_save');
  }
  need(version === 1 || version === VERSION, 'version', `1 or ${VERSION}`);
  need(
    Object.values(stored).every((value) => !nestsDeeperThan(MAX_DEPTH, value)),
    'steps',
    `no more than ${MAX_DEPTH} levels deep`,
  );
  const saved = version === 1 ? migrateVersion1(stored) : asObject(JSON.parse(fromStorable(JSON.stringify(stored))));

  const { id, steps, claims, unansweredFrom } = saved;
  need(isName(id), 'id', 'a string');
  need(Array.isArray(steps), 'steps', 'a list');
  checkSteps(steps);
  // Without a key to win, every copy of the save would run the call.
  const waits = asObjects(asObject(steps.at(-1)).calls).some(({ pending }) => pending);
  need(Array.isArray(claims) && claims.every(isName) && (claims.length > 0 || !waits), 'claims', 'a list of keys');
  need(isPlaceIn(steps, unansweredFrom), 'unansweredFrom', 'the place of a step');
  return { id, steps, claims, unansweredFrom };
}

function checkSteps(steps: unknown[]): void {
  const keys = new Set<unknown>();
  for (const [position, step] of steps.entries()) {
    const path = `steps[${position}]`;
    need(isObject(step) && (step.type === 'input' || step.type === 'response'), path, 'an input or a response');
    need(Array.isArray(step.items), `${path}.items`, 'a list');
    const items = step.items.map((item, index) => checkItem(item, `${path}.items[${index}]`));
    if (step.type === 'input') continue;
    need(isName(step.key) && !keys.has(step.key), `${path}.key`, 'a string that no other step has');
    keys.add(step.key);
    checkResponse(step, path);
    checkCalls(step.calls, items, `${path}.calls`, position === steps.length - 1);
  }
}

function parse(given: unknown): unknown {
  try {
    return typeof given === 'string' ? JSON.parse(given) : jsonCopy(given ?? null);
  } catch (cause) {
    throw saveError(`The saved thread is damaged: it is not JSON (${messageOf(cause)}). Restore an earlier save.`);
  }
}

function checkResponse({ status, responseId, stored, omit = {} }: JsonObject, path: string): void {
  need(STATUSES.includes(status), `${path}.status`, STATUSES.join(' or '));
  need(responseId === undefined || isName(responseId), `${path}.responseId`, 'a string');
  need(isFlag(stored), `${path}.stored`, 'a boolean');
  need(
    isObject(omit) && Object.values(omit).every((list) => Array.isArray(list) && list.every(isName)),
    `${path}.omit`,
    'lists of strings',
  );
}

function checkCalls(calls: unknown, items: InputItem[], path: string, isLast: boolean): void {
  need(Array.isArray(calls), path, 'a list');
  let previous = -1;
  for (const [position, record] of calls.entries()) {
    const at = `${path}[${position}]`;
    need(isObject(record), at, 'an object');
    const { index, pending, unstarted, result } = record;
    need(typeof index === 'number' && index > previous, `${at}.index`, 'a number above the one before it');
    previous = index;
    const call = items[index];
    need(call !== undefined && isCall(call), `${at}.index`, 'the place of a call');
    const canWait = result === undefined && (isNamedCall(call) || call.type === 'mcp_approval_request');
    need(isFlag(pending) && (canWait || !pending), `${at}.pending`, 'a boolean, on a call that can wait');
    need(isFlag(unstarted), `${at}.unstarted`, 'a boolean');
    if (result === undefined && isLast) continue;
    need(isObject(result) && isFlag(result.isError), `${at}.result`, 'a result');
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
const isPlaceIn = (list: unknown[], value: unknown): value is number | undefined =>
  value === undefined || (asIndex(value) ?? Number.NaN) <= list.length;
const isFlag = (value: unknown): boolean => value === undefined || typeof value === 'boolean';

function need(holds: boolean, path: string, expected: string): asserts holds {
  if (!holds) throw saveError(`The saved thread is damaged: ${path} should be ${expected}. Restore an earlier save.`);
}

function saveError(message: string, code = 'damaged_save'): ResponsesError {
  return new ResponsesError(message, { kind: 'usage', code });
}
