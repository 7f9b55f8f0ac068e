import { Queue } from '../core/queue.ts';
import type { TurnStatus } from '../core/turn-status.ts';
import { ResponsesError, usageError } from '../errors.ts';
import type { DeepPartial } from '../schema/types.ts';
import type { ToolEntry, TranscriptEntry } from '../transcript/entries.ts';
import { EntryList } from '../transcript/entry-list.ts';
import { patched } from '../transcript/patch.ts';
import { isChange, type TurnChange, type TurnUpdate } from '../transcript/updates.ts';
import { notATurnError } from '../transcript/wire.ts';
import { ShownText } from './shown-text.ts';
import { failureOf, type UpdateSource } from './update-source.ts';

/** The end of a turn that did not fail, as a page sees it. */
export interface PageTurnResult {
  /** How it ended. */
  status: TurnStatus;
  /** The text of its last response, without commentary. */
  text: string;
  /** The model's explanation, if it declined to answer. */
  refusal?: string;
  /** `true` if it was the server's content filter that left the turn `incomplete`. */
  filtered?: true;
  /** The calls that wait for a decision. Send your server their keys. */
  pending: ToolEntry[];
}

/**
 * A turn in a page. Loop once over it, over `text()` or over `partials()`; call `final()`; or do both. Leaving the loop
 * closes the connection.
 */
export class TurnReader<Answer = unknown> implements AsyncIterable<TurnChange> {
  readonly #source: UpdateSource;
  readonly #entries = new EntryList();
  /** Updates that have arrived, and are not in the snapshot yet. */
  readonly #arrived = new Queue<TurnUpdate>();
  /** Updates that are in the snapshot, and that the loop has yet to take. It is present from when a loop starts. */
  #backlog: Queue<TurnUpdate> | undefined;
  #updatesSkipped = false;
  #reading: Promise<void> | undefined;
  #outcome: PageTurnResult | ResponsesError | undefined;
  #final: Promise<PageTurnResult> | undefined;

  /** @internal */
  constructor(source: UpdateSource) {
    this.#source = source;
  }

  /**
   * The entries that the turn has added or changed so far, the user's message among them. It is a new list whenever it
   * changes, and an entry that has not changed stays the same object.
   */
  get snapshot(): TranscriptEntry[] {
    return this.#entries.all;
  }

  /** Each change to the snapshot, which has been made by the time that the loop gets it. */
  [Symbol.asyncIterator](): AsyncIterableIterator<TurnChange> {
    return this.#loop((update) => (isChange(update) ? update : undefined));
  }

  /** The model's text as it comes, with a blank line between messages. If any was taken back, the loop ends in an error. */
  text(): AsyncIterableIterator<string> {
    const shown = new ShownText();
    return this.#loop((update) => {
      if (update.type === 'end') shown.check(this.snapshot);
      return shown.next(update);
    });
  }

  /** For a turn with a `schema`: the answer as it grows, not yet validated. With each response, the values start afresh. */
  partials(): AsyncIterableIterator<DeepPartial<Answer>> {
    let partial: unknown;
    return this.#loop((update) => {
      if (update.type !== 'partial') return undefined;
      partial = patched(partial, update.patch);
      // The caller has named the type of the server's schema.
      return partial as DeepPartial<Answer>;
    });
  }

  /** Reads to the end and says how the turn ended. A failure rejects, and so does a stream that is cut anywhere. */
  final(): Promise<PageTurnResult> {
    if (!this.#final) {
      this.#final = this.#readToEnd();
      // The loop throws the same error, and a page that handles it there may never await this.
      this.#final.catch(() => {});
    }
    return this.#final;
  }

  /** Closes the connection. That stops a turn from `relayTurn()`, while one from `LiveTurns` runs on. */
  abort(reason?: unknown): void {
    this.#source.abort(reason);
  }

  async #readToEnd(): Promise<PageTurnResult> {
    while (!this.#outcome) {
      // It waits before it takes anything, so that a loop that begins on the next line misses nothing.
      await this.#fill();
      while (this.#applyNext());
    }
    if (this.#outcome instanceof ResponsesError) throw this.#outcome;
    return this.#outcome;
  }

  #loop<T>(select: (update: TurnUpdate) => T | undefined): AsyncIterableIterator<T> {
    if (this.#backlog || this.#updatesSkipped)
      throw usageError('A turn can be read only once. Call final() for its result.');
    this.#backlog = new Queue();
    return this.#values(this.#backlog, select);
  }

  async *#values<T>(backlog: Queue<TurnUpdate>, select: (update: TurnUpdate) => T | undefined): AsyncGenerator<T> {
    try {
      for (;;) {
        const update = backlog.shift();
        const value = update && select(update);
        if (value !== undefined) yield value;
        if (update || this.#applyNext()) continue;
        if (this.#outcome instanceof ResponsesError) throw this.#outcome;
        if (this.#outcome) return;
        await this.#fill();
      }
    } catch (thrown) {
      throw notATurnError(thrown);
    } finally {
      this.abort();
    }
  }

  /** Waits for more updates, unless some have arrived. The loop and `final()` share one read. */
  async #fill(): Promise<void> {
    if (this.#outcome || this.#arrived.size > 0) return;
    this.#reading ??= this.#source.read().then(
      (updates) => {
        for (const update of updates) this.#arrived.push(update);
        this.#reading = undefined;
      },
      (error) => this.#end(error),
    );
    await this.#reading;
  }

  /** Puts the next update that has arrived into the snapshot. Returns false if there is none. */
  #applyNext(): boolean {
    if (this.#source.aborted) this.#end(this.#source.aborted);
    const update = this.#outcome ? undefined : this.#arrived.shift();
    if (!update) return false;
    try {
      this.#apply(update);
    } catch (thrown) {
      this.#end(notATurnError(thrown));
      return false;
    }
    if (this.#backlog) this.#backlog.push(update);
    else this.#updatesSkipped = true;
    return true;
  }

  #apply(update: TurnUpdate): void {
    if (isChange(update)) this.#entries.apply(update);
    if (update.type === 'error') this.#end(failureOf(update.error));
    if (update.type === 'end') {
      const { type: _, pending, ...result } = update;
      const waiting = pending.map((key) => this.#entries.get(key));
      this.#end({ ...result, pending: waiting.filter((entry) => entry?.type === 'tool') });
    }
  }

  #end(outcome: PageTurnResult | ResponsesError): void {
    this.#outcome ??= outcome;
    this.#source.close();
  }
}
