import type { CountTokensParams, TokenCount } from '../../protocol/resources.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { readResponse, withHttp } from '../../stream/accumulate/model-response.ts';
import { parseJsonBody } from '../../stream/decode/json-body.ts';
import type { Reply } from '../../transport/attempt.ts';
import { HttpCall } from '../call/http-call.ts';
import { callForJson, readJson } from '../call/json-call.ts';
import { pathSegment } from '../call/path-segment.ts';
import { inputRequest } from '../respond/response-request.ts';
import type { LookupOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';

export function responsePath(id: string): string {
  return `/responses/${pathSegment(id, 'response')}`;
}

/** The call that looks a response up. */
export function lookup(settings: Settings, id: string, include: LookupOptions['include']): HttpCall {
  return new HttpCall(settings, { method: 'GET', path: responsePath(id), query: { include } });
}

/** The response in a reply, whatever its status. */
export async function responseIn({ body, http }: Reply, { limits, hooks }: Settings): Promise<ModelResponse> {
  const text = await body.text(limits.maxBodySize, 'maxBodySize');
  return withHttp(readResponse(parseJsonBody(text), limits, hooks.onWarning), http);
}

export function retrieveResponse(settings: Settings, id: string, options?: LookupOptions): Promise<ModelResponse> {
  return lookup(settings, id, options?.include).run((reply) => responseIn(reply, settings));
}

export function cancelResponse(settings: Settings, id: string): Promise<ModelResponse> {
  const call = new HttpCall(settings, { method: 'POST', path: `${responsePath(id)}/cancel` });
  return call.run((reply) => responseIn(reply, settings));
}

export function countTokens(settings: Settings, params: CountTokensParams): Promise<TokenCount> {
  return callForJson(settings, inputRequest('/responses/input_tokens', params), (text) =>
    readJson<TokenCount>(text, 'a token count', (value) => typeof value.input_tokens === 'number'),
  );
}
