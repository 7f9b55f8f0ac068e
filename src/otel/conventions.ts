// Every name from OpenTelemetry's GenAI conventions is in this file. They are still in development, and the package of
// constants has dropped them, so they are written out.
import type { Attributes } from '@opentelemetry/api';
import {
  type ModelRequest,
  type ModelResponse,
  ResponsesError,
  type ToolCallInfo,
  type TurnInfo,
  type Usage,
} from 'responses-client';

export const METRICS = {
  responseDuration: 'gen_ai.client.inference.duration',
  firstChunk: 'gen_ai.client.inference.time_to_first_chunk',
  turnDuration: 'gen_ai.invoke_agent.duration',
  toolDuration: 'gen_ai.execute_tool.duration',
  inputTokens: 'gen_ai.client.inference.operation.input_tokens',
  outputTokens: 'gen_ai.client.inference.operation.output_tokens',
  /** Followed by each name that `tokenCounts` gives. */
  usagePrefix: 'gen_ai.client.inference.usage.',
};

export const CONTENT = {
  input: 'gen_ai.input.messages',
  output: 'gen_ai.output.messages',
  instructions: 'gen_ai.system_instructions',
  tools: 'gen_ai.tool.definitions',
  arguments: 'gen_ai.tool.call.arguments',
  result: 'gen_ai.tool.call.result',
};

export const CONTENT_VARIABLE = 'OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT';
export const FIRST_CHUNK = 'gen_ai.response.time_to_first_chunk';
export const ERROR_TYPE = 'error.type';
/** The API does not say how many of the tokens were text, images or sound. */
export const ANY_MODALITY = { 'gen_ai.token.modality': 'unknown' };

/** The attributes that have few enough values to go on a metric. */
export const METRIC_ATTRIBUTES = [
  'gen_ai.operation.name',
  'gen_ai.provider.name',
  'gen_ai.request.model',
  'gen_ai.response.model',
  'gen_ai.agent.name',
  'gen_ai.tool.name',
  'server.address',
  'server.port',
  ERROR_TYPE,
];

const PROVIDERS: [host: RegExp, name: string][] = [
  [/(^|\.)openai\.com$/, 'openai'],
  [/\.azure\.(com|us|cn)$/, 'azure.ai.openai'],
  [/(^|\.)x\.ai$/, 'x_ai'],
  [/(^|\.)deepseek\.com$/, 'deepseek'],
  [/(^|\.)groq\.com$/, 'groq'],
  [/(^|\.)mistral\.ai$/, 'mistral_ai'],
  [/^bedrock.*\.(amazonaws\.com|api\.aws)$/, 'aws.bedrock'],
  [/(^|\.)anthropic\.com$/, 'anthropic'],
  [/(^|\.)perplexity\.ai$/, 'perplexity'],
];

/** What a span is called, and what a sampler gets to see of it. */
export interface Opening {
  name: string;
  attributes: Attributes;
}

export function responseOpening(
  { params, client, operation, stream }: ModelRequest,
  threadId: string | undefined,
): Opening {
  const { conversation, input, service_tier: tier } = params;
  const format = params.text?.format?.type;
  const isCompacted = Array.isArray(input) && input.some((item) => item?.type === 'compaction');
  return opening(operation === 'compact' ? 'compact' : 'chat', params.model, {
    ...serverAttributes(client.baseURL),
    'gen_ai.request.model': params.model,
    'gen_ai.request.max_tokens': params.max_output_tokens ?? undefined,
    'gen_ai.request.temperature': params.temperature ?? undefined,
    'gen_ai.request.top_p': params.top_p ?? undefined,
    'gen_ai.request.reasoning.level': params.reasoning?.effort ?? undefined,
    'gen_ai.request.previous_response.id': params.previous_response_id ?? undefined,
    'gen_ai.request.stream': stream || undefined,
    'gen_ai.output.type': format && (format === 'text' ? 'text' : 'json'),
    'gen_ai.conversation.id': threadId ?? (typeof conversation === 'string' ? conversation : conversation?.id),
    'gen_ai.conversation.compacted': isCompacted || undefined,
    'openai.api.type': 'responses',
    'openai.request.service_tier': tier && tier !== 'auto' ? tier : undefined,
  });
}

export function turnOpening({ threadId, params }: TurnInfo, agentName: string | undefined): Opening {
  return opening('invoke_agent', agentName, {
    'gen_ai.agent.name': agentName,
    'gen_ai.conversation.id': threadId,
    'gen_ai.request.model': params.model,
  });
}

export function toolOpening({ name, callId, description, threadId }: ToolCallInfo): Opening {
  return opening('execute_tool', name, {
    'gen_ai.tool.name': name,
    'gen_ai.tool.call.id': callId,
    'gen_ai.tool.type': 'function',
    'gen_ai.tool.description': description,
    'gen_ai.conversation.id': threadId,
  });
}

function opening(operation: string, subject: string | undefined, attributes: Attributes): Opening {
  return {
    name: subject ? `${operation} ${subject}` : operation,
    attributes: { 'gen_ai.operation.name': operation, ...attributes },
  };
}

/** A server that is none of the named providers goes by its host. */
export function serverAttributes(baseURL: string): Attributes {
  const { hostname, port, protocol } = new URL(baseURL);
  const host = hostname.replace(/^\[|\]$/g, '');
  return {
    'gen_ai.provider.name': PROVIDERS.find(([pattern]) => pattern.test(host))?.[1] ?? host,
    'server.address': host,
    'server.port': Number(port || (protocol === 'https:' ? 443 : 80)),
  };
}

export function responseAttributes(response: ModelResponse | undefined, finishReason: string | undefined): Attributes {
  return {
    'gen_ai.response.id': response?.id || undefined,
    'gen_ai.response.model': response?.model || undefined,
    'gen_ai.response.finish_reasons': finishReason ? [finishReason] : undefined,
    'openai.response.service_tier': response?.service_tier ?? undefined,
    ...usageAttributes(response?.usage),
  };
}

/** Nothing for a background response that has yet to finish. */
export function finishReasonOf({ status, incomplete_details, output }: ModelResponse): string | undefined {
  if (status === 'incomplete') return incomplete_details?.reason === 'content_filter' ? 'content_filter' : 'length';
  if (status !== 'completed') return undefined;
  // A call that the server has run itself has no `call_id`, or is followed by its output and an answer.
  const last = output.findLastIndex((item) => 'call_id' in item);
  return output[last]?.type.endsWith('_call') ? 'tool_call' : 'stop';
}

export function usageAttributes(usage: Usage | null | undefined): Attributes {
  return Object.fromEntries(tokenCounts(usage).map(([name, count]) => [`gen_ai.usage.${name}`, count]));
}

export function tokenCounts(usage: Usage | null | undefined): [name: string, count: number][] {
  return Object.entries({
    input_tokens: usage?.input_tokens,
    output_tokens: usage?.output_tokens,
    'cache_read.input_tokens': usage?.input_tokens_details?.cached_tokens,
    'cache_write.input_tokens': usage?.input_tokens_details?.cache_write_tokens,
    'reasoning.output_tokens': usage?.output_tokens_details?.reasoning_tokens,
  }).filter((entry): entry is [string, number] => typeof entry[1] === 'number');
}

/** A name with few values. A server's own codes have no bound, so its HTTP status stands in for them. */
export function errorType(error: unknown): string {
  if (error instanceof ResponsesError) return error.kind === 'http' && error.status ? String(error.status) : error.kind;
  return error instanceof Error ? error.name : '_OTHER';
}
