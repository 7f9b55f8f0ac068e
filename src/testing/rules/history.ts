import type { JsonObject } from '../../core/json.ts';
import { needsResult } from '../items.ts';
import type { Memory } from '../memory.ts';
import { Rejection } from '../rejection.ts';
import { inputOf, type RecordedRequest, typeOf } from '../request.ts';

/** Every call has its result after it, and every result its call before it. A `call_id` may be used again. */
export function checkCallPairs({ history }: RecordedRequest): void {
  const unanswered = new Map<string, JsonObject>();
  const unanswerable = (call: JsonObject): Rejection =>
    new Rejection(`No tool output found for ${spoken(call)} ${call.call_id}.`, { param: 'input' });

  for (const item of history) {
    if (needsResult(item)) {
      const key = `${item.type} ${item.call_id}`;
      if (unanswered.has(key)) throw unanswerable(item);
      unanswered.set(key, item);
      continue;
    }
    const callType = callTypeAnsweredBy(item);
    // OpenAI's own types have a local shell's result quote the call in `id`.
    const callId = item.call_id ?? (callType === 'local_shell_call' ? item.id : undefined);
    if (callType && !unanswered.delete(`${callType} ${callId}`)) {
      throw new Rejection(`No tool call found for ${spoken(item)} with call_id ${callId}.`, { param: 'input' });
    }
  }
  for (const call of unanswered.values()) if (call.async !== true) throw unanswerable(call);
}

function callTypeAnsweredBy({ type, execution, call_id }: JsonObject): string | undefined {
  if (type === 'tool_search_output') {
    return execution === 'client' || (execution == null && call_id != null) ? 'tool_search_call' : undefined;
  }
  const callType = /^(.*_call)_output$/.exec(String(type))?.[1];
  return needsResult({ type: callType }) ? callType : undefined;
}

function spoken(item: JsonObject): string {
  return typeOf(item).replaceAll('_', ' ');
}

/** OpenAI's rules for items that name or carry its state: ids, ciphertext, and reasoning with what it led to. */
export function checkReasoning({ body, history }: RecordedRequest, memory: Memory): void {
  const input = inputOf(body);
  for (const item of input) checkRecoverable(item, body, memory);

  const seen = new Set<unknown>();
  for (const [index, item] of history.entries()) {
    const isNew = index >= history.length - input.length;
    if (isNew && item.id != null) checkPlace(item, history[index + 1], seen, memory);
    seen.add(item.id);
  }
}

function checkRecoverable(item: JsonObject, body: JsonObject, memory: Memory): void {
  const type = typeOf(item);
  if (item.encrypted_content) {
    if ((type !== 'reasoning' && type !== 'compaction') || memory.canDecrypt(item)) return;
    throw new Rejection(`The encrypted content for item ${item.id} could not be verified.`, {
      code: 'invalid_encrypted_content',
    });
  }
  const needsLookup = type === 'item_reference' || (type === 'reasoning' && item.id != null);
  if (needsLookup && !memory.item(item.id)) {
    const reason = body.store === false ? ' Items are not persisted when `store` is set to false.' : '';
    throw new Rejection(`Item with id '${item.id}' not found.${reason}`, { status: 404, param: 'input' });
  }
}

function checkPlace(item: JsonObject, next: JsonObject | undefined, earlierIds: Set<unknown>, memory: Memory): void {
  const rejection = (message: string): Rejection => new Rejection(message, { param: 'input' });
  const subject = `Item '${item.id}' of type '${typeOf(item)}' was provided without its required`;
  if (earlierIds.has(item.id)) throw rejection(`Duplicate item found with id ${item.id}.`);
  if (item.type === 'reasoning' && !(next && isFromModel(next))) throw rejection(`${subject} following item.`);
  const reasoningId = memory.reasoningBefore.get(item.id);
  if (reasoningId !== undefined && item.type !== 'reasoning' && !earlierIds.has(reasoningId)) {
    throw rejection(`${subject} 'reasoning' item: '${reasoningId}'.`);
  }
}

function isFromModel(item: JsonObject): boolean {
  const type = typeOf(item);
  return type === 'message' ? item.role === 'assistant' : !/_(output|response)$/.test(type);
}
