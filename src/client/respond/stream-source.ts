import { toJsonText } from '../../core/json.ts';
import { eventsOf } from '../../emit/events-of.ts';
import type { ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { Connection, Progress, StreamSource } from '../../stream/source.ts';
import { bodyOf } from '../../transport/body/from-chunks.ts';
import { Resumer } from '../background/resumer.ts';
import { HttpCall } from '../call/http-call.ts';
import type { Settings } from '../settings/settings.ts';
import { responseRequest } from './response-request.ts';

/** `POST /responses` as a stream. It is retried until the first event, and after that only a background one goes on. */
export function createSource(settings: Settings, params: ResponseParams): StreamSource {
  const call = new HttpCall(settings, responseRequest(params, { stream: true }));
  let resumer: Resumer | undefined;
  const open = (signal: AbortSignal): Promise<Connection> => call.run((reply) => reply, signal);
  return {
    open,
    async recover(error: ResponsesError, progress: Progress, signal: AbortSignal) {
      if (!progress.delivered) {
        await call.backOff(error, signal);
        return open(signal);
      }
      if (params.background !== true || !progress.snapshot.id) throw error;
      resumer ??= new Resumer(settings, progress.snapshot.id, params.include);
      return resumer.recover(error, progress, signal);
    },
    eventsOf,
    explain: (error) => call.redact(resumer?.redact(error) ?? error),
  };
}

/** The events of a response that is already whole, such as one from a cache. */
export function finishedSource(response: ModelResponse): StreamSource {
  return { open: async () => ({ body: bodyOf(toJsonText(response)), http: response.http }), eventsOf };
}
