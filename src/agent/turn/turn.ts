import { AnswerPartials } from '../../answer/partials.ts';
import { partialsSelector } from '../../answer/partials-selector.ts';
import type { AnswerPlan } from '../../answer/plan.ts';
import { type ResponsesError, usageError } from '../../errors.ts';
import type { Usage } from '../../protocol/response.ts';
import type { PreparedSchema } from '../../schema/prepare.ts';
import type { DeepPartial } from '../../schema/types.ts';
import { Readout } from '../../stream/readout.ts';
import type { Entry } from '../../stream/sequence.ts';
import { ResponseEnd } from '../../stream/sequence.ts';
import { textSelector } from '../../stream/text-selector.ts';
import { resultNames, type TranscriptOptions } from '../../transcript/options.ts';
import type { TurnUpdate } from '../../transcript/updates.ts';
import type { ToolEvent, TurnEvent } from '../events.ts';
import { isToolEvent, RequestStart } from '../events.ts';
import type { History } from '../history/history.ts';
import type { ThreadInput } from '../history/import-items.ts';
import { importItems, itemsOfInput } from '../history/import-items.ts';
import { PartialFeed } from '../transcript/partial-feed.ts';
import type { TurnSpan } from '../transcript/span.ts';
import type { ToolsOf } from '../transcript/step-entries.ts';
import { TurnFeed } from '../transcript/turn-feed.ts';
import type { TurnStart } from './run-turn.ts';
import { runTurn } from './run-turn.ts';
import type { Tally, TurnScope } from './scope.ts';
import type { TurnResult } from './turn-result.ts';
import type { TurnWork } from './turn-work.ts';

/** What a relay needs of the thread that a turn belongs to. */
interface Origin {
  /** The `Thread`, whose type cannot be named here without a circle. */
  thread: object;
  span: TurnSpan;
  toolsOf: ToolsOf;
}

/** @internal A turn as a page may see it. */
export interface PageView {
  thread: object;
  /** The turn's one loop. Each value has the updates that could be made without waiting. */
  updates: AsyncIterableIterator<TurnUpdate[]>;
  /** The last changes to the entries. Call it when the loop is over and the turn has settled. */
  finish(): TurnUpdate[];
  /** Whether another copy of the thread may have decided on the calls that still wait in this one. */
  mayBeOutdated(): boolean;
  /** Stops the turn as `abort()` does, but with this error as its outcome. */
  fail(error: ResponsesError): void;
  /** Has `guard` run before each checkpoint from now on. If it throws, nothing is saved and the turn fails. */
  guardCheckpoints(guard: () => void): void;
}

const READ_TWICE = 'A turn can be read only once. Call final() for its result, or send() again.';

/**
 * One turn of a thread: the events of its responses and of its tools. Loop over it (or over `text()`) once, call
 * `final()`, or both. Once a loop has begun, the turn goes no faster than it, and leaving the loop stops the turn.
 */
