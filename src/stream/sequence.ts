import { onAbort } from '../core/abort.ts';
import { asObject, isObject } from '../core/json.ts';
import { Queue } from '../core/queue.ts';
import { abortedError, amendError, messageOf, ResponsesError } from '../errors.ts';
import { TERMINAL } from '../protocol/endings.ts';
import type { StreamEvent } from '../protocol/events.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { modelResponse } from './accumulate/model-response.ts';
import { EventReader, type ReaderOptions } from './event-reader.ts';
import type { StreamSource } from './source.ts';

/** Follows the events of one response, for readers that catch up with its finished text. No server can forge it. */
export class ResponseEnd {
  readonly response: ModelResponse;
  /** What the events came to, before any middleware changed it. */
  readonly streamed: ModelResponse;

  constructor(response: ModelResponse, streamed = response) {
    this.response = response;
    this.streamed = streamed;
  }
}

export type Entry<Extra = never> = StreamEvent | ResponseEnd | Extra;

/** Gives the entries that follow from an event, or `null` to hide the event. Throwing fails the response. */
export type Watch<Extra> = (event: StreamEvent) => readonly Extra[] | null;

/** Where the events of a request are shown. */
export interface Stage {
  /** Aborts when the reader stops. */
  readonly signal: AbortSignal;
  /** Shows the events of one response as the reader takes them, and settles when that response has ended. */
  play(source: StreamSource, options: ReaderOptions): Promise<ModelResponse>;
  /**
   * Corrects the event that ended the last response, which the reader has not yet seen: it takes the status of
   * `response`, or is not shown at all if there is none.
   */
  amendEnding(response: ModelResponse | undefined): void;
  /** Says which response the events so far have come to, and returns it. Middleware may have changed it since. */
  conclude(response: ModelResponse): ModelResponse;
}

export interface Waiter<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

interface Playing<Extra> extends Waiter<ModelResponse> {
  reader: EventReader;
  watch: Watch<Extra> | undefined;
}

/**
 * Any number of responses as one stream. An async function, the work, plays them one after another and returns the
 * result: that is how middleware, the corrections of `parse()` and the steps of a turn are written. An event goes from
 * its response to the reader without passing through that function, so it costs no promise here.
 */
