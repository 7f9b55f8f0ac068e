import { toJsonText } from '../../core/json.ts';
import { eventsOf } from '../../emit/events-of.ts';
import type { ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { Connection, Progress, StreamSource } from '../../stream/source.ts';
import { bodyOf } from '../../transport/body/from-chunks.ts';
import { Resumer } from '../background/resumer.ts';
import { HttpCall } from '../call/http-call.ts';
import type { Serializer } from '../call/request-json.ts';
import type { Settings } from '../settings/settings.ts';
import { responseRequest } from './response-request.ts';

/** `POST /responses` as a stream. A break after its first event is final, unless it is a background job's. */
export function createSource(settings: Settings, params: ResponseParams, serialize?: Serializer): StreamSource {
  const call = new HttpCall(settings, { ...responseRequest(params, { stream: true }), serialize });
  let resumer: Resumer | undefined;
  return {
    open: (signal): Promise<Connection> => call.run((reply) => reply, signal),
    retry: async (error, signal) => call.backOff(error, signal),
    async recover(error: ResponsesError, progress: Progress, signal: AbortSignal) {
      if (params.background !== true || !progress.snapshot.id) throw error;
      resumer ??= new Resumer(settings, progress.snapshot.id, params.include);
      return resumer.recover(error, progress, signal);
    },
    eventsOf,
    explain: (error) => call.failed(resumer?.redact(error) ?? error),
  };
}

/** The events of a response that is already whole, such as one from a cache. */
export function finishedSource(response: ModelResponse): StreamSource {
  return { open: async () => ({ body: bodyOf(toJsonText(response)), http: response.http }), eventsOf };
}
