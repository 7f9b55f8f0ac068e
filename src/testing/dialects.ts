import { asObjects, isObject, type JsonObject } from '../core/json.ts';
import { errorFields } from '../emit/emitter.ts';
import { sseFrame } from '../emit/sse.ts';
import { joinedText } from './items.ts';
import type { Memory } from './memory.ts';
import { type Reading, readAsLlamaCpp, readAsOllama, readWhole } from './reading.ts';
import type { WireError } from './rejection.ts';
import type { RecordedRequest } from './request.ts';
import { checkCallPairs, checkReasoning } from './rules/history.ts';
import { checkInputItems } from './rules/input.ts';
import { checkParameters } from './rules/parameters.ts';
import { checkCodex, checkDeepSeek, checkLlamaCpp, checkOllama, checkStateless } from './rules/servers.ts';
import { checkStrictSchemas } from './rules/strict-schema.ts';
import { checkNamespaces, checkToolSearch } from './rules/tools.ts';

/** The servers that the scripted server can imitate. `codex` is the ChatGPT backend of the Codex CLI. */
export type DialectName =
  'openai' | 'codex' | 'copilot' | 'deepseek' | 'llama.cpp' | 'lmstudio' | 'ollama' | 'openrouter';

/** An event that a dialect may have bent out of the standard shape. */
export type WireEvent = { type: string } & JsonObject;

/** What sets one server apart. */
export interface Dialect {
  /** Whether responses are stored. Where they are not, `previous_response_id` is ignored unless a check refuses it. */
  state: 'kept' | 'none';
  /** Each throws a `Rejection` for a request that the server refuses. */
  checks: ((request: RecordedRequest, memory: Memory) => void)[];
  /** What the model gets of a request. Throws a `Rejection` if the server refuses an input that is over `window`. */
  read(request: RecordedRequest, window: number | undefined): Reading;
  /** Whether it has `/responses/compact` and `/responses/input_tokens`. */
  measuresInput?: true;
  /** Sent with every reply. */
  headers?: Record<string, string>;
  /** Gives a reasoning item that has only a summary this server's form. */
  reasoning(item: JsonObject, ciphertext: string, body: JsonObject): JsonObject;
  /** Changes a response, wherever it appears. */
  response(response: JsonObject): JsonObject;
  /** Changes a regular event sequence. Numbers are put right afterwards. */
  events(events: WireEvent[]): WireEvent[];
  frame(event: WireEvent, index: number): string;
  /** What follows the terminal event. */
  closingFrame?: string;
  errorBody(error: WireError, status: number): JsonObject;
}

/** What OpenAI's API and the Codex backend both demand. */
const OPENAI_CHECKS = [
  checkStrictSchemas,
  checkToolSearch,
  checkInputItems,
  checkReasoning,
  checkNamespaces,
  checkCallPairs,
];

const stateless: Dialect = {
  state: 'none',
  checks: [],
  read: readWhole,
  reasoning: (item, encrypted_content, { include }) =>
    Array.isArray(include) && include.includes('reasoning.encrypted_content') ? { ...item, encrypted_content } : item,
  response: (response) => response,
  events: (events) => events,
  frame: sseFrame,
  errorBody: (error) => ({ error }),
};

export const DIALECTS: Record<DialectName, Dialect> = {
  openai: {
    ...stateless,
    state: 'kept',
    checks: [checkParameters, ...OPENAI_CHECKS],
    measuresInput: true,
    reasoning: (item, encrypted_content) => ({ ...item, encrypted_content }),
    events: (events) => withErrorEvent(events, errorFields),
  },
  codex: {
    ...stateless,
    checks: [checkCodex, ...OPENAI_CHECKS],
    events: (events) =>
      withErrorEvent(events, (error) => ({ error: errorFields(error).error })).map((event) =>
        isObject(event.response) ? { ...event, response: { ...event.response, output: [] } } : event,
      ),
    errorBody: (error) => (error.param || error.code ? { error } : { detail: error.message }),
  },
  copilot: {
    ...stateless,
    checks: [checkStrictSchemas, checkCallPairs],
    events: (events) => events.map(withFreshIds),
  },
  deepseek: {
    ...stateless,
    checks: [checkCallPairs, checkDeepSeek],
    reasoning: asReasoningText,
    errorBody: (error) => ({ error: { ...error, code: error.code ?? error.type } }),
  },
  'llama.cpp': {
    ...stateless,
    checks: [checkLlamaCpp],
    read: readAsLlamaCpp,
    headers: { server: 'llama.cpp' },
    reasoning: (item) => ({ ...omit(asReasoningText(item), 'status'), encrypted_content: '' }),
    response: llamaCppResponse,
    events: (events) => llamaCppEvents(events.map(alwaysCompleted)),
    errorBody: ({ message, type }, code) => ({ error: { code, message, type } }),
  },
  lmstudio: {
    ...stateless,
    state: 'kept',
    reasoning: asReasoningText,
    events: (events) => events.filter((event) => event.type !== 'response.function_call_arguments.delta'),
  },
  ollama: {
    ...stateless,
    checks: [checkOllama],
    read: readAsOllama,
    reasoning: (item) => ({ ...item, encrypted_content: joinedText(item.summary) }),
    response: (response) => omit(hidingTokenLimit(response), 'prompt_cache_retention'),
    events: (events) =>
      events.filter((event) => !event.type.startsWith('response.reasoning_summary_part.')).map(alwaysCompleted),
  },
  openrouter: {
    ...stateless,
    checks: [checkStateless, checkCallPairs],
    reasoning: (...args) => ({ ...stateless.reasoning(...args), status: 'completed', format: 'openai-responses-v1' }),
    frame: (event, index) => `${index === 0 ? ': OPENROUTER PROCESSING\n\n' : ''}data: ${JSON.stringify(event)}\n\n`,
    closingFrame: 'data: [DONE]\n\n',
    errorBody: ({ message }, code) => ({ error: { code, message } }),
  },
};

