import { asObject, asObjects, isObject, type JsonObject } from '../core/json.ts';

/** The type of each setting that is repeated as it came, and its value when a request leaves it out. */
const PLAIN_SETTINGS: Record<string, [type: string, unset: unknown]> = {
  model: ['string', ''],
  temperature: ['number', 1],
  top_p: ['number', 1],
  top_logprobs: ['number', 0],
  presence_penalty: ['number', 0],
  frequency_penalty: ['number', 0],
  max_output_tokens: ['number', null],
  max_tool_calls: ['number', null],
  parallel_tool_calls: ['boolean', true],
  truncation: ['string', 'disabled'],
  safety_identifier: ['string', null],
  prompt_cache_key: ['string', null],
  prompt_cache_retention: ['string', null],
};

/**
 * The settings of a request, as a response repeats them. Clients that follow the Open Responses specification refuse a
 * response that lacks any of these fields, so one that the request left out has the API's default.
 */
export function echoedSettings(request: JsonObject): JsonObject {
  const plain = Object.entries(PLAIN_SETTINGS).map(([name, [type, unset]]) => {
    return [name, typeof request[name] === type ? request[name] : unset];
  });
  return {
    ...Object.fromEntries(plain),
    instructions: request.instructions ?? null,
    // A response names the tier that served it, which is never `auto`.
    service_tier: (request.service_tier !== 'auto' && request.service_tier) || 'default',
    metadata: asObject(request.metadata),
    reasoning: { effort: null, summary: null, ...asObject(request.reasoning) },
    text: echoedText(asObject(request.text)),
    tools: asObjects(request.tools).map(echoedTool),
    tool_choice: echoedChoice(request.tool_choice),
  };
}

function echoedText({ format, verbosity, ...rest }: JsonObject): JsonObject {
  return { ...rest, ...(verbosity != null && { verbosity }), format: echoedFormat(format) };
}

function echoedFormat(format: unknown): JsonObject {
  if (!isObject(format)) return { type: 'text' };
  if (format.type !== 'json_schema') return format;
  // Open Responses requires a description, and OpenAI's OpenAPI file does not let it be null.
  return { ...format, description: format.description ?? '', strict: format.strict ?? false };
}

function echoedTool(tool: JsonObject): JsonObject {
  return tool.type === 'function' ? { description: null, parameters: null, strict: null, ...tool } : tool;
}

function echoedChoice(choice: unknown): unknown {
  if (isObject(choice) && choice.type === 'allowed_tools') return { ...choice, mode: choice.mode ?? 'auto' };
  return choice ?? 'auto';
}
