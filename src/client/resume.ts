import type { ResponsesError } from '../errors.ts';
import type { Connection, Progress } from '../stream/source.ts';
import { backOff } from '../transport/retry.ts';
import { Call } from './call.ts';
import type { Settings } from './settings.ts';

const DROPS = ['connection', 'timeout', 'truncated'];

/** Picks a dropped background stream up where it stopped. */
export class Resumer {
  readonly #settings: Settings;
  #lastCursor: number | undefined;
  #fruitlessAttempts = 0;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async resume(error: ResponsesError, { cursor, snapshot }: Progress, signal: AbortSignal): Promise<Connection> {
    if (!DROPS.includes(error.kind) || cursor === undefined || !snapshot.id) throw error;
    const { maxRetries, maxRetryDelayMs, hooks } = this.#settings;
    // A long job may drop many times, so only a resume that brought nothing new counts against maxRetries.
    this.#fruitlessAttempts = cursor === this.#lastCursor ? this.#fruitlessAttempts + 1 : 0;
    this.#lastCursor = cursor;
    if (this.#fruitlessAttempts > 0) {
      await backOff(error, this.#fruitlessAttempts, { maxRetries, maxRetryDelayMs, signal, onRetry: hooks.onRetry });
    }
    const call = new Call(this.#settings, {
      method: 'GET',
      path: `/responses/${encodeURIComponent(snapshot.id)}`,
      query: { stream: true, starting_after: cursor },
      stream: true,
    });
    return call.run((reply) => reply, signal);
  }
}
