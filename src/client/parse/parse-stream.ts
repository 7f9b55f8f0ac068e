import type { AnswerPartials } from '../../answer/partials.ts';
import { amendError, ResponsesError } from '../../errors.ts';
import type { StreamEvent } from '../../protocol/events.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { DeepPartial } from '../../schema/types.ts';
import { ResponseStream } from '../../stream/response-stream.ts';
import type { StreamSource } from '../../stream/source.ts';
import { createSource } from '../respond/stream-source.ts';
import { type Settings, streamOptions } from '../settings/settings.ts';
import type { ParseAttempt } from './parse-attempt.ts';
import type { ParsedResponse } from './types.ts';

/**
 * A stream whose answer is a value of a schema. When there is no valid value, the loop throws as `final()` does.
 * In tool mode, the response to each correction follows in the same loop.
 */
export class ParseStream<Output = unknown, Input = Output> extends ResponseStream {
  readonly #settings: Settings;
  readonly #planned: Promise<ParseAttempt<Output, Input>>;
  /** Set before the request is sent, and so before any event. */
  #attempt: ParseAttempt<Output, Input> | undefined;
  #verdict: Promise<ParsedResponse<Output> | ParseStream<Output, Input>> | undefined;
  #final: Promise<ParsedResponse<Output>> | undefined;
  /** The stream that took over after an invalid answer. */
  #correction: ParseStream<Output, Input> | undefined;
  /** Joins a running loop to the correction, before `final()` can read past its events. */
  #joinLoop: ((correction: ParseStream<Output, Input>) => void) | undefined;
  #aborted: { reason: unknown } | undefined;
  #partialsError: unknown;

  /** @internal */
  constructor(settings: Settings, planned: Promise<ParseAttempt<Output, Input>>) {
    const source = planned.then((attempt) => {
      this.#attempt = attempt;
      return createSource(settings, attempt.request);
    });
    super(deferredSource(source), streamOptions(settings));
    this.#settings = settings;
    this.#planned = planned;
  }

  override get snapshot(): ModelResponse {
    return this.#correction?.snapshot ?? super.snapshot;
  }

  override get http(): HttpInfo | undefined {
    return this.#correction ? this.#correction.http : super.http;
  }

  /**
   * The answer as it grows, not yet validated or transformed. Strings grow; numbers, literals, keys and enum values
   * appear once whole. A value never changes after it is yielded. After a correction the values start afresh.
   */
  partials(): AsyncIterableIterator<DeepPartial<Input>> {
    let partials: AnswerPartials<Input> | undefined;
    return this.iterate(
      (event) => {
        partials ??= this.#attempt?.partials();
        try {
          return partials?.next(event);
        } catch (error) {
          this.#partialsError = error instanceof ResponsesError ? amendError(error, { partial: this.snapshot }) : error;
          throw this.#partialsError;
        }
      },
      (response) => {
        const finished = partials;
        partials = undefined;
        return finished?.finish(response);
      },
    );
  }

  /** Reads to the end and gives the response with `output_parsed`. It rejects just as `parse()` does. */
  override final(): Promise<ParsedResponse<Output>> {
    if (!this.#final) {
      this.#final = this.#judge()
        .then((verdict) => (verdict instanceof ParseStream ? verdict.final() : verdict))
        .catch((error) => Promise.reject(this.#partialsError ?? error));
      // The loop throws the same error, and a caller who handles it there may never await this.
      this.#final.catch(() => {});
    }
    return this.#final;
  }

  override abort(reason?: unknown): void {
    this.#aborted ??= { reason };
    super.abort(reason);
    this.#correction?.abort(reason);
  }

  /** @internal */
  protected override iterate<T>(
    select: (event: StreamEvent) => T | undefined,
    finish?: (response: ModelResponse) => T | undefined,
  ): AsyncIterableIterator<T> {
    const own = super.iterate(select, finish);
    let rest: AsyncIterableIterator<T> | undefined;
    let over = false;
    this.#joinLoop = (correction) => {
      rest = correction.iterate(select, finish);
    };
    const fail = (error: unknown): never => {
      over = true;
      throw error;
    };
    const goOn = (result: IteratorResult<T>): IteratorResult<T> | Promise<IteratorResult<T>> =>
      result.done && !over ? this.#judge().then(() => rest?.next() ?? result, fail) : result;

    return {
      next: () => own.next().then(goOn, fail),
      return: async () => {
        over = true;
        await own.return?.();
        return { done: true, value: undefined };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  #judge(): Promise<ParsedResponse<Output> | ParseStream<Output, Input>> {
    this.#verdict ??= super.final().then(async (response) => {
      const verdict = await (await this.#planned).judge(response);
      if (verdict.parsed) return verdict.parsed;
      const correction = new ParseStream(this.#settings, Promise.resolve(verdict.correction));
      this.#correction = correction;
      this.#joinLoop?.(correction);
      if (this.#aborted) correction.abort(this.#aborted.reason);
      return correction;
    });
    return this.#verdict;
  }
}

/** A source that opens once `planned` is known. If planning fails, so does the stream. */
function deferredSource(planned: Promise<StreamSource>): StreamSource {
  // A stream that is aborted from the start never opens its source.
  planned.catch(() => {});
  const deferred: StreamSource = {
    open: async (signal) => Object.assign(deferred, await planned).open(signal),
  };
  return deferred;
}
