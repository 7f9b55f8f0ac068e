import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { ResponsesError } from '../../errors.ts';
import { withHttp } from '../../stream/accumulate/model-response.ts';
import { parseJsonBody } from '../../stream/decode/json-body.ts';
import type { Settings } from '../settings/settings.ts';
import { type ApiRequest, HttpCall } from './http-call.ts';

/** Makes a call whose reply is one JSON object. `read` checks the text, so that a cut reply is tried again. */
export function callForJson<T extends object>(
  settings: Settings,
  request: ApiRequest,
  read: (text: string) => T,
): Promise<T> {
  return runForJson(new HttpCall(settings, request), settings, read);
}

export function runForJson<T extends object>(
  call: HttpCall,
  settings: Settings,
  read: (text: string) => T,
): Promise<T> {
  return call.run(async ({ body, http }) =>
    withHttp(read(await body.text(settings.limits.maxBodySize, 'maxBodySize')), http),
  );
}

/** The object in a reply, if it has what `fits` looks for. `expected` says what that is. */
export function readJson<T>(text: string, expected: string, fits: (value: JsonObject) => boolean): T {
  const value = tryParseJson(text.trim());
  // `fits` has vouched for the fields that callers rely on; the rest are kept as sent.
  if (isObject(value) && fits(value)) return value as T;
  // Throws for a reply that is cut short, is not JSON or reports a failure.
  parseJsonBody(text);
  throw new ResponsesError(`The reply is not ${expected}. Check that the server has this endpoint.`, {
    kind: 'protocol',
  });
}
