import type { Usage } from '../../protocol/response.ts';
import { Readout } from '../../stream/readout.ts';
import { ResponseEnd } from '../../stream/sequence.ts';
import { textSelector } from '../../stream/text-selector.ts';
import type { ToolEvent, TurnEvent } from './events.ts';
import { isToolEvent } from './events.ts';
import type { TurnProgress, TurnStart } from './run-turn.ts';
import { runTurn } from './run-turn.ts';
import type { TurnScope } from './scope.ts';
import type { TurnResult } from './turn-result.ts';

const READ_TWICE = 'A turn can be read only once. Call final() for its result, or send() again.';

/**
 * One turn of a thread: the events of its responses and of its tools. Loop over it (or over `text()`) once, call
 * `final()`, or both. Once a loop has begun, the turn goes no faster than it, and leaving the loop stops the turn.
 */
export class Turn<Result extends TurnResult = TurnResult> implements AsyncIterable<TurnEvent> {
  readonly #sequence: TurnScope['sequence'];
  readonly #readout: Readout<TurnResult, ToolEvent>;
  readonly #progress: TurnProgress = { usage: undefined };

  /** @internal Starts the turn. */
  constructor(scope: TurnScope, start: TurnStart) {
    const { sequence, settings } = scope;
    const options = { signal: settings.responder.settings.signal, eager: true, readTwice: READ_TWICE };
    this.#sequence = sequence;
    this.#readout = new Readout(sequence, () => runTurn(scope, start, this.#progress), options);
  }

  /** The tokens of the responses that have ended so far. It can still be read after a failure. */
  get usage(): Usage | undefined {
    return this.#progress.usage;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<TurnEvent> {
    return this.#readout.iterate((entry) => (entry instanceof ResponseEnd ? undefined : entry));
  }

  /** The text of every response as it comes, commentary included, with a blank line between responses. */
  text(): AsyncIterableIterator<string> {
    const { select, checkEnd } = textSelector();
    return this.#readout.iterate(
      (entry) => (entry instanceof ResponseEnd || !isToolEvent(entry) ? select(entry) : undefined),
      checkEnd,
    );
  }

  /**
   * Runs the turn to its end and says how it ended; a failure rejects. Called while a loop is running, it runs ahead
   * and keeps the events for that loop.
   */
  final(): Promise<Result> {
    // The turn adds `output_parsed` exactly when it was given the schema that `Result` comes from.
    return this.#readout.final() as Promise<Result>;
  }

  /** Stops the response or the tools that are running. The thread can take another `send()` at once. */
  abort(reason?: unknown): void {
    this.#sequence.abort(reason);
  }
}
