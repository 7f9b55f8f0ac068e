import { amendError, ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { faultOf, readResponse, withHttp } from '../../stream/accumulate/model-response.ts';
import { parseJsonBody } from '../../stream/decode/json-body.ts';
import { isJsonReply } from '../../stream/decode/reply-format.ts';
import { ResponseStream } from '../../stream/response-stream.ts';
import type { Reply } from '../../transport/attempt.ts';
import { HttpCall } from '../call/http-call.ts';
import { accumulatorOptions, type Settings } from '../settings/settings.ts';
import type { Check } from './delivery.ts';
import { responseRequest } from './response-request.ts';

const BACKGROUND_STATUSES = ['queued', 'in_progress', 'cancelled'];

/** `POST /responses`, answered as one object. */
export async function createResponse(settings: Settings, params: ResponseParams, check: Check): Promise<ModelResponse> {
  const call = new HttpCall(settings, responseRequest(params, { stream: false }));
  // Once the model may have written anything, a fault is returned and not thrown: another attempt would bill it twice.
  const outcome = await call.run(async (reply) => {
    const read = await readReply(reply, settings);
    const fault = read instanceof ResponsesError ? read : faultOf(read);
    if (fault && failedBeforeOutput(fault)) throw fault;
    return read;
  });
  if (outcome instanceof ResponsesError) throw call.failed(outcome);

  const fault = faultOfAnswer(outcome, params);
  if (fault) throw call.failed(amendError(fault, { http: outcome.http }));
  check(outcome);
  return outcome;
}

/** Why a response does not answer `params`. A background response answers as soon as the server has taken it on. */
export function faultOfAnswer(response: ModelResponse, params: ResponseParams): ResponsesError | undefined {
  const isJob = (params.background === true || response.background) && BACKGROUND_STATUSES.includes(response.status);
  return isJob ? undefined : faultOf(response);
}

/** Whether the server reported a failure that may pass, before the model had written anything. */
function failedBeforeOutput({ kind, retryable, partial }: ResponsesError): boolean {
  return kind === 'failed' && retryable && !partial?.output.length;
}

async function readReply(reply: Reply, settings: Settings): Promise<ModelResponse | ResponsesError> {
  const { http, body } = reply;
  const { limits, hooks } = settings;
  if (!isJsonReply(await body.peek(limits.maxBodySize))) return fold(reply, settings);
  const text = await body.text(limits.maxBodySize, 'maxBodySize');
  return withHttp(readResponse(parseJsonBody(text), limits, hooks.onWarning), http);
}

function fold(reply: Reply, settings: Settings): Promise<ModelResponse | ResponsesError> {
  const stream = ResponseStream.of(
    { open: async () => reply },
    { ...accumulatorOptions(settings), signal: settings.signal },
  );
  return stream.final().catch((error: ResponsesError) => {
    if (error.partial?.id || error.partial?.output.length) return error;
    throw error;
  });
}
