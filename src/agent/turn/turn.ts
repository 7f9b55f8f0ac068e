import { onAbort } from '../../core/abort.ts';
import { abortedError, amendError, messageOf, ResponsesError, usageError } from '../../errors.ts';
import type { Usage } from '../../protocol/response.ts';
import { TextTracker } from '../../stream/text-tracker.ts';
import { isToolEvent, type TurnEvent } from './events.ts';
import type { ResponseEnd, TurnLoop } from './turn-loop.ts';
import type { TurnResult } from './turn-result.ts';

type Entry = TurnEvent | ResponseEnd;

/**
 * One turn of a thread: the events of its responses and of its tools. Loop over it (or over `text()`) once, call
 * `final()`, or both. Once a loop has begun, the turn goes no faster than it, and leaving the loop stops the turn.
 */
export class Turn<Result extends TurnResult = TurnResult> implements AsyncIterable<TurnEvent> {
  readonly #loop: TurnLoop;
  readonly #source: AsyncGenerator<Entry, TurnResult>;
  readonly #stopListening: () => void;
  #outcome: TurnResult | ResponsesError | undefined;
  /** Events that have been produced ahead of the loop. */
  #backlog: Entry[] = [];
  #backlogPosition = 0;
  /** Resolves at the next event or at the end. Present while one is being produced. */
  #advancing: Promise<void> | undefined;
  #wake: (() => void) | undefined;
  #final: Promise<Result> | undefined;
  #looping = false;
  #eventsSkipped = false;

  /** @internal */
  constructor(loop: TurnLoop, signal: AbortSignal | undefined) {
    this.#loop = loop;
    this.#source = loop.events();
    this.#stopListening = onAbort(signal, () => this.abort(signal?.reason));
    if (signal?.aborted) this.abort(signal.reason);
  }

  /** @internal */
  get running(): boolean {
    return this.#outcome === undefined;
  }

  /** The tokens of the responses that have ended so far. It can still be read after a failure. */
  get usage(): Usage | undefined {
    return this.#loop.usage;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<TurnEvent> {
    return this.#iterate((entry) => (entry.type === undefined ? undefined : entry));
  }

  /** The text of every response as it comes, commentary included, with a blank line between responses. */
  text(): AsyncIterableIterator<string> {
    return this.#iterate(textSelector());
  }

  /**
   * Runs the turn to its end and says how it ended; a failure rejects. Called while a loop is running, it runs ahead
   * and keeps the events for that loop.
   */
  final(): Promise<Result> {
    if (!this.#final) {
      this.#final = this.#finish();
      // The loop throws the same error, and a caller who handles it there may never await this.
      this.#final.catch(() => {});
    }
    return this.#final;
  }

  /** Stops the response or the tools that are running. The thread can take another `send()` at once. */
  abort(reason?: unknown): void {
    if (this.#outcome) return;
    this.#settle(this.#loop.result ?? amendError(abortedError(reason), { partial: this.#loop.partial }));
  }

  /** @internal Runs the turn until a loop takes over, and keeps the events for that loop. */
  async start(): Promise<void> {
    while (!this.#outcome && !this.#looping) await this.#advance();
  }

  /** Produces the next event, unless one is on its way. */
  #advance(): Promise<void> | undefined {
    if (this.#advancing || this.#outcome) return this.#advancing;
    const advancing = new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    this.#advancing = advancing;
    this.#source.next().then(this.#receive, this.#fail);
    return advancing;
  }

  readonly #receive = (step: IteratorResult<Entry, TurnResult>): void => {
    if (this.#outcome) return;
    if (step.done) this.#settle(step.value);
    else {
      this.#backlog.push(step.value);
      this.#advancing = undefined;
      this.#wake?.();
    }
  };

  readonly #fail = (thrown: unknown): void => {
    if (this.#outcome) return;
    const message = `The turn could not go on: ${messageOf(thrown)}`;
    this.#settle(
      thrown instanceof ResponsesError ? thrown : new ResponsesError(message, { kind: 'protocol', cause: thrown }),
    );
  };

  #settle(outcome: TurnResult | ResponsesError): void {
    this.#outcome = outcome;
    this.#stopListening();
    this.#advancing = undefined;
    this.#wake?.();
    if (outcome instanceof ResponsesError) this.#loop.stop(outcome);
  }

  async #finish(): Promise<Result> {
    // Starts a moment later, so that a loop that begins on the next line misses nothing.
    await undefined;
    while (!this.#outcome) {
      if (!this.#looping && this.#take()) this.#eventsSkipped = true;
      else await this.#advance();
    }
    if (this.#outcome instanceof ResponsesError) throw this.#outcome;
    // The loop adds `output_parsed` exactly when the turn was given the schema that `Result` comes from.
    return this.#outcome as Result;
  }

  #take(): Entry | undefined {
    const entry = this.#backlog[this.#backlogPosition];
    if (entry && ++this.#backlogPosition === this.#backlog.length) {
      this.#backlog = [];
      this.#backlogPosition = 0;
    }
    return entry;
  }

  #iterate<T>(select: (entry: Entry) => T | undefined): AsyncIterableIterator<T> {
    if (this.#looping || this.#eventsSkipped) {
      throw usageError('A turn can be read only once. Call final() for its result, or send() again.');
    }
    this.#looping = true;
    let over = false;
    return {
      next: async () => {
        while (!over) {
          const entry = this.#take();
          const value = entry && select(entry);
          if (value !== undefined) return { done: false, value };
          if (entry) continue;
          over = this.#outcome !== undefined;
          if (this.#outcome instanceof ResponsesError) throw this.#outcome;
          await this.#advance();
        }
        return { done: true, value: undefined };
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
}

/** A function that gives the text that each entry adds, with a blank line between responses. */
function textSelector(): (entry: Entry) => string | undefined {
  let tracker = new TextTracker();
  let lastSpeaker: TextTracker | undefined;
  return (entry) => {
    if (entry.type !== undefined && isToolEvent(entry)) return undefined;
    const speaker = tracker;
    const text = entry.type === undefined ? speaker.finish(entry.response) : speaker.next(entry);
    if (entry.type === undefined) tracker = new TextTracker();
    if (text === '') return undefined;
    const gap = lastSpeaker && lastSpeaker !== speaker ? '\n\n' : '';
    lastSpeaker = speaker;
    return gap + text;
  };
}
