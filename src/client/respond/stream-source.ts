import { eventsOf } from '../../emit/events-of.ts';
import type { ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { Connection, Progress, StreamSource } from '../../stream/source.ts';
import { Resumer } from '../background/resumer.ts';
import { HttpCall } from '../call/http-call.ts';
import type { Settings } from '../settings/settings.ts';
import { warnOfIgnoredParams } from './ignored-params.ts';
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
    onResponse: (response) => warnOfIgnoredParams(params, response, settings.hooks.onWarning),
  };
}