function omit(object: JsonObject, ...fields: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([field]) => !fields.includes(field)));
}

function asReasoningText(item: JsonObject): JsonObject {
  const content = [{ type: 'reasoning_text', text: joinedText(item.summary) }];
  return { ...item, status: 'completed', summary: [], content };
}

/** OpenAI announces a failure twice, first in an `error` event that has the fields which `fieldsFor` gives. */
function withErrorEvent(events: WireEvent[], fieldsFor: (error: JsonObject) => JsonObject): WireEvent[] {
  return events.flatMap((event) => {
    const error = event.type === 'response.failed' && isObject(event.response) && event.response.error;
    if (!isObject(error)) return [event];
    return [{ type: 'error', sequence_number: 0, ...fieldsFor({ type: error.code, ...error }) }, event];
  });
}

function withFreshIds(event: WireEvent, index: number): WireEvent {
  const renamed = (owner: JsonObject): JsonObject => ({ ...owner, id: `${owner.id}.${index}` });
  const { item, item_id, response } = event;
  return {
    ...event,
    ...(item_id !== undefined && { item_id: `${item_id}.${index}` }),
    ...(isObject(item) && { item: renamed(item) }),
    ...(isObject(response) && { response: { ...renamed(response), output: asObjects(response.output).map(renamed) } }),
  };
}

/** llama.cpp and Ollama report a response that met the token limit as completed. */
function hidingTokenLimit(response: JsonObject): JsonObject {
  if (response.status !== 'incomplete') return response;
  const output = asObjects(response.output).map(asCompleted);
  return { ...response, status: 'completed', incomplete_details: null, output };
}

function alwaysCompleted(event: WireEvent): WireEvent {
  if (isObject(event.item)) return { ...event, item: asCompleted(event.item) };
  return event.type === 'response.incomplete' ? { ...event, type: 'response.completed' } : event;
}

function asCompleted(item: JsonObject): JsonObject {
  return item.status === 'incomplete' ? { ...item, status: 'completed' } : item;
}

function llamaCppResponse(whole: JsonObject): JsonObject {
  const { id, object, status, created_at, model, output, usage, error } = hidingTokenLimit(whole);
  if (status === 'in_progress') return { id, object, status };
  return {
    ...{ id, object, status, created_at, model },
    ...(status === 'failed' && { error }),
    output: asObjects(output).map(withoutCallItemId),
    usage: isObject(usage) ? omit(usage, 'output_tokens_details') : usage,
  };
}

function withoutCallItemId(item: JsonObject): JsonObject {
  return item.type === 'function_call' ? omit(item, 'id') : item;
}

/** No numbers or indexes, a call known only by its `call_id`, and nothing closed until everything is written. */
function llamaCppEvents(events: WireEvent[]): WireEvent[] {
  const opening: WireEvent[] = [];
  const closing: WireEvent[] = [];
  let item: JsonObject = {};
  for (const { type, ...fields } of events) {
    if (isObject(fields.item)) item = fields.item;
    if (/(function_call_arguments|reasoning_text)\.done$/.test(type)) continue;
    if (item.type === 'reasoning' && type.startsWith('response.content_part.')) continue;
    (/^response\.(.*\.done|completed|failed)$/.test(type) ? closing : opening).push({
      type,
      ...omit(fields, 'sequence_number', 'output_index', 'content_index', 'summary_index', 'logprobs'),
      ...('item' in fields && { item: withoutCallItemId(item) }),
      ...('item_id' in fields && item.type === 'function_call' && { item_id: item.call_id }),
    });
  }
  return [...opening, ...closing];
}
