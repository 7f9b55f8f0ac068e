import { ResponsesError } from '../../errors.ts';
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

export async function cancelResponse(settings: Settings, id: string): Promise<ModelResponse> {
  const call = new HttpCall(settings, { method: 'POST', path: `${responsePath(id)}/cancel` });
  try {
    return await call.run((reply) => responseIn(reply, settings));
  } catch (error) {
    if (!(error instanceof ResponsesError) || (error.status !== 400 && error.status !== 409)) throw error;
    // Azure and vLLM reject the cancelling of a job that has just ended, which no caller can rule out beforehand.
    const job = await retrieveResponse(settings, id).catch((failure: unknown) => {
      throw failure instanceof ResponsesError && failure.kind === 'aborted' ? failure : error;
    });
    if (job.background === false || job.status === 'queued' || job.status === 'in_progress') throw error;
    return job;
  }
}

export function countTokens(settings: Settings, params: CountTokensParams): Promise<TokenCount> {
  return callForJson(settings, inputRequest('/responses/input_tokens', params), (text) =>
    readJson<TokenCount>(text, 'a token count', (value) => typeof value.input_tokens === 'number'),
  );
}
