import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import { failedError, readServerError } from '../../protocol/server-error.ts';

/** The object in a 200 reply. One that holds nothing but an error is thrown as that error. */
export function parseJsonBody(body: string): JsonObject {
  const text = body.trim();
  const value = tryParseJson(text);
  if (!isObject(value)) {
    if (!text || (text.startsWith('{') && !text.endsWith('}'))) {
      throw new ResponsesError('The reply ended before its JSON did.', { kind: 'truncated', retryable: true });
    }
    throw notResponsesError(text);
  }
  const isError = value.error || value.type === 'error' || value.object === 'error';
  if (isError && !isResponse(value)) throw failedError(readServerError(value));
  return value;
}

export function isResponse(value: JsonObject): boolean {
  return (
    value.object === 'response' || Array.isArray(value.output) || ('id' in value && typeof value.status === 'string')
  );
}

export function notResponsesError(text: string, value?: JsonObject): ResponsesError {
  const message = Array.isArray(value?.choices)
    ? 'The server answered in the Chat Completions format. Reach it through createBridge() from responses-client/bridge.'
    : `The reply is not from the Responses API: check baseURL, which usually ends in /v1. It began: ${excerpt(text)}`;
  return new ResponsesError(message, { kind: 'protocol' });
}
