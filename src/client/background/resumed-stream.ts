import { copyData } from '../../core/json.ts';
import { ResponsesError, usageError } from '../../errors.ts';
import { TERMINAL } from '../../protocol/endings.ts';
import type { StreamEvent } from '../../protocol/events.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { Select } from '../../stream/readout.ts';
import { ResponseStream } from '../../stream/response-stream.ts';
import { ResponseEnd } from '../../stream/sequence.ts';
import type { StreamSource } from '../../stream/source.ts';
import { responsePath } from '../resources/responses.ts';
import type { LookupOptions } from '../settings/options.ts';
import { accumulatorOptions, type Settings } from '../settings/settings.ts';
import { Resumer } from './resumer.ts';

/** Where to pick a background stream up. `signal` ends the stream, not the job. */
export interface ResumeOptions extends LookupOptions {
  /**
   * The `sequence_number` of the last event that you have. Without it, the stream starts from the beginning.
   *
   * @example
   * client.resume(id, { startingAfter: lastEvent.sequence_number });
   */
  startingAfter?: number | null | undefined;
}

/**
 * A background response's stream, picked up by id. It always replays from the start and keeps the earlier events from
 * the loop: the snapshot, `text()` and a terminal event with no output all need what came before.
 */
export class ResumedStream extends ResponseStream {
  readonly #startingAfter: number;

  constructor(settings: Settings, id: string, options?: ResumeOptions) {
    const startingAfter = options?.startingAfter ?? -1;
    if (!Number.isInteger(startingAfter) || startingAfter < -1) {
      throw usageError("startingAfter must be a number: an event's sequence_number. Convert text with Number().");
    }
    // A bad id is thrown from the call, as a bad parameter of stream() is.
    responsePath(id);
    const resumer = new Resumer(settings, id, copyData(options?.include));
    const source: StreamSource = {
      open: (stop) => resumer.open(stop),
      recover: (error, progress, stop) => resumer.recover(error, progress, stop),
      explain: (error) => resumer.redact(error),
    };
    super(async (stage) => stage.conclude(await stage.play(source, accumulatorOptions(settings))), settings.signal);
    this.#startingAfter = startingAfter;
  }

  protected override iterate<T>(select: Select<never, T>, checkEnd?: () => void): AsyncIterableIterator<T> {
    let position: 'before' | 'after' | 'lost' = this.#startingAfter >= 0 ? 'before' : 'after';
    let withheld = false;
    const isNew = ({ type, sequence_number: number }: StreamEvent): boolean => {
      // The number of a keepalive may be a count of its own, and a failure is never old news.
      if (position === 'after' || !type.startsWith('response.')) return position === 'after' || type === 'error';
      if (position === 'lost' || typeof number !== 'number') {
        position = 'lost';
        return TERMINAL.has(type);
      }
      if (number >= this.#startingAfter) position = 'after';
      return number > this.#startingAfter;
    };
    return super.iterate((entry) => {
      const value = select(entry);
      const isEnd = entry instanceof ResponseEnd;
      const passes = isEnd ? position !== 'lost' : isNew(entry);
      withheld ||= !passes && position === 'lost' && value !== undefined;
      // This waits for the end, so that final() and the error both have the whole response.
      if (isEnd && withheld) throw positionLostError(entry.response);
      return passes ? value : undefined;
    }, checkEnd);
  }
}

function positionLostError(response: ModelResponse): ResponsesError {
  return new ResponsesError(
    'The server cannot replay this response by number, so the loop would repeat what came before startingAfter. Replace what you have shown with the whole response, which is in error.partial.',
    { kind: 'protocol', code: 'resume_position_lost', partial: response, http: response.http },
  );
}
