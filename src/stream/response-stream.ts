import { ResponsesError } from '../errors.ts';
import type { StreamEvent } from '../protocol/events.ts';
import type { HttpInfo } from '../protocol/http-info.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { ReadStreamOptions } from './event-reader.ts';
import { Readout, type Select } from './readout.ts';
import type { Stage } from './sequence.ts';
import { ResponseEnd, Sequence } from './sequence.ts';
import type { StreamSource } from './source.ts';
import { textSelector } from './text-selector.ts';

const READ_TWICE = 'A stream can be read only once. Call final() for the whole response, or make a new request.';

/**
 * Reads each stream to its end that was dropped unread. Its middleware would otherwise wait for good, so that a span
 * never ended and a budget never heard of the cost. React Native has no such registry.
 */
const unread =
  globalThis.FinalizationRegistry && new FinalizationRegistry<Readout<unknown>>((readout) => void readout.final());

/**
 * The events of one response. Loop over it (or over `text()`) once, call `final()`, or both.
 * Nothing is read faster than you take it, and leaving the loop closes the connection.
 */
export class ResponseStream<Result extends ModelResponse = ModelResponse> implements AsyncIterable<StreamEvent> {
  readonly #sequence = new Sequence<Result>();
  readonly #readout: Readout<Result>;

  /** @internal `work` plays as many responses as it takes, and returns the one that is the result. */
  constructor(work: (stage: Stage) => Promise<Result>, signal: AbortSignal | undefined) {
    const sequence = this.#sequence;
    this.#readout = new Readout(sequence, () => work(sequence), { signal, eager: false, readTwice: READ_TWICE });
    unread?.register(this, this.#readout, this);
  }

  /** @internal The stream of one source, with no middleware. */
  static of(source: StreamSource, { signal, ...options }: ReadStreamOptions): ResponseStream {
    return new ResponseStream(async (stage) => stage.conclude(await stage.play(source, options)), signal);
  }

  /** The response as the events delivered so far describe it. A snapshot never changes once taken. */
  get snapshot(): ModelResponse {
    return this.#sequence.snapshot;
  }

  /** The reply's request id, headers and rate limits, from when they arrive. */
  get http(): HttpInfo | undefined {
    return this.snapshot.http;
  }

  /** @internal Whether the request asked for a reasoning summary. Unknown for a stream that did not make its request. */
  get summaryRequested(): boolean | undefined {
    return this.#sequence.summaryRequested;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<StreamEvent> {
    return this.iterate((entry) => (entry instanceof ResponseEnd ? undefined : entry));
  }

  /**
   * The text as it comes, including any that the server sends only in a done or terminal event. If a delta was lost,
   * so that the text was shown wrong, the loop ends in a `text_mismatch` error and `final()` has the right one.
   */
  text(): AsyncIterableIterator<string> {
    const { select, checkEnd } = textSelector();
    return this.iterate(select, checkEnd);
  }

  /**
   * Reads to the end and gives the `completed` or `incomplete` response; any other ending rejects.
   * Called while a loop is running, it reads ahead and keeps the events for that loop.
   */
  final(): Promise<Result> {
    unread?.unregister(this);
    return this.#readout.final();
  }

  /** Closes the connection. The loop and `final()` fail with `aborted`, unless the response had already ended. */
  abort(reason?: unknown): void {
    this.#sequence.abort(reason);
  }

  /** @internal Resolves once the server has accepted the request, and rejects if it never does. */
  async opened(): Promise<this> {
    await this.#sequence.opened();
    if (this.#sequence.outcome instanceof ResponsesError) throw this.#sequence.outcome;
    return this;
  }

  /** @internal The stream's one loop. */
  protected iterate<T>(select: Select<never, T>, checkEnd?: () => void): AsyncIterableIterator<T> {
    unread?.unregister(this);
    return this.#readout.iterate(select, checkEnd);
  }
}
