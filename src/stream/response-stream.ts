import { ResponsesError, usageError } from '../errors.ts';
import type { StreamEvent } from '../protocol/events.ts';
import type { HttpInfo } from '../protocol/http-info.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { EventReader, type ReadStreamOptions } from './event-reader.ts';
import type { StreamSource } from './source.ts';
import { TextTracker } from './text-tracker.ts';

interface Waiter<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

/**
 * The events of one response. Loop over it (or over `text()`) once, call `final()`, or both.
 * Nothing is read faster than you take it, and leaving the loop closes the connection.
 */
export class ResponseStream implements AsyncIterable<StreamEvent> {
  readonly #reader: EventReader;
  /** Answers the loop's pending calls to `next`. Present from when a loop starts. */
  #serveLoop: (() => void) | undefined;
  /** Events that `final()` has read ahead of the loop. */
  #backlog: StreamEvent[] = [];
  #backlogPosition = 0;
  #final: Promise<ModelResponse> | undefined;
  #finalWaiter: Waiter<ModelResponse> | undefined;
  #eventsSkipped = false;

  /** @internal */
  constructor(source: StreamSource, options: ReadStreamOptions) {
    this.#reader = new EventReader(source, options, () => this.#pump());
  }

  /** The response as the events delivered so far describe it. A snapshot never changes once taken. */
  get snapshot(): ModelResponse {
    return this.#reader.snapshot;
  }

  /** The reply's request id, headers and rate limits, from when they arrive. */
  get http(): HttpInfo | undefined {
    return this.#reader.http;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<StreamEvent> {
    return this.iterate((event) => event);
  }

  /** The text as it comes, including any that the server sends only in a done or terminal event. */
  text(): AsyncIterableIterator<string> {
    const tracker = new TextTracker();
    return this.iterate(
      (event) => tracker.next(event) || undefined,
      (response) => tracker.finish(response) || undefined,
    );
  }

  /**
   * Reads to the end and gives the `completed` or `incomplete` response; any other ending rejects.
   * Called while a loop is running, it reads ahead and keeps the events for that loop.
   */
  final(): Promise<ModelResponse> {
    if (!this.#final) {
      // Starts a moment later, so that a loop that begins on the next line misses nothing.
      this.#final = new Promise((resolve, reject) => {
        queueMicrotask(() => {
          this.#finalWaiter = { resolve, reject };
          this.#pump();
        });
      });
      // The loop throws the same error, and a caller who handles it there may never await this.
      this.#final.catch(() => {});
    }
    return this.#final;
  }

  /** Closes the connection. The loop and `final()` fail with `aborted`, unless the response had already ended. */
  abort(reason?: unknown): void {
    this.#reader.abort(reason);
  }

  /** @internal Resolves once the server has accepted the request, and rejects if it never does. */
  async opened(): Promise<this> {
    await this.#reader.opened;
    if (this.#reader.outcome instanceof ResponsesError) throw this.#reader.outcome;
    return this;
  }

  /**
   * @internal The stream's one loop. It yields what `select` makes of each event and what `finish` makes of the
   * response, skipping `undefined`. Written by hand because an async generator costs several promises an event.
   */
  protected iterate<T>(
    select: (event: StreamEvent) => T | undefined,
    finish?: (response: ModelResponse) => T | undefined,
  ): AsyncIterableIterator<T> {
    if (this.#serveLoop || this.#eventsSkipped) {
      throw usageError('A stream can be read only once. Call final() for the whole response, or make a new request.');
    }
    const waiters: Waiter<IteratorResult<T>>[] = [];
    let over = false;

    const step = (): IteratorResult<T> | undefined => {
      if (over) return { done: true, value: undefined };
      try {
        for (let event = this.#nextEvent(); event; event = this.#nextEvent()) {
          const value = select(event);
          if (value !== undefined) return { done: false, value };
        }
        const { outcome } = this.#reader;
        if (!outcome) return undefined;
        if (outcome instanceof ResponsesError) throw outcome;
        over = true;
        const value = finish?.(outcome);
        return value === undefined ? step() : { done: false, value };
      } catch (error) {
        over = true;
        queueMicrotask(() => this.abort(error));
        throw error;
      }
    };

    const serve = (): void => {
      for (let waiter = waiters.shift(); waiter; waiter = waiters.shift()) {
        try {
          const result = step();
          if (!result) return void waiters.unshift(waiter);
          waiter.resolve(result);
        } catch (error) {
          waiter.reject(error);
        }
      }
    };
    this.#serveLoop = serve;

    return {
      next: () => {
        try {
          const result = waiters.length === 0 ? step() : undefined;
          return result ? Promise.resolve(result) : new Promise((resolve, reject) => waiters.push({ resolve, reject }));
        } catch (error) {
          return Promise.reject(error);
        }
      },
      return: async () => {
        over = true;
        this.abort();
        return { done: true, value: undefined };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  #nextEvent(): StreamEvent | undefined {
    if (this.#backlogPosition === this.#backlog.length) return this.#reader.take();
    const event = this.#backlog[this.#backlogPosition++];
    if (this.#backlogPosition === this.#backlog.length) {
      this.#backlog = [];
      this.#backlogPosition = 0;
    }
    return event;
  }

  #pump(): void {
    this.#serveLoop?.();
    if (!this.#finalWaiter) return;
    for (let event = this.#reader.take(); event; event = this.#reader.take()) {
      if (this.#serveLoop) this.#backlog.push(event);
      else this.#eventsSkipped = true;
    }
    const { outcome } = this.#reader;
    if (outcome instanceof ResponsesError) this.#finalWaiter.reject(outcome);
    else if (outcome) this.#finalWaiter.resolve(outcome);
  }
}
