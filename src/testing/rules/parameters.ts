import { asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { invalidParameter, missingParameter, Rejection, unknownParameter } from '../rejection.ts';
import type { RecordedRequest } from '../request.ts';

const KNOWN_FIELDS = new Set(
  `access_programs background background_options client_metadata context_management conversation frequency_penalty
  image include input instructions max_output_tokens max_tool_calls metadata model moderation parallel_tool_calls
  presence_penalty previous_response_id prompt prompt_cache_key prompt_cache_options prompt_cache_retention reasoning
  safety_identifier service_tier storage_routing store stream stream_options temperature text tool_choice tools
  top_logprobs top_p truncation user`.split(/\s+/),
);

const RANGES = {
  max_output_tokens: [16, Infinity],
  temperature: [0, 2],
  top_p: [0, 1],
  top_logprobs: [0, 20],
} as const;

/** OpenAI's rules for the top level of a request. */
export function checkParameters({ body }: RecordedRequest): void {
  const unknown = Object.keys(body).find((field) => !KNOWN_FIELDS.has(field));
  if (unknown !== undefined) throw unknownParameter(unknown);
  if (body.stream_options != null && !body.stream) {
    throw new Rejection("'stream_options' is only allowed when 'stream' is true.", { param: 'stream_options' });
  }
  for (const [field, [min, max]] of Object.entries(RANGES)) {
    const value = body[field] ?? min;
    const kind = field === 'temperature' || field === 'top_p' ? 'decimal' : 'integer';
    if (typeof value !== 'number') throw invalidParameter(field, 'invalid_type', 'a number');
    if (value < min) throw invalidParameter(field, `${kind}_below_min_value`, `a value >= ${min}`);
    if (value > max) throw invalidParameter(field, `${kind}_above_max_value`, `a value <= ${max}`);
  }
  for (const [tool, param] of toolsOf(body.tools, 'tools')) {
    if (tool.type === 'function' || tool.type === 'custom') checkName(tool.name, `${param}.name`);
  }
  checkFormat(body);
}

/** Each tool with its parameter path, those inside namespaces too. */
export function toolsOf(tools: unknown, param: string): [tool: JsonObject, param: string][] {
  return asObjects(tools).flatMap((tool, index) =>
    tool.type === 'namespace' ? toolsOf(tool.tools, `${param}[${index}].tools`) : [[tool, `${param}[${index}]`]],
  );
}

function checkName(name: unknown, param: string): void {
  if (name == null) throw missingParameter(param);
  if (typeof name !== 'string' || !/^[\w-]+$/.test(name)) {
    throw invalidParameter(param, 'invalid_value', "a string that matches '^[a-zA-Z0-9_-]+$'");
  }
  if (name.length > 64) throw invalidParameter(param, 'string_above_max_length', 'at most 64 characters');
}

function checkFormat({ text, input, instructions }: JsonObject): void {
  const format = isObject(text) && isObject(text.format) ? text.format : {};
  if (format.type === 'json_schema') {
    checkName(format.name, 'text.format.name');
    if (format.schema == null) throw missingParameter('text.format.schema');
  }
  if (format.type === 'json_object' && !/json/i.test(JSON.stringify([instructions, input]))) {
    throw new Rejection("The input must contain the word 'json' to use 'text.format' of type 'json_object'.", {
      param: 'input',
    });
  }
}
