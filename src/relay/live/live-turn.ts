import type { Turn } from '../../agent/turn/turn.ts';
import type { TurnResult } from '../../agent/turn/turn-result.ts';
import { abortedError, callbackError, ResponsesError } from '../../errors.ts';
import { isEnding, type TurnUpdate } from '../../transcript/updates.ts';
import { asResponsesError } from '../outline.ts';
import { checkTurn, type RelayTurnOptions } from '../turn/options.ts';
import type { ProtocolName } from '../turn/protocols.ts';
import { type RelayedTurn, relayedTurn, report } from '../turn/updates.ts';
import { failureEnding } from './failures.ts';
import type { Afterwards, Claimant, Hold } from './store.ts';
import { TurnLog } from './turn-log.ts';

/** No reader slows a live turn down, so only this stops a tool that reports progress without end from filling the memory. */
const MAX_LOG_SIZE = 64 * 2 ** 20;

/** Loads a thread and begins a turn on it. `signal` aborts if the turn is stopped, which can be before it has begun. */
export type BeginTurn<Result extends TurnResult, App> = (context: {
  signal: AbortSignal;
}) => Turn<Result, unknown, App> | PromiseLike<Turn<Result, unknown, App>>;

/** One turn in the process that runs it, from the claim of its name to the release. */
export class LiveTurn<Result extends TurnResult, App> implements Claimant {
  readonly log = new TurnLog();
  readonly protocol: ProtocolName;
  readonly #options: RelayTurnOptions<Result, App>;
  readonly #interruption = new AbortController();
  /** Why the turn has to stop. It can be known before there is a turn. */
  #cause: ResponsesError | undefined;
  #running: { turn: Turn<Result, unknown, App>; relayed: RelayedTurn } | undefined;
  #lastReported: ResponsesError | undefined;

  constructor(options: RelayTurnOptions<Result, App>) {
    this.protocol = options.protocol ?? 'responses-client';
    this.#options = options;
  }

  stop(): void {
    this.fail(abortedError());
  }

  fail(error: ResponsesError): void {
    if (this.#cause) return;
    this.#cause = error;
    this.#interrupt();
    this.#interruption.abort(error);
  }

  /**
   * Resolves when the turn is under way, or has been stopped before it was. If `begin` throws, this frees the name and
   * gives back what it threw.
   */
  async start(begin: BeginTurn<Result, App>, hold: Hold): Promise<{ thrown: unknown } | undefined> {
    let turn: Turn<Result, unknown, App>;
    try {
      turn = await begin({ signal: this.#interruption.signal });
    } catch (thrown) {
      // A function that heeds its signal throws because of it.
      const cause = this.#cause;
      if (cause) await this.report(cause);
      await this.#end(hold, [failureEnding(cause ?? callbackError('The function of start()', thrown))], 'forget');
      return cause ? undefined : { thrown };
    }
    try {
      this.#run(turn, hold);
      return undefined;
    } catch (error) {
      await this.#end(hold, [failureEnding(asResponsesError(error))], 'forget');
      throw error;
    }
  }

  /** Tells `onError`. The loss of the name fails the turn, its save and its release, and is told once. */
  readonly report = async (error: ResponsesError): Promise<void> => {
    if (error === this.#lastReported) return;
    this.#lastReported = error;
    await report(error, this.#options);
  };

  #run(turn: Turn<Result, unknown, App>, hold: Hold): void {
    checkTurn(turn);
    const { results, onEnd } = this.#options;
    // Once another turn may have the name, it may have saved the thread too, and a save from here would overwrite that.
    const relayed = relayedTurn(turn, {
      results,
      onError: this.report,
      onEnd(end) {
        if (onEnd) hold.assertHeld();
        return onEnd?.(end);
      },
    });
    relayed.guardCheckpoints(() => hold.assertHeld());
    this.#running = { turn, relayed };
    this.#interrupt();
    void this.#record(relayed).then((last) => this.#end(hold, last, 'keep'));
  }

  #interrupt(): void {
    if (this.#cause?.kind === 'aborted') this.#running?.turn.abort();
    else if (this.#cause) this.#running?.relayed.fail(this.#cause);
  }

  /** Logs the turn as fast as it runs, and returns the updates that end it. It never rejects. */
  async #record({ updates, ended }: RelayedTurn): Promise<TurnUpdate[]> {
    try {
      for await (const batch of updates) {
        if (isEnding(batch.at(-1))) return batch;
        this.log.append(batch);
        if (this.log.size > MAX_LOG_SIZE) this.fail(tooLargeError());
      }
      throw new Error('Its updates have no ending.');
    } catch (thrown) {
      const error = asResponsesError(thrown);
      this.fail(error);
      await ended;
      await this.report(error);
      return [failureEnding(error)];
    }
  }

  async #end(hold: Hold, last: TurnUpdate[], afterwards: Afterwards): Promise<void> {
    this.#running = undefined;
    await hold.release(last, afterwards).catch((error: unknown) => this.report(asResponsesError(error)));
    this.log.append(last);
  }
}

function tooLargeError(): ResponsesError {
  return new ResponsesError(
    `The turn has sent its page over ${MAX_LOG_SIZE / 2 ** 20} MiB. Report progress less often, or link to large files.`,
    { kind: 'limit' },
  );
}
