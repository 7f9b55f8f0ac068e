import type { JsonObject } from '../../core/json.ts';
import { invalid, type LeaveOut, optional, quoted, required, unsupported } from './fields.ts';

const STATELESS = 'the bridge stores nothing.';

/** Fields that cannot be honoured, and must not be ignored. `false` and `null` ask for nothing, and pass. */
const REFUSED = {
  previous_response_id: `${STATELESS} Send the whole history in input.`,
  conversation: `${STATELESS} Send the whole history in input.`,
  background: `${STATELESS} Leave it out, and stream a long response instead.`,
  store: `${STATELESS} Set store to false or leave it out.`,
  prompt: `${STATELESS} Send the prompt's text as instructions.`,
  moderation: 'nothing would be screened. Screen the text yourself, and leave the field out.',
};

/** Fields that can be ignored at some cost to the answer. */
const LEFT_OUT = {
  context_management: 'Chat Completions does not compact a history. Shorten it yourself.',
  access_programs: 'Chat Completions has no such setting.',
  image: 'Chat Completions has no such setting.',
};

/** Fields that are converted, or that have no bearing on the answer. Any other is taken to be the server's own. */
const KNOWN = new Set([
  ...Object.keys({ ...REFUSED, ...LEFT_OUT }),
  ...['model', 'input', 'instructions', 'tools', 'tool_choice', 'parallel_tool_calls', 'text', 'reasoning', 'stream'],
  ...['max_output_tokens', 'temperature', 'top_p', 'top_logprobs', 'include', 'truncation', 'service_tier'],
  ...['metadata', 'client_metadata', 'stream_options', 'background_options', 'storage_routing', 'max_tool_calls'],
  ...['prompt_cache_key', 'prompt_cache_options', 'prompt_cache_retention'],
]);

export function refuseWhatChatLacks(request: JsonObject): void {
  for (const [field, reason] of Object.entries(REFUSED)) if (request[field]) throw unsupported(field, reason);
  if (request.messages !== undefined) throw invalid('messages', 'belongs to Chat Completions. Send input instead.');
  if (request.n != null && request.n !== 1) throw invalid('n', 'must be 1: a response holds one answer.');
}

/** The request with the settings that stand after its `configuration_update` items, since Chat has only one set. */
export function withUpdates(request: JsonObject, items: [JsonObject, string][]): JsonObject {
  const updates = items.filter(([item]) => item.type === 'configuration_update');
  const latest = (field: 'reasoning' | 'text'): JsonObject => {
    const given = updates.map(([item, path]) => optional('object', item[field], `${path}.${field}`));
    const layers = [optional('object', request[field], field), ...given];
    return Object.fromEntries(
      layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => value != null),
    );
  };
  return { ...request, reasoning: latest('reasoning'), text: latest('text') };
}

/** The Chat fields for everything but messages and tools. Those that the request does not set are `undefined`. */
export function convertSettings(request: JsonObject, leaveOut: LeaveOut): JsonObject {
  for (const [field, reason] of Object.entries(LEFT_OUT)) if (request[field]) leaveOut(field, reason);
  if (request.truncation === 'auto') leaveOut('truncation', 'the server decides what to do with a long input.');

  const stream = optional('boolean', request.stream, 'stream');
  const top_logprobs = optional('number', request.top_logprobs, 'top_logprobs') || undefined;
  const wantsLogprobs = optional('array', request.include, 'include')?.includes('message.output_text.logprobs');
  return {
    model: optional('string', request.model, 'model'),
    temperature: optional('number', request.temperature, 'temperature'),
    top_p: optional('number', request.top_p, 'top_p'),
    // Ollama ignores the newer `max_completion_tokens`, whereas a server that lacks this one says so.
    max_tokens: tokenLimit(request.max_output_tokens),
    service_tier: request.service_tier === 'auto' ? undefined : (request.service_tier ?? undefined),
    ...((wantsLogprobs || top_logprobs) && { logprobs: true, top_logprobs }),
    ...(stream && { stream, stream_options: { include_usage: true } }),
    ...convertText(optional('object', request.text, 'text') ?? {}, leaveOut),
    ...convertReasoning(optional('object', request.reasoning, 'reasoning') ?? {}, leaveOut),
  };
}

/** Fields such as `seed`, `top_k` and `chat_template_kwargs`, which go upstream as they are. */
export function extraFields(request: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(request).filter(([field, value]) => !KNOWN.has(field) && value !== null));
}

function tokenLimit(value: unknown): number | undefined {
  const limit = optional('number', value, 'max_output_tokens');
  if (limit === undefined || (Number.isInteger(limit) && limit > 0)) return limit;
  throw invalid('max_output_tokens', 'must be a whole number above 0.');
}

function convertText({ format, verbosity, ...rest }: JsonObject, leaveOut: LeaveOut): JsonObject {
  leaveOutAll(rest, 'text', leaveOut);
  return {
    response_format: convertFormat(optional('object', format, 'text.format') ?? { type: 'text' }),
    verbosity: optional('string', verbosity, 'text.verbosity'),
  };
}

function convertFormat(format: JsonObject): JsonObject | undefined {
  const type = required('string', format.type, 'text.format.type');
  if (type === 'text') return undefined;
  if (type === 'json_object') return { type };
  if (type !== 'json_schema') {
    throw unsupported('text.format', `Chat has no ${quoted(type)} format. Use text, json_object or json_schema.`);
  }
  const json_schema = {
    name: required('string', format.name, 'text.format.name'),
    description: optional('string', format.description, 'text.format.description'),
    schema: required('object', format.schema, 'text.format.schema'),
    strict: optional('boolean', format.strict, 'text.format.strict'),
  };
  return { type, json_schema };
}

function convertReasoning(reasoning: JsonObject, leaveOut: LeaveOut): JsonObject {
  // The server is not asked for a summary: whatever reasoning it shows is passed on whole as one.
  const { effort, summary: _summary, generate_summary: _olderSummary, context, mode, ...rest } = reasoning;
  leaveOutAll(
    { ...rest, context: context === 'current_turn' ? context : null, mode: mode === 'standard' ? null : mode },
    'reasoning',
    leaveOut,
  );
  return { reasoning_effort: optional('string', effort, 'reasoning.effort') };
}

function leaveOutAll(fields: JsonObject, parent: string, leaveOut: LeaveOut): void {
  for (const [field, value] of Object.entries(fields)) {
    if (value != null) leaveOut(`${parent}.${field}`, 'Chat Completions has no such setting.');
  }
}
