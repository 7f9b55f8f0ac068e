import { ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { Stage } from '../../stream/sequence.ts';
import type { StreamSource } from '../../stream/source.ts';
import { accumulatorOptions, type Settings } from '../settings/settings.ts';
import { createResponse } from './create.ts';
import type { Check, Delivery } from './delivery.ts';
import { finishedSource } from './stream-source.ts';

interface StagedRequest {
  settings: Settings;
  source(params: ResponseParams): StreamSource;
  /** A middleware's signal. Without one, the stage alone stops the request. */
  signal: AbortSignal | undefined;
  onOutput: (() => void) | undefined;
  summaryRequested: boolean;
  /** Gets the id of a background response that runs on after its stream was aborted. */
  onAbandoned: ((id: string) => void) | undefined;
}

/** Delivers the responses to one request as events on a stage. */
export class StagedDelivery implements Delivery {
  hasShownOutput = false;
  readonly #stage: Stage;
  readonly #request: StagedRequest;

  constructor(stage: Stage, request: StagedRequest) {
    this.#stage = stage;
    this.#request = request;
  }

  send(params: ResponseParams, check: Check): Promise<ModelResponse> {
    const playing = this.#play({ ...this.#request.source(params), check });
    const { onAbandoned } = this.#request;
    if (!onAbandoned || params.background !== true) return playing;
    return playing.catch((error: unknown) => {
      if (error instanceof ResponsesError && error.kind === 'aborted' && error.partial?.id)
        onAbandoned(error.partial.id);
      throw error;
    });
  }

  sendUnseen(params: ResponseParams, check: Check): Promise<ModelResponse> {
    const { settings, signal = this.#stage.signal } = this.#request;
    return createResponse({ ...settings, signal }, params, check);
  }

  show(response: ModelResponse): Promise<ModelResponse> {
    return this.#play(finishedSource(response));
  }

  amendEnding(response: ModelResponse | undefined): void {
    this.#stage.amendEnding(response);
  }

  #play(source: StreamSource): Promise<ModelResponse> {
    const { settings, signal, onOutput, summaryRequested } = this.#request;
    const noteOutput = (): void => {
      this.hasShownOutput = true;
      onOutput?.();
    };
    return this.#stage.play(
      { ...source, summaryRequested },
      { ...accumulatorOptions(settings), signal, onOutput: noteOutput },
    );
  }
}
