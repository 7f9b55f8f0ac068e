import { sleep } from '../../core/abort.ts';
import { toJsonText } from '../../core/json.ts';
import { amendError, ResponsesError } from '../../errors.ts';
import type { Connection, Progress } from '../../stream/source.ts';
import { bodyOf } from '../../transport/body/from-chunks.ts';
import { backOff } from '../../transport/retry.ts';
import { HttpCall } from '../call/http-call.ts';
import { responsePath } from '../resources/responses.ts';
import type { LookupOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';
import { Poller } from './wait.ts';

/** Failures of an attempt, which say nothing of the job. `failed` gets here only when it refuses a resume. */
const INTERRUPTIONS = ['connection', 'timeout', 'truncated', 'failed'];

/** Follows a background response by its id: as a stream while the server allows it, and then by polling. */
export class Resumer {
  readonly #settings: Settings;
  readonly #id: string;
  readonly #include: LookupOptions['include'];
  #call: HttpCall | undefined;
  #poller: Poller | undefined;
  #lastCursor: number | 'none yet' | undefined = 'none yet';
  #fruitlessAttempts = 0;

  constructor(settings: Settings, id: string, include: LookupOptions['include']) {
    this.#settings = settings;
    this.#id = id;
    this.#include = include;
  }

  /** The events after `cursor`, or all of them. If the server will not stream them, the finished response. */
  async open(signal: AbortSignal, progress?: Progress): Promise<Connection> {
    this.#call = new HttpCall(this.#settings, {
      method: 'GET',
      path: responsePath(this.#id),
      query: { stream: true, starting_after: progress?.cursor, include: this.#include },
      stream: true,
    });
    try {
      return await this.#call.run((reply) => reply, signal);
    } catch (error) {
      if (!(error instanceof ResponsesError) || error.kind === 'aborted' || error.kind === 'usage') throw error;
      const { retryAfterMs = 0 } = error;
      if (retryAfterMs > this.#settings.maxRetryDelayMs) throw error;
      await sleep(retryAfterMs, signal);
      // Servers refuse with all kinds of status, so polling is left to find out whether anything is really wrong.
      return this.#poll(signal, progress);
    }
  }

  /** Gives the connection that takes over from one that ended in `error`. */
  async recover(error: ResponsesError, progress: Progress, signal: AbortSignal): Promise<Connection> {
    // What polling found is the last word.
    if (this.#poller || !INTERRUPTIONS.includes(error.kind)) throw error;
    try {
      const resumable = await this.#awaitNextResume(error, progress, signal);
      return await (resumable ? this.open(signal, progress) : this.#poll(signal, progress));
    } catch (cause) {
      if (!(cause instanceof ResponsesError) || cause.kind === 'aborted') throw cause;
      const note = `The job may still be running, but could not be picked up again: ${cause.message}`;
      // Making the same call again would start a second job.
      throw amendError(error, { cause, retryable: false }, `${error.message} ${note}`);
    }
  }

  /** Takes out the keys of this resumer's requests, which a key function may have changed since the first. */
  redact(error: ResponsesError): ResponsesError {
    const redacted = this.#call?.redact(error) ?? error;
    return this.#poller?.redact(redacted) ?? redacted;
  }

  /** Waits until another resume is due. False if there is no point in one. */
  async #awaitNextResume(
    error: ResponsesError,
    { cursor, delivered }: Progress,
    signal: AbortSignal,
  ): Promise<boolean> {
    // Without numbers to go by, a replay would show events twice.
    if (delivered && cursor === undefined) return false;
    // A long job may drop many times, so only a resume that brought nothing new counts against maxRetries.
    this.#fruitlessAttempts = cursor === this.#lastCursor ? this.#fruitlessAttempts + 1 : 0;
    this.#lastCursor = cursor;
    const { maxRetries, maxRetryDelayMs, hooks } = this.#settings;
    if (error.kind === 'failed' || this.#fruitlessAttempts > maxRetries) return false;
    if (this.#fruitlessAttempts > 0) {
      const policy = { maxRetries, maxRetryDelayMs, signal, onRetry: hooks.onRetry };
      await backOff(this.redact(error), this.#fruitlessAttempts, policy);
    }
    return true;
  }

  async #poll(signal: AbortSignal, progress?: Progress): Promise<Connection> {
    this.#poller = new Poller(this.#settings, this.#id, { include: this.#include });
    const response = await this.#poller.untilEnded(signal);
    // An empty terminal output stands for what was streamed, which here is only a part.
    if (response.status === 'completed' && response.output.length === 0 && progress?.snapshot.output.length) {
      throw new ResponsesError('The stored response has no output.', { kind: 'protocol' });
    }
    return { body: bodyOf(toJsonText(response)), http: response.http };
  }
}
