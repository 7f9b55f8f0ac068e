import type { JsonObject } from '../core/json.ts';
import { echoedSettings } from '../emit/echo.ts';
import type { WireResponse } from '../protocol/response.ts';
import type { Dialect } from './dialects.ts';
import { ID_PREFIXES, needsResult } from './items.ts';
import type { Memory } from './memory.ts';
import { countTokens, type Reading } from './reading.ts';
import type { DetailedReply } from './reply.ts';
import { conversationOf, type RecordedRequest } from './request.ts';

const HAS_STATUS = /^(message|tool_search_output)$|_call(_output)?$/;

/** Makes a whole response of the items and the other fields that a script gave. */
export function composeResponse(
  scripted: JsonObject[],
  fields: Omit<DetailedReply, 'output' | 'fault'>,
  { body }: RecordedRequest,
  { history, tokens }: Reading,
  dialect: Dialect,
  memory: Memory,
): WireResponse {
  const status = fields.status ?? 'completed';
  const newId = memory.idSource([...history, ...scripted]);
  const items = scripted.map((given, index) => {
    const type = String(given.type);
    const id = String(given.id ?? newId(ID_PREFIXES[type] ?? 'item'));
    const cutShort = status !== 'completed' && index === scripted.length - 1;
    // A patch has no status `incomplete`.
    const unfinished = type === 'apply_patch_call' ? 'in_progress' : 'incomplete';
    const item = {
      id,
      ...(HAS_STATUS.test(type) && { status: cutShort ? unfinished : 'completed' }),
      ...(needsResult(given) && { call_id: given.call_id ?? newId('call') }),
      ...given,
    };
    const isPlainReasoning = type === 'reasoning' && !('content' in given || 'encrypted_content' in given);
    return isPlainReasoning ? dialect.reasoning(item, memory.ciphertextFor(id), body) : item;
  });

  // A real server that stops at the limit has used exactly that many tokens.
  const limit = fields.incomplete_details?.reason === 'max_output_tokens' ? body.max_output_tokens : undefined;
  const now = Math.floor(Date.now() / 1000);
  const keepsState = dialect.state === 'kept';
  const conversation = keepsState && conversationOf(body);
  const response = {
    id: fields.id ?? newId('resp'),
    object: 'response',
    created_at: now,
    completed_at: status === 'completed' ? now : null,
    status,
    error: null,
    incomplete_details: null,
    ...echoedSettings({ ...body, model: body.model ?? 'scripted' }),
    background: keepsState && body.background === true,
    store: keepsState && body.store !== false,
    previous_response_id: (keepsState && body.previous_response_id) || null,
    ...(conversation && { conversation: { id: conversation } }),
    output: items,
    usage: usageOf(tokens, items, limit),
    ...fields,
  };
  // A script may send any item at all, on purpose.
  return response as unknown as WireResponse;
}

function usageOf(input_tokens: number, output: JsonObject[], limit: number | null | undefined): JsonObject {
  const output_tokens = limit ?? countTokens(output);
  const reasoning = countTokens(output.filter((item) => item.type === 'reasoning'));
  return {
    input_tokens,
    input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
    output_tokens,
    output_tokens_details: { reasoning_tokens: Math.min(reasoning, output_tokens) },
    total_tokens: input_tokens + output_tokens,
  };
}
