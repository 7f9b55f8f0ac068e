import { isObject, type JsonObject } from '../../core/json.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ApiRequest } from '../call/http-call.ts';
import { adviceOnInput, checkParams } from '../call/mistakes.ts';
import { lastingEffectOf } from './lasting-effect.ts';

/** The parameters of anything that has a model read an input: a response, a token count or a compaction. */
interface InputParams {
  input?: ResponseParams['input'] | null;
}

/** What is sent for these parameters, over HTTP or a WebSocket. Throws a `usage` error for any that cannot work. */
export function requestBody(params: InputParams): JsonObject {
  checkParams(params);
  return { ...params, input: withTypedMessages(params.input) };
}

/** A `POST` of these parameters to `path`. */
export function inputRequest(path: string, params: InputParams): ApiRequest {
  return {
    method: 'POST',
    path,
    body: requestBody(params),
    isModelInput: true,
    adviseOnRejection: () => adviceOnInput(params.input),
  };
}

/** `POST /responses` with these parameters. */
export function responseRequest(params: ResponseParams, options: { stream: boolean }): ApiRequest {
  const request = {
    ...inputRequest('/responses', params),
    pacedAs: params.model ?? '',
    lastingEffect: lastingEffectOf(params),
  };
  if (!options.stream) return request;
  // A stream that gets a queued response for its reply polls until the job has ended.
  if (hasLongWindow(params))
    return { ...request, body: { ...request.body, stream: undefined, stream_options: undefined } };
  return { ...request, stream: true, body: { ...request.body, stream: true } };
}

/** Servers refuse to stream a job that may wait for hours. */
function hasLongWindow({ background, background_options: options }: ResponseParams): boolean {
  return background === true && (options?.completion_window ?? 'soonest') !== 'soonest';
}

/** Azure Foundry refuses any message that does not name its type, and llama.cpp one from the assistant. */
function withTypedMessages(input: InputParams['input']): InputParams['input'] {
  if (!Array.isArray(input)) return input;
  const isUntyped = (item: unknown): boolean => isObject(item) && item.role != null && item.type == null;
  return input.map((item) => (isUntyped(item) ? { ...item, type: 'message' } : item));
}
