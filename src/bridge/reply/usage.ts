import type { JsonObject } from '../../core/json.ts';
import { asObject } from '../../core/json.ts';
import type { Usage } from '../../protocol/response.ts';

/** Chat's token counts in the Responses form, or `undefined` if `usage` holds none. */
export function convertUsage(usage: JsonObject): Usage | undefined {
  const prompt = asObject(usage.prompt_tokens_details);
  const completion = asObject(usage.completion_tokens_details);
  const input_tokens = firstCount(usage.prompt_tokens);
  // xAI and Gemini leave reasoning out of completion_tokens, but not out of the total.
  const output_tokens = Math.max(firstCount(usage.completion_tokens), firstCount(usage.total_tokens) - input_tokens);
  if (input_tokens + output_tokens === 0) return undefined;
  return {
    input_tokens,
    input_tokens_details: {
      cached_tokens: firstCount(prompt.cached_tokens, usage.prompt_cache_hit_tokens, usage.cached_tokens),
      cache_write_tokens: firstCount(prompt.cache_write_tokens, usage.cache_creation_input_tokens),
    },
    output_tokens,
    output_tokens_details: { reasoning_tokens: firstCount(completion.reasoning_tokens, usage.reasoning_tokens) },
    total_tokens: input_tokens + output_tokens,
  };
}

function firstCount(...values: unknown[]): number {
  return values.find((value): value is number => Number.isSafeInteger(value) && Number(value) > 0) ?? 0;
}
