import { asObjects } from '../../core/json.ts';
import type { Memory } from '../memory.ts';
import { isDeferred, offeredTools } from '../offered-tools.ts';
import { Rejection } from '../rejection.ts';
import { inputOf, type RecordedRequest } from '../request.ts';

/** A deferred tool needs a search that can find it, and a search on the server needs something to find. */
export function checkToolSearch(request: RecordedRequest): void {
  const offered = offeredTools(request);
  const searches = offered.filter(({ type }) => type === 'tool_search');
  if (searches.length === 0 && asObjects(request.body.tools).some(isDeferred)) {
    throw new Rejection('Deferred tools require tools.tool_search.', { param: 'tools.defer_loading' });
  }
  if (searches.some(({ execution }) => execution !== 'client') && !offered.some(isDeferred)) {
    throw new Rejection('tools.tool_search requires at least one deferred tool.', { param: 'tools.tool_search' });
  }
}

/** A call that the model made in a namespace comes back with it. */
export function checkNamespaces({ body }: RecordedRequest, memory: Memory): void {
  for (const [index, item] of inputOf(body).entries()) {
    const made = memory.namespacedCalls.get(item.call_id);
    if (!made || made.type !== item.type || made.name !== item.name || item.namespace != null) continue;
    throw new Rejection(
      `Missing namespace for ${item.type} '${item.name}'. Send the model's item back with its namespace field.`,
      { param: `input[${index}].namespace` },
    );
  }
}
