import type { JsonObject } from '../../core/json.ts';
import type { CompactedResponse, CompactParams } from '../../protocol/resources.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { faultOf, readResponse, withHttp } from '../../stream/accumulate/model-response.ts';
import { HttpCall } from '../call/http-call.ts';
import { readJson } from '../call/json-call.ts';
import type { Settings } from '../settings/settings.ts';
import { inputRequest } from './response-request.ts';

/** A compacted history as the server sent it, and the same in the shape of a response. */
export async function compact(
  settings: Settings,
  params: CompactParams,
): Promise<{ compacted: CompactedResponse; response: ModelResponse }> {
  const request = { ...inputRequest('/responses/compact', params), pacedAs: params.model ?? '' };
  return new HttpCall(settings, request).run(async ({ body, http }) => {
    const text = await body.text(settings.limits.maxBodySize, 'maxBodySize');
    const compacted = readJson<CompactedResponse & JsonObject>(text, 'a compacted history', ({ output }) =>
      Array.isArray(output),
    );
    // The reply names no model, and a middleware needs one to price it.
    const response = readResponse({ model: params.model, ...compacted }, settings.limits, settings.hooks.onWarning);
    const fault = faultOf(response);
    if (fault) throw fault;
    return { compacted: withHttp(compacted, http), response: withHttp(response, http) };
  });
}
