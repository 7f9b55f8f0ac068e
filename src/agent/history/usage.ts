import type { JsonObject } from '../../core/json.ts';
import { isObject } from '../../core/json.ts';
import type { Usage } from '../../protocol/response.ts';
import { setKey } from '../../schema/json-value.ts';

/** Adds every count, in the details too, whether or not this package knows its name. */
export function addUsage(total: Usage | undefined, usage: unknown): Usage | undefined {
  const zero = { input_tokens: 0, output_tokens: 0, total_tokens: 0 };
  return isObject(usage) ? { ...zero, ...addCounts({ ...total }, usage) } : total;
}

function addCounts(before: JsonObject, counts: JsonObject): JsonObject {
  const sum = { ...before };
  for (const [name, count] of Object.entries(counts)) {
    const earlier = sum[name];
    if (typeof count === 'number') setKey(sum, name, count + (typeof earlier === 'number' ? earlier : 0));
    else if (isObject(count)) setKey(sum, name, addCounts(isObject(earlier) ? earlier : {}, count));
  }
  return sum;
}
