import { onAbort, type Timer } from '../core/abort.ts';
import type { JsonObject } from '../core/json.ts';
import { type Limits, resolveLimits } from '../core/limits.ts';
import { abortedError, amendError, messageOf, ResponsesError } from '../errors.ts';
import { FAILURE_GRACE_MS } from '../protocol/endings.ts';
import type { StreamEvent } from '../protocol/events.ts';
import type { HttpInfo } from '../protocol/http-info.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { type AccumulatorOptions, ResponseAccumulator } from './accumulate/accumulator.ts';
import { readResponse, withHttp } from './accumulate/model-response.ts';
import type { RawEvent } from './decode/decoder.ts';
import { EventFeed } from './decode/event-feed.ts';
import type { Connection, StreamSource } from './source.ts';

/** Options for reading a stream without a client. */
export interface ReadStreamOptions extends AccumulatorOptions {
  /** Stops the stream with an `aborted` error. */
  signal?: AbortSignal;
}

/** One response's events across however many connections it takes, through to its outcome. */
export class EventReader {
  /** How it ended. Set as the last event is taken. */
  outcome: ModelResponse | ResponsesError | undefined;
  http: HttpInfo | undefined;
  /** Resolves when the first connection is up or has failed for good. */
  readonly opened: Promise<void>;
  readonly #source: StreamSource;
  readonly #options: ReadStreamOptions & { limits: Limits };
  readonly #wake: () => void;
  readonly #stop = new AbortController();
  readonly #stopListening: () => void;
  #accumulator: ResponseAccumulator;
  /** Absent while connecting. */
  #feed: EventFeed | undefined;
  #delivered = false;
  #graceTimer: Timer | undefined;

  /** `wake` is called when `take` has something new, after it has returned `undefined`. */
  constructor(source: StreamSource, options: ReadStreamOptions, wake: () => void) {
    const { signal } = options;
    this.#source = source;
    this.#options = { ...options, limits: resolveLimits(options.limits) };
    this.#wake = wake;
    this.#accumulator = new ResponseAccumulator(this.#options);
    this.#stopListening = onAbort(signal, () => this.abort(signal?.reason));
    if (signal?.aborted) this.#fail(abortedError(signal.reason));
    this.opened = this.#connect(() => source.open(this.#stop.signal));
  }

  get snapshot(): ModelResponse {
    return withHttp(this.#accumulator.snapshot, this.http);
  }

  /** The next event, already accumulated. `undefined` means "not yet", or "no more" once there is an `outcome`. */
  take(): StreamEvent | undefined {
    while (this.#feed) {
      try {
        const raw = this.#feed.next();
        if (raw === undefined) return undefined;
        const accumulator = this.#accumulator;
        if (raw === null || (accumulator.ended && raw.type !== accumulator.awaitedEventType))
          throw accumulator.truncation();
        const event = accumulator.add(raw);
        if (accumulator.ended && !this.#end()) continue;
        this.#delivered = true;
        return event;
      } catch (error) {
        this.#interrupt(error);
      }
    }
    return undefined;
  }

  abort(reason?: unknown): void {
    if (this.outcome) return;
    this.#fail(this.#accumulator.failure() ?? abortedError(reason));
    this.#wake();
  }

  /** Acts on an event that ends the response. Returns whether the user should see it. */
  #end(): boolean {
    const failure = this.#accumulator.failure();
    if (!failure) {
      this.#settle(this.snapshot);
      this.#source.onResponse?.(this.snapshot);
      return true;
    }
    // A failure that comes first is kept from the user while the request might still be tried again.
    const visible = this.#delivered;
    if (!this.#accumulator.awaitedEventType) this.#interrupt(failure);
    else {
      this.#graceTimer = setTimeout(() => {
        this.#interrupt(failure);
        this.#wake();
      }, FAILURE_GRACE_MS);
    }
    return visible;
  }

  /** The connection is of no more use: find another, or fail. */
  #interrupt(thrown: unknown): void {
    const reported = this.#accumulator.failure();
    const error = this.#locate(reported ?? thrown);
    const source = this.#source;
    if (this.outcome || !source.recover || (reported && this.#delivered)) {
      this.#fail(error);
      return;
    }
    const cursor = this.#feed?.trusted ? this.#accumulator.cursor : undefined;
    const progress = { delivered: this.#delivered, cursor, snapshot: this.snapshot };
    this.#disconnect();
    this.#connect(
      async () => {
        const connection = await source.recover?.(error, progress, this.#stop.signal);
        if (!connection) throw error;
        if (!progress.delivered) this.#accumulator = new ResponseAccumulator(this.#options);
        return connection;
      },
      progress.delivered ? cursor : undefined,
    );
  }

  async #connect(open: () => Promise<Connection>, cursor?: number): Promise<void> {
    if (this.outcome) return;
    try {
      const { body, http } = await open();
      if (this.outcome) return body.drop();
      this.http = http;
      const { limits } = this.#options;
      this.#feed = new EventFeed(body, { limits, cursor, expand: (reply) => this.#expand(reply), wake: this.#wake });
    } catch (error) {
      // `open` can throw before the constructor has returned, which is too early to wake anyone.
      await undefined;
      this.#fail(error);
    }
    this.#wake();
  }

  #expand(reply: JsonObject): RawEvent[] {
    const { output_text: _, ...response } = readResponse(reply, this.#options.limits);
    const { status } = response;
    const hasRun = ['completed', 'incomplete', 'failed'].includes(status);
    const events = hasRun && !this.#delivered ? this.#source.eventsOf?.(response) : undefined;
    const known = hasRun || ['queued', 'in_progress', 'cancelled'].includes(status);
    return events ?? [{ type: `response.${known ? status : 'failed'}`, response }];
  }

  /** Adds what only the stream knows to an error from any layer. */
  #locate(thrown: unknown): ResponsesError {
    const error =
      thrown instanceof ResponsesError
        ? thrown
        : new ResponsesError(`The reply could not be read: ${messageOf(thrown)}`, { kind: 'protocol', cause: thrown });
    return amendError(error, {
      partial: this.http || this.#feed ? this.snapshot : error.partial,
      http: error.http ?? this.http,
    });
  }

  #fail(thrown: unknown): void {
    if (this.outcome) return;
    const error = this.#locate(thrown);
    const connecting = !this.#feed;
    this.#settle(this.#source.explain?.(error) ?? error);
    if (connecting) this.#stop.abort(error.cause);
  }

  #settle(outcome: ModelResponse | ResponsesError): void {
    this.outcome = outcome;
    this.#stopListening();
    this.#disconnect();
  }

  #disconnect(): void {
    clearTimeout(this.#graceTimer);
    this.#feed?.close(this.#accumulator.ended);
    this.#feed = undefined;
  }
}
