import { isUtf16 } from '../../core/encoding.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { ResponsesError } from '../../errors.ts';
import { failedError, readServerError } from '../../protocol/server-error.ts';
import { notResponsesError } from './foreign-reply.ts';

/** The object in a 200 reply. One that holds nothing but an error is thrown as that error. */
export function parseJsonBody(body: string): JsonObject {
  const text = body.trim();
  const value = tryParseJson(text);
  if (!isObject(value)) {
    if (!text || (text.startsWith('{') && !text.endsWith('}') && !isUtf16(text))) {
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
