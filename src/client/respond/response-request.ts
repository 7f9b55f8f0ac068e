import { isObject, type JsonObject } from '../../core/json.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ApiRequest } from '../call/http-call.ts';
import { adviceOnFields, adviceOnInput, checkParams } from '../call/mistakes.ts';

/** The parameters of anything that has a model read an input: a response, a token count or a compaction. */
interface InputParams {
  input?: ResponseParams['input'] | null;
}

/** What is sent for these parameters, over HTTP or a WebSocket. Throws a `usage` error for any that cannot work. */
export function requestBody(params: InputParams): JsonObject {
  checkParams(params);
  return { ...params, input: withTypedAnswers(params.input) };
}

/** A `POST` of these parameters to `path`. */
export function inputRequest(path: string, params: InputParams): ApiRequest {
  return {
    method: 'POST',
    path,
    body: requestBody(params),
    adviseOnRejection: () => adviceOnInput(params.input) ?? adviceOnFields(params),
  };
}

/** `POST /responses` with these parameters. */
export function responseRequest(params: ResponseParams, { stream }: { stream: boolean }): ApiRequest {
  const request = inputRequest('/responses', params);
  return {
    ...request,
    ...(stream && { stream, body: { ...request.body, stream } }),
    lastingEffect: params.background === true ? 'The background response may have been created' : undefined,
  };
}

/** llama.cpp refuses an assistant message that does not name its type. */
function withTypedAnswers(input: InputParams['input']): InputParams['input'] {
  if (!Array.isArray(input)) return input;
  const isUntypedAnswer = (item: unknown): boolean => isObject(item) && item.role === 'assistant' && item.type == null;
  return input.map((item) => (isUntypedAnswer(item) ? { ...item, type: 'message' } : item));
}
