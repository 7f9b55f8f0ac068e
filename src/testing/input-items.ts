import type { JsonObject } from '../core/json.ts';
import { ID_PREFIXES } from './items.ts';
import type { Memory, StoredResponse } from './memory.ts';
import { invalidParameter, Rejection } from './rejection.ts';
import { typeOf } from './request.ts';

/** One page of a response's input items. */
export function pageOf(stored: StoredResponse, query: URLSearchParams, memory: Memory): JsonObject {
  stored.listing ??= listingOf(stored.history, memory);
  return pageOfList(stored.listing, query);
}

/** One page of a list that is given oldest first. The page is newest first unless the query says otherwise. */
export function pageOfList(all: JsonObject[], query: URLSearchParams, maxLimit = 100): JsonObject {
  const limit = Number(query.get('limit') ?? 20);
  const order = query.get('order') ?? 'desc';
  const after = query.get('after');
  if (!Number.isInteger(limit) || limit < 1 || limit > maxLimit)
    throw invalidParameter('limit', 'invalid_value', `1 to ${maxLimit}`);
  if (order !== 'asc' && order !== 'desc') throw invalidParameter('order', 'invalid_value', "'asc' or 'desc'");

  const items = order === 'asc' ? all : all.toReversed();
  const start = items.findIndex((item) => item.id === after) + 1;
  if (after !== null && start === 0) throw new Rejection(`Item with id '${after}' not found.`, { status: 404 });
  const data = items.slice(start, start + limit);
  return {
    object: 'list',
    data,
    first_id: data[0]?.id ?? null,
    last_id: data.at(-1)?.id ?? null,
    has_more: start + limit < items.length,
  };
}

/** Items come back in their full form, whatever shorthand they were sent in. */
function listingOf(history: JsonObject[], memory: Memory): JsonObject[] {
  const newId = memory.idSource(history);
  return history.map((item) => {
    const type = typeOf(item);
    const { role, content: text } = item;
    const part = role === 'assistant' ? { type: 'output_text', text, annotations: [] } : { type: 'input_text', text };
    return {
      ...(type !== 'reasoning' && { status: 'completed' }),
      ...item,
      ...(typeof text === 'string' && { content: [part] }),
      type,
      id: item.id ?? newId(ID_PREFIXES[type] ?? 'item'),
    };
  });
}