export class Turn<Result extends TurnResult = TurnResult, Input = unknown, App = unknown>
  implements AsyncIterable<TurnEvent>
{
  /** Never set. It tells the compiler the `context` of the thread that a relay gives to `onEnd`. */
  declare readonly '~context'?: App;
  /**
   * Resolves when all of the turn's work has stopped: after its last checkpoint, and after any tool that outlasts an
   * abort, by up to 30 seconds. It never rejects.
   */
  readonly settled: Promise<void>;
  readonly #sequence: TurnScope['sequence'];
  readonly #readout: Readout<TurnResult, ToolEvent | RequestStart>;
  readonly #tally: Tally;
  readonly #work: TurnWork;
  readonly #answer: Pick<AnswerPlan, 'schema' | 'mode'> | undefined;
  /** Let go of when the turn has settled, so that keeping a turn does not keep its thread. */
  #history: History | undefined;
  /** Kept only while a relay could still ask for it, for the same reason. */
  #origin: (Origin & Pick<TurnScope, 'checkpoints'>) | undefined;

  /** @internal Starts the turn. */
  constructor(scope: TurnScope, start: TurnStart, work: TurnWork, origin: Origin) {
    const { sequence, settings } = scope;
    const { answer } = start.setup;
    this.#sequence = sequence;
    this.#work = work;
    this.#origin = { ...origin, checkpoints: scope.checkpoints };
    this.#tally = scope.tally;
    this.#history = scope.thread.history;
    this.#answer = answer && { schema: answer.schema, mode: answer.mode };
    let running: Promise<TurnResult> | undefined;
    const run = (): Promise<TurnResult> => {
      running = runTurn(scope, start, work);
      return running;
    };
    this.#readout = new Readout(sequence, run, {
      signal: settings.responder.settings.signal,
      eager: true,
      readTwice: READ_TWICE,
    });
    this.settled = this.#settle(running);
  }

  /** The tokens of its requests so far, failed ones and summaries included. It can still be read after a failure. */
  get usage(): Usage | undefined {
    return this.#tally.usage;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<TurnEvent> {
    return this.#loop((entry) => (entry instanceof ResponseEnd ? undefined : entry));
  }

  /** The text of every response as it comes, commentary included, with a blank line between responses. */
  text(): AsyncIterableIterator<string> {
    const { select, checkEnd } = textSelector();
    return this.#ofResponses(select, checkEnd);
  }

  /** For a turn with a `schema`: the answer as it grows, not yet validated. With each response, the values start afresh. */
  partials(): AsyncIterableIterator<DeepPartial<Input>> {
    if (!this.#answer)
      throw usageError('Only a turn with a schema has partials: send(text, { schema }). For its text, use text().');
    return this.#ofResponses(this.#partialsSelector(this.#answer));
  }

  /** @internal Takes the turn's one loop, for a relay. */
  forPage(options: TranscriptOptions): PageView {
    const results = resultNames(options);
    if (!this.#origin) throw usageError(READ_TWICE);
    const { thread, span, toolsOf, checkpoints } = this.#origin;
    const partials = this.#answer && new PartialFeed(this.#partialsSelector(this.#answer));
    const feed = new TurnFeed(span, toolsOf, results, partials);
    const updates = this.#readout.iterate<TurnUpdate[]>(
      (entry) => void feed.read(entry),
      undefined,
      () => feed.take(),
    );
    this.#origin = undefined;
    return {
      thread,
      updates,
      finish: () => feed.finish(),
      mayBeOutdated: () => checkpoints.mayBeOutdated,
      fail: (error) => this.#sequence.stop(error),
      guardCheckpoints(guard) {
        checkpoints.guard = guard;
      },
    };
  }

  /**
   * Says something while the turn runs. The model reads it after the results of the current step, and takes one more
   * step for it if it was finishing. If the turn ends first, the message goes with the thread's next request. Returns
   * `false`, and keeps nothing, once the turn has ended.
   *
   * @example
   * if (!turn.steer(text)) turn = thread.send(text);
   */
  steer(input: ThreadInput): boolean {
    const steps = importItems(itemsOfInput(input), 0, () => {});
    if (steps.length === 0 || !steps.every((step) => step.type === 'input')) {
      throw usageError("steer() takes a message, such as 'Use pnpm.'. To add the model's own items, use send().");
    }
    const accepts = this.#work.running;
    if (accepts) this.#history?.queue(steps.map((step) => ({ ...step, steered: true })));
    return accepts;
  }

  /**
   * Runs the turn to its end and says how it ended; a failure rejects. Called while a loop is running, it runs ahead
   * and keeps the events for that loop.
   */
  final(): Promise<Result> {
    this.settled.then(() => (this.#origin = undefined));
    // The turn adds `output_parsed` exactly when it was given the schema that `Result` comes from.
    return this.#readout.final() as Promise<Result>;
  }

  /** Stops the response or the tools that are running. The thread can take another `send()` at once. */
  abort(reason?: unknown): void {
    this.#sequence.abort(reason);
  }

  #partialsSelector({
    schema,
    mode,
  }: Pick<AnswerPlan, 'schema' | 'mode'>): (entry: Entry) => DeepPartial<Input> | undefined {
    // `Input` comes from that same schema.
    const newPartials = (): AnswerPartials<Input> => new AnswerPartials(schema as PreparedSchema<unknown, Input>, mode);
    return partialsSelector(newPartials, () => this.#sequence.snapshot);
  }

  #loop<T>(select: (entry: Entry<ToolEvent>) => T | undefined, checkEnd?: () => void): AsyncIterableIterator<T> {
    this.#origin = undefined;
    return this.#readout.iterate((entry) => (entry instanceof RequestStart ? undefined : select(entry)), checkEnd);
  }

  #ofResponses<T>(select: (entry: Entry) => T | undefined, checkEnd?: () => void): AsyncIterableIterator<T> {
    return this.#loop(
      (entry) => (entry instanceof ResponseEnd || !isToolEvent(entry) ? select(entry) : undefined),
      checkEnd,
    );
  }

  async #settle(running: Promise<unknown> | undefined): Promise<void> {
    await Promise.allSettled([running]);
    await Promise.allSettled([this.#work.finished]);
    this.#history = undefined;
  }
}
