import { isObject } from '../../core/json.ts';
import type { ResponseSettings } from '../request.ts';
import type { Usage, WireResponse } from '../response.ts';
import {
  aNumber,
  anObject,
  aString,
  essentialIfPresent,
  filledIn,
  objectOf,
  optional,
  optionalBoolean,
  optionalNumber,
  optionalString,
  type Shape,
  stringOr,
  typedList,
} from './fields.ts';

const usage = () =>
  objectOf({
    input_tokens: aNumber(),
    input_tokens_details: optional(objectOf({ cached_tokens: optionalNumber(), cache_write_tokens: optionalNumber() })),
    output_tokens: aNumber(),
    output_tokens_details: optional(objectOf({ reasoning_tokens: optionalNumber() })),
    total_tokens: aNumber(),
  } satisfies Shape<Usage>);

const settings = (): Shape<ResponseSettings> => ({
  model: optionalString(),
  previous_response_id: optionalString(),
  service_tier: optionalString(),
  prompt_cache_key: optionalString(),
  safety_identifier: optionalString(),
  truncation: optionalString(),
  user: optionalString(),
  prompt_cache_retention: optionalString(),
  max_tool_calls: optionalNumber(),
  max_output_tokens: optionalNumber(),
  temperature: optionalNumber(),
  top_p: optionalNumber(),
  top_logprobs: optionalNumber(),
  store: optionalBoolean(),
  background: optionalBoolean(),
  parallel_tool_calls: optionalBoolean(),
  text: optional(anObject()),
  reasoning: optional(anObject()),
  metadata: optional(anObject()),
  prompt_cache_options: optional(anObject()),
  access_programs: optional(anObject()),
  image: optional(anObject()),
  prompt: optional(anObject()),
  tools: optional(typedList()),
  tool_choice: optional(stringOr(isObject)),
});

export const responseShape = (): Shape<WireResponse> => ({
  ...settings(),
  id: aString(),
  status: filledIn(aString()),
  object: optionalString(),
  created_at: optionalNumber(),
  completed_at: optionalNumber(),
  output: essentialIfPresent(optional(typedList()), 'a list of items that each have a type'),
  usage: optional(usage()),
  error: optional(anObject()),
  incomplete_details: optional(objectOf({ reason: optionalString() })),
  instructions: optional(stringOr(Array.isArray)),
  conversation: optional(objectOf({ id: aString() })),
  moderation: optional(anObject()),
  tool_usage: optional(anObject()),
  prompt_cache_diagnostics: optional(anObject()),
  input_transformations: optional(typedList()),
});