export class Sequence<Result, Extra = never> implements Stage {
  /** What the work came to. Entries may still be waiting to be taken. */
  outcome: Result | ResponsesError | undefined;
  /** Why the sequence was stopped from outside. It is set at once, while the work may take a moment to wind up. */
  stopped: ResponsesError | undefined;
  /** As the source of the latest response says. */
  summaryRequested: boolean | undefined;
  readonly #ready = new Queue<Entry<Extra>>();
  /**
   * The events that end a response wait here until the work has dealt with that response. So whoever sees
   * `response.completed` finds it in the thread, and a failure that another request makes good is never seen.
   */
  #held: Entry<Extra>[] = [];
  #heldFailure = false;
  #playing: Playing<Extra> | undefined;
  #snapshot: ModelResponse | undefined;
  #answered: ModelResponse | undefined;
  /** A response that has been played to its end, and has no `ResponseEnd` yet. */
  #unconcluded: ModelResponse | undefined;
  #emitter: Waiter<void> | undefined;
  #lingering = false;
  #readerLeft = false;
  #onOpen: (() => void) | undefined;
  /** Made on first use, since a stream with no middleware needs none. */
  #controller: AbortController | undefined;
  #wake = (): void => {};

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.stopped) this.#controller.abort(this.stopped.cause);
    return this.#controller.signal;
  }

  get running(): boolean {
    return !this.stopped && !this.outcome && !this.#readerLeft;
  }

  /** The latest response, as far as its events have been taken. */
  get snapshot(): ModelResponse {
    this.#snapshot ??= modelResponse({}, []);
    return this.#playing?.reader.snapshot ?? this.#snapshot;
  }

  /** Runs the work. `wake` is called whenever there may be something new to take, or an outcome. */
  start(work: () => Promise<Result>, signal: AbortSignal | undefined, wake: () => void): void {
    this.#wake = wake;
    if (signal?.aborted) this.abort(signal.reason);
    // Work that throws at once, for a caller's mistake, must leave no listener behind.
    const working = work();
    const stopListening = onAbort(signal, () => this.abort(signal?.reason));
    if (signal?.aborted) this.abort(signal.reason);
    const settle = (outcome: Result | ResponsesError): void => {
      stopListening();
      this.#settle(outcome);
    };
    working.then(settle, (thrown) => settle(asResponsesError(thrown)));
  }

  /** Resolves once a server has accepted a request, or the work has ended without one. Call it straight after `start`. */
  opened(): Promise<void> {
    return new Promise((resolve) => {
      this.#onOpen = resolve;
    });
  }

  play(source: StreamSource, options: ReaderOptions, watch?: Watch<Extra>): Promise<ModelResponse> {
    return new Promise((resolve, reject) => {
      if (!this.running) throw this.stopped ?? abortedError();
      // One stream cannot show two responses at once, so a later request takes the place of one that is still running.
      this.#playing?.reader.abort();
      // A response that failed has come to nothing, which tells a reader of text that what it showed of it is wrong.
      if (this.#heldFailure) this.#held = [new ResponseEnd(modelResponse({}, []))];
      // A middleware can ask again after an answer, and readers must not take the two for one.
      if (this.#unconcluded) this.conclude(this.#unconcluded);
      this.push();
      this.summaryRequested = source.summaryRequested;
      const reader = new EventReader(source, { ...options, onRetry: this.#dropFailure }, this.#onReaderNews);
      this.#playing = { reader, watch, resolve, reject };
    });
  }

  amendEnding(response: ModelResponse | undefined): void {
    this.#held = response ? this.#held.map((entry) => withEndingOf(response, entry)) : [];
    this.#heldFailure = !response;
    this.#unconcluded = response;
  }

  conclude(response: ModelResponse): ModelResponse {
    this.#snapshot = this.#answered = response;
    this.hold([new ResponseEnd(response, this.#unconcluded)]);
    this.#unconcluded = undefined;
    return response;
  }

  /** Keeps entries back, behind the events that ended the last response, until the work goes on or ends. */
  hold(entries: readonly Entry<Extra>[]): void {
    this.#held = this.#held.concat(entries);
  }

  /** Shows whatever was held, and then `entries`. */
  push(entries: readonly Entry<Extra>[] = []): void {
    const shown = this.#held.concat(entries);
    this.#held = [];
    this.#heldFailure = false;
    if (!this.running || shown.length === 0) return;
    for (const entry of shown) this.#ready.push(entry);
    this.#wake();
  }

  /** As `push`, but resolves only when the reader has taken everything and asks for more. Rejects if it stops instead. */
  emit(entries: readonly Entry<Extra>[] = []): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.stopped) throw this.stopped;
      this.hold(entries);
      this.#emitter = { resolve, reject };
      this.push();
      this.#wake();
    });
  }

  /**
   * Shows the last entries of work that has its result, and waits until the reader asks for more. A reader that leaves
   * instead has seen the end, so this does not stop the work. Resolves to whether the reader is still there.
   */
  async linger(): Promise<boolean> {
    this.#lingering = true;
    await this.emit().finally(() => {
      this.#lingering = false;
    });
    return !this.#readerLeft;
  }

  /** The next entry. `undefined` means "not yet", or "no more" once there is an `outcome`. */
  take(): Entry<Extra> | undefined {
    const entry = this.#ready.shift();
    if (entry) return entry;
    if (this.#playing) return this.#takeEvent(this.#playing);
    this.#emitter?.resolve();
    this.#emitter = undefined;
    return undefined;
  }

  /** Stops the work with an `aborted` error, unless the server has already reported why the response failed. */
  abort(reason?: unknown): void {
    if (this.stopped || this.outcome) return;
    if (this.#lingering && !this.#readerLeft) {
      this.#readerLeft = true;
      this.#emitter?.resolve();
      return;
    }
    const reader = this.#playing?.reader;
    reader?.abort(reason);
    const error = reader?.outcome instanceof ResponsesError ? reader.outcome : abortedError(reason);
    this.stop(error.partial || !this.#answered ? error : amendError(error, { partial: this.#answered }));
  }

  /** Stops the work, and makes `error` the outcome whatever the work goes on to return. */
  stop(error: ResponsesError): void {
    if (this.stopped || this.outcome) return;
    this.stopped = error;
    this.#ready.clear();
    this.#playing?.reader.abort(error);
    this.#emitter?.reject(error);
    this.#controller?.abort(error.kind === 'aborted' ? error.cause : error);
  }

  #takeEvent(playing: Playing<Extra>): StreamEvent | undefined {
    const { reader, watch } = playing;
    try {
      for (let event = reader.take(); event; event = reader.take()) {
        const following = watch?.(event);
        if (following === null) continue;
        if (reader.ending) this.#held.push(event);
        else {
          if (following) for (const entry of following) this.#ready.push(entry);
          return event;
        }
      }
      if (reader.outcome) this.#endPlay(playing, reader.outcome);
    } catch (thrown) {
      this.#endPlay(playing, asResponsesError(thrown));
      reader.abort(thrown);
    }
    return undefined;
  }

  readonly #dropFailure = (): void => {
    this.#held = [];
  };

  readonly #onReaderNews = (): void => {
    const playing = this.#playing;
    if (playing?.reader.connected) this.#onOpen?.();
    if (playing?.reader.outcome) this.#endPlay(playing, playing.reader.outcome);
    else this.#wake();
  };

  /** Lets go of the reader, which holds the request. */
  #endPlay({ reader, resolve, reject }: Playing<Extra>, outcome: ModelResponse | ResponsesError): void {
    this.#playing = undefined;
    this.#snapshot = reader.snapshot;
    if (outcome instanceof ResponsesError) {
      this.#heldFailure = true;
      reject(outcome);
    } else {
      this.#answered = this.#unconcluded = outcome;
      resolve(outcome);
    }
  }

  #settle(outcome: Result | ResponsesError): void {
    this.#playing?.reader.abort();
    if (!this.stopped) for (const entry of this.#held) this.#ready.push(entry);
    this.#held = [];
    this.outcome = this.stopped ?? outcome;
    if (this.outcome instanceof ResponsesError) this.#controller?.abort(this.outcome);
    this.#onOpen?.();
    this.#wake();
  }
}

function withEndingOf<Extra>({ status, incomplete_details }: ModelResponse, entry: Entry<Extra>): Entry<Extra> {
  if (!isObject(entry) || !TERMINAL.has(String(entry.type))) return entry;
  const response = { ...asObject(entry.response), status, incomplete_details };
  // Every terminal event has these fields.
  return { ...entry, type: `response.${status}`, response } as StreamEvent;
}

function asResponsesError(thrown: unknown): ResponsesError {
  if (thrown instanceof ResponsesError) return thrown;
  return new ResponsesError(`The response could not be handled: ${messageOf(thrown)}`, {
    kind: 'protocol',
    cause: thrown,
  });
}
