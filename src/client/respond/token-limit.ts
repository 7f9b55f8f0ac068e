import { isObject, tryParseJson } from '../../core/json.ts';
import { argumentsOf } from '../../protocol/calls.ts';
import { outputText } from '../../protocol/output.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { withHttp } from '../../stream/accumulate/model-response.ts';

/** The response, as `incomplete` if it was cut at the token limit. llama.cpp, Ollama and others say `completed` there. */
export function withTrueStatus(params: ResponseParams, response: ModelResponse): ModelResponse {
  if (response.status !== 'completed' || !wasCutAtLimit(params, response)) return response;
  const incomplete_details = { reason: 'max_output_tokens' };
  return withHttp({ ...response, status: 'incomplete', incomplete_details }, response.http);
}

/** Only the request's own limit counts, since some servers repeat a default or what was left of the window. */
function wasCutAtLimit({ max_output_tokens: limit, text }: ResponseParams, { output, usage }: ModelResponse): boolean {
  if (!limit) return false;
  const spent = usage?.output_tokens;
  const last = output.findLast(({ type }) => type !== 'reasoning');
  if (!last) return (spent ?? 0) >= limit;
  // JSON that is closed shows by itself that nothing is missing. A custom tool's free text cannot.
  if (last.type === 'function_call') {
    const written = argumentsOf(last).trim();
    return tryParseJson(written) === undefined && (spent ?? (written ? limit : 0)) >= limit;
  }
  // A server that wrote more than the limit did not apply it, or as xAI does, applied it to all but the reasoning.
  const reasoning = usage?.output_tokens_details?.reasoning_tokens ?? 0;
  if (spent !== limit && spent !== limit + reasoning) return false;
  const asksForJson = (text?.format?.type ?? 'text') !== 'text';
  return !(asksForJson && isObject(tryParseJson(outputText([last]))));
}
