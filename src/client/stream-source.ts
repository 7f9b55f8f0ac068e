import { eventsOf } from '../emit/events-of.ts';
import type { ResponsesError } from '../errors.ts';
import type { ResponseParams } from '../protocol/request.ts';
import type { Connection, Progress, StreamSource } from '../stream/source.ts';
import { Call } from './call.ts';
import { checkParams, lastingEffectOf, requestBody, warnOfLostHistory } from './params.ts';
import { Resumer } from './resume.ts';
import type { Settings } from './settings.ts';

/** `POST /responses` as a stream. It is retried until the first event, and after that only a background one goes on. */
export function createSource(settings: Settings, params: ResponseParams): StreamSource {
  checkParams(params);
  const call = new Call(settings, {
    method: 'POST',
    path: '/responses',
    body: { ...requestBody(params), stream: true },
    stream: true,
    lastingEffect: lastingEffectOf(params),
  });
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
    onResponse: (response) => warnOfLostHistory(params, response, settings.hooks.onWarning),
  };
}
