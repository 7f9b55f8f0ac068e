import { isObject } from '../../core/json.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ApiRequest } from '../call/http-call.ts';
import { adviceOnFields, adviceOnInput, checkParams } from '../call/mistakes.ts';

/** `POST /responses` with these parameters. */
export function responseRequest(params: ResponseParams, { stream }: { stream: boolean }): ApiRequest {
  checkParams(params);
  return {
    method: 'POST',
    path: '/responses',
    body: { ...params, input: withTypedAnswers(params.input), ...(stream && { stream }) },
    stream,
    lastingEffect: params.background === true ? 'The background response may have been created' : undefined,
    adviseOnRefusal: () => adviceOnInput(params.input) ?? adviceOnFields(params),
  };
}

/** llama.cpp refuses an assistant message that does not name its type. */
function withTypedAnswers(input: ResponseParams['input']): ResponseParams['input'] {
  if (!Array.isArray(input)) return input;
  const isUntypedAnswer = (item: unknown): boolean => isObject(item) && item.role === 'assistant' && item.type == null;
  return input.map((item) => (isUntypedAnswer(item) ? { ...item, type: 'message' } : item));
}
