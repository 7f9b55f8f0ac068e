import { onAbort, type Timer } from '../core/abort.ts';
import { inThisContext } from '../core/async-context.ts';
import type { JsonObject } from '../core/json.ts';
import { type Limits, resolveLimits } from '../core/limits.ts';
import { abortedError, amendError, messageOf, ResponsesError } from '../errors.ts';
import { FAILURE_GRACE_MS, isFailureEvent } from '../protocol/endings.ts';
import type { StreamEvent } from '../protocol/events.ts';
import type { HttpInfo } from '../protocol/http-info.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { type AccumulatorOptions, ResponseAccumulator } from './accumulate/accumulator.ts';
import { readResponse, withHttp } from './accumulate/model-response.ts';
import type { RawEvent } from './decode/decoder.ts';
import { EventFeed } from './decode/event-feed.ts';
import type { Connection, Progress, StreamSource } from './source.ts';

/** Options for reading a stream without a client. */
export interface ReadStreamOptions extends AccumulatorOptions {
  /** Stops the stream with an `aborted` error. */
  signal?: AbortSignal | undefined;
}

export interface ReaderOptions extends ReadStreamOptions {
  /** Called when the first output item begins. */
  onOutput?: () => void;
  /** Called when the request is made again. The events that reported its failure are then of no account. */
  onRetry?: () => void;
}

/** A connection that failed before its response had ended. */
interface Break {
  error: ResponsesError;
  /** Where the same response can go on from. Absent if the request has to be made again. */
  progress?: Progress;
}

/** One response's events across however many connections it takes, through to its outcome. */
export class EventReader {
  /** How it ended. Set as the last event is taken. */
  outcome: ModelResponse | ResponsesError | undefined;
  http: HttpInfo | undefined;
  /** Whether the server has accepted the request. */
  connected = false;
  readonly #source: StreamSource;
  readonly #options: AccumulatorOptions & { limits: Limits };
  readonly #wake: () => void;
  readonly #stop = new AbortController();
  readonly #stopListening: () => void;
  readonly #onRetry: (() => void) | undefined;
  #onOutput: (() => void) | undefined;
  #accumulator: ResponseAccumulator;
  /** Absent while connecting. */
  #feed: EventFeed | undefined;
  #onBreak: ((broken: Break) => void) | undefined;
  /** Whether the user has seen any event of the latest attempt. */
  #delivered = false;
  /** Whether the source's check has failed the response. */
  #turnedDown = false;
  #graceTimer: Timer | undefined;

  /** `wake` is called when there is something new to take or an outcome, and never before the constructor returns. */
  constructor(source: StreamSource, { signal, limits, onWarning, onOutput, onRetry }: ReaderOptions, wake: () => void) {
    this.#source = source;
    this.#options = { limits: resolveLimits(limits), onWarning: onWarning && inThisContext(onWarning) };
    this.#onOutput = onOutput;
    this.#onRetry = onRetry;
    this.#wake = wake;
    this.#accumulator = new ResponseAccumulator(this.#options);
    this.#stopListening = onAbort(signal, () => this.abort(signal?.reason));
    const following = signal?.aborted ? Promise.reject(abortedError(signal.reason)) : this.#follow();
    following.catch((error) => {
      this.#fail(error);
      wake();
    });
  }

