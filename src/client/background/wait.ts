import { sleep } from '../../core/abort.ts';
import { copyData } from '../../core/json.ts';
import { numberOption } from '../../core/option-checks.ts';
import { amendError, ResponsesError } from '../../errors.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { faultOf } from '../../stream/accumulate/model-response.ts';
import type { HttpCall } from '../call/http-call.ts';
import { pollIntervalMs } from '../call/poll-interval.ts';
import { lookup, responseIn } from '../resources/responses.ts';
import type { LookupOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';

/** How to wait for a background response. `signal` ends the wait, not the job. */
export interface WaitOptions extends LookupOptions {
  /** The pause between polls starts at 250 ms and grows to this. Default 5,000. */
  maxIntervalMs?: number | undefined;
}

/** Polls a response until it ends, and judges it as `create` would. */
export async function waitForResponse(settings: Settings, id: string, options?: WaitOptions): Promise<ModelResponse> {
  const poller = new Poller(settings, id, options);
  const response = await poller.untilEnded();
  const fault = faultOf(response);
  if (fault) throw poller.redact(amendError(fault, { http: response.http }));
  return response;
}

/** Looks one response up again and again. Each look has retries of its own, since a job can run for hours. */
export class Poller {
  readonly #settings: Settings;
  readonly #maxIntervalMs: number;
  readonly #nextCall: () => HttpCall;
  #call: HttpCall | undefined;

  constructor(settings: Settings, id: string, options?: WaitOptions) {
    this.#settings = settings;
    this.#maxIntervalMs = numberOption('maxIntervalMs', options?.maxIntervalMs ?? 5000, 1);
    const include = copyData(options?.include);
    this.#nextCall = () => lookup(settings, id, include);
  }

  /** The response once it is neither queued nor in progress. */
  async untilEnded(signal = this.#settings.signal): Promise<ModelResponse> {
    let latest: ModelResponse | undefined;
    try {
      for (let polls = 0; ; polls++) {
        this.#call = this.#nextCall();
        latest = await this.#call.run((reply) => responseIn(reply, this.#settings), signal);
        if (latest.status !== 'queued' && latest.status !== 'in_progress') return latest;
        await sleep(Math.min(pollIntervalMs(polls), this.#maxIntervalMs), signal);
      }
    } catch (error) {
      throw error instanceof ResponsesError ? amendError(error, { partial: latest }) : error;
    }
  }

  redact(error: ResponsesError): ResponsesError {
    return this.#call?.redact(error) ?? error;
  }
}
