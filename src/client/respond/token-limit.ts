import { asObject, asObjects, isObject, tryParseJson } from '../../core/json.ts';
import { argumentsOf } from '../../protocol/calls.ts';
import { outputText } from '../../protocol/output.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse, Usage } from '../../protocol/response.ts';
import { withHttp } from '../../stream/accumulate/model-response.ts';

/** The response, as `incomplete` if it was cut at the token limit. llama.cpp, Ollama and others say `completed` there. */
export function withTrueStatus(params: ResponseParams, response: ModelResponse): ModelResponse {
  if (response.status !== 'completed' || !wasCutAtLimit(params, response)) return response;
  const incomplete_details = { reason: 'max_output_tokens' };
  return withHttp({ ...response, status: 'incomplete', incomplete_details }, response.http);
}

/** A server that wrote more than the limit did not apply it, or as xAI does, applied it to all but the reasoning. */
export function usedEveryToken(limit: number, usage: Usage | null | undefined): boolean {
  const reasoning = usage?.output_tokens_details?.reasoning_tokens ?? 0;
  return usage?.output_tokens === limit || usage?.output_tokens === limit + reasoning;
}

/** Only the request's own limit counts, since some servers repeat a default or what was left of the window. */
function wasCutAtLimit(
  { max_output_tokens: limit, text, tools }: ResponseParams,
  { output, usage }: ModelResponse,
): boolean {
  if (!limit) return false;
  const spent = usage?.output_tokens;
  const last = output.findLast(({ type }) => type !== 'reasoning');
  if (!last) return (spent ?? 0) >= limit;
  // JSON that is closed shows by itself that nothing is missing. A custom tool's free text cannot.
  if (last.type === 'function_call') {
    const written = argumentsOf(last).trim();
    // vLLM writes this for a call that was cut just after its name.
    if (written === '{}') return usedEveryToken(limit, usage) && takesArguments(tools, last.name);
    return tryParseJson(written) === undefined && (spent ?? (written ? limit : 0)) >= limit;
  }
  if (!usedEveryToken(limit, usage)) return false;
  const asksForJson = (text?.format?.type ?? 'text') !== 'text';
  return !(asksForJson && isObject(tryParseJson(outputText([last]))));
}

function takesArguments(tools: unknown, name: string): boolean {
  return asObjects(tools).some((tool) =>
    tool.type === 'namespace'
      ? takesArguments(tool.tools, name)
      : tool.name === name && Object.keys(asObject(asObject(tool.parameters).properties)).length > 0,
  );
}
