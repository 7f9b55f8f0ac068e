import {
  CONTEXT_WINDOW_EXCEEDED_CODE,
  EMPTY_RESPONSE_CODE,
  type FinishReason,
  isContextWindowExceededError,
  isQuotaExceededError,
  LlmError,
  ProviderRequestId,
  QUOTA_EXCEEDED_CODE,
  type TokenUsage,
} from '@deepseek-ai/dsh-llm';
import type { ModelResponse, ResponsesError, Usage } from 'responses-client';
import { blocksOf } from './blocks.ts';

/** The harness counts cached tokens apart from `inputTokens`; the Responses API counts them within it. */
export function toUsage(usage: Usage): TokenUsage {
  const { cached_tokens: cacheReadTokens, cache_write_tokens: cacheWriteTokens } = usage.input_tokens_details ?? {};
  const reasoningTokens = usage.output_tokens_details?.reasoning_tokens;
  return {
    inputTokens: Math.max(0, (usage.input_tokens ?? 0) - (cacheReadTokens ?? 0) - (cacheWriteTokens ?? 0)),
    outputTokens: usage.output_tokens ?? 0,
    ...(cacheReadTokens ? { cacheReadTokens } : {}),
    ...(cacheWriteTokens ? { cacheWriteTokens } : {}),
    ...(reasoningTokens ? { reasoningTokens } : {}),
  };
}

/** Whether the model was stopped early. A call that is left unfinished shows it even where the server says `completed`. */
export function isCutOff({ status, output }: ModelResponse): boolean {
  return status !== 'completed' || output.some((item) => item.type === 'function_call' && item.status === 'incomplete');
}

/** Throws for a response that the harness should not take for an answer. */
export function finishReason(response: ModelResponse): FinishReason {
  const { incomplete_details, output } = response;
  if (isCutOff(response)) {
    const reason = incomplete_details?.reason ?? 'max_output_tokens';
    if (reason === 'max_output_tokens') return { kind: 'max-tokens' };
    throw new LlmError(`The server stopped the response early: ${JSON.stringify(reason)}.`, 'INCOMPLETE_RESPONSE');
  }
  const blocks = blocksOf(output);
  if (blocks.length === 0) throw new LlmError('The response is empty.', EMPTY_RESPONSE_CODE);
  return { kind: blocks.some((block) => block.type === 'tool-call') ? 'tool-calls' : 'stop' };
}

export function toLlmError(error: ResponsesError): LlmError {
  const { message, status, retryAfterMs, requestId } = error;
  return new LlmError(message, codeOf(error), {
    cause: error,
    ...(status && status < 600 && { status }),
    ...(retryAfterMs && { providerRetryAfterMs: retryAfterMs }),
    ...(requestId && { requestId: ProviderRequestId(requestId) }),
  });
}

/** The harness retries RATE_LIMIT, SERVER, TIMEOUT and TRANSPORT. */
function codeOf({ kind, status, code = '', message, retryable, contextOverflow }: ResponsesError): string {
  if (kind === 'aborted') return 'ABORTED';
  if (contextOverflow) return CONTEXT_WINDOW_EXCEEDED_CODE;
  if (kind === 'timeout') return 'TIMEOUT';
  if (kind === 'connection' || kind === 'truncated') return 'TRANSPORT';
  if (kind === 'protocol' || kind === 'limit') return 'MALFORMED_RESPONSE';
  if (status === 401 || status === 403) return 'AUTH';
  if (isContextWindowExceededError(`${code} ${message}`)) return CONTEXT_WINDOW_EXCEEDED_CODE;
  if (isQuotaExceededError(`${code} ${message}`)) return QUOTA_EXCEEDED_CODE;
  if (status === 429 || code === 'rate_limit_exceeded') return 'RATE_LIMIT';
  return retryable ? 'SERVER' : 'INVALID_REQUEST';
}