  get snapshot(): ModelResponse {
    return withHttp(this.#accumulator.snapshot, this.http);
  }

  /** Whether the last event that was taken ends the response, or reports its failure. */
  get ending(): boolean {
    return this.#accumulator.ended;
  }

  /** The next event, already accumulated. `undefined` means "not yet", or "no more" once there is an `outcome`. */
  take(): StreamEvent | undefined {
    while (this.#feed) {
      try {
        const raw = this.#feed.next();
        if (raw === undefined) return undefined;
        const accumulator = this.#accumulator;
        if (raw === null) throw accumulator.truncation();
        if (accumulator.ended && !isFailureEvent(raw.type)) {
          // A keepalive can come between the two halves of a failure. Any more of the response shows that none will follow.
          if (raw.type.startsWith('response.')) throw accumulator.truncation();
          continue;
        }
        const event = accumulator.add(raw);
        if (this.#onOutput && accumulator.hasOutput) {
          this.#onOutput();
          this.#onOutput = undefined;
        }
        if (event.type === 'response.created' && !this.#passesCheck()) break;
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
    // Between attempts the last failure is not the outcome, since the user has not been told of it.
    this.#fail((this.#feed && this.#accumulator.failure()) ?? abortedError(reason));
    this.#wake();
  }

  /**
   * Opens each connection in turn. Only this function calls the source, and with it the user's key function and hooks.
   * That keeps them in the async context of their call, whichever socket or loop noticed the break.
   */
  async #follow(): Promise<void> {
    const { signal } = this.#stop;
    let broken = await this.#read(await this.#source.open(signal));
    for (;;) {
      const { error, progress } = broken;
      if (this.outcome) return;
      if (!progress) {
        await this.#source.retry?.(error, signal);
        signal.throwIfAborted();
        this.#accumulator = new ResponseAccumulator(this.#options);
        this.#delivered = false;
        this.#onRetry?.();
        broken = await this.#read(await this.#source.open(signal));
        continue;
      }
      const connection = await this.#source.recover?.(error, progress, signal);
      if (!connection) throw error;
      if (!progress.delivered) this.#accumulator = new ResponseAccumulator(this.#options);
      broken = await this.#read(connection, progress.delivered ? progress.cursor : undefined);
    }
  }

  /** Takes events from this connection from now on. It resolves only if the connection breaks. */
  #read({ body, http }: Connection, cursor?: number): Promise<Break> {
    return new Promise((resolve) => {
      if (this.outcome) return body.drop();
      this.http = http;
      this.connected = true;
      this.#onBreak = resolve;
      const { limits } = this.#options;
      this.#feed = new EventFeed(body, { limits, cursor, expand: (reply) => this.#expand(reply), wake: this.#wake });
      this.#wake();
    });
  }

  /** Acts on an event that ends the response. Returns whether the user should see it. */
  #end(): boolean {
    const failure = this.#accumulator.failure();
    if (!failure) {
      if (!this.#passesCheck()) return false;
      this.#settle(this.snapshot);
      return true;
    }
    // A failure that comes first is kept from the user while the request might still be tried again.
    const visible = this.#delivered;
    if (!this.#accumulator.awaitsOtherHalf || this.#graceTimer) this.#interrupt(failure);
    else {
      this.#graceTimer = setTimeout(() => {
        this.#interrupt(failure);
        this.#wake();
      }, FAILURE_GRACE_MS);
    }
    return visible;
  }

  #passesCheck(): boolean {
    try {
      this.#source.check?.(this.snapshot);
      return true;
    } catch (error) {
      this.#turnedDown = true;
      this.#fail(error);
      return false;
    }
  }

  /** The connection is of no more use: find another, or fail. */
  #interrupt(thrown: unknown): void {
    const reported = this.#accumulator.failure();
    const error = this.#locate(reported ?? thrown);
    const { retry, recover } = this.#source;
    // After a mere break the response may still be running, so only the server's word makes it safe to start afresh.
    const startsAfresh = retry && (reported ? !this.#accumulator.hasOutput : !this.#delivered);
    if (!startsAfresh && (!recover || (reported && (retry || this.#delivered)))) {
      this.#fail(error);
      return;
    }
    const cursor = this.#feed?.trusted ? this.#accumulator.cursor : undefined;
    const progress = startsAfresh ? undefined : { delivered: this.#delivered, cursor, snapshot: this.snapshot };
    this.#disconnect();
    this.#onBreak?.({ error, progress });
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
    this.#graceTimer = undefined;
    // Ollama 0.24 can hang for good if a caller leaves between two tokens, and the faster the model the likelier that is.
    // So a response that we turn down ourselves gets a moment to finish.
    this.#feed?.close(this.#accumulator.ended || this.#turnedDown);
    this.#feed = undefined;
  }
}
