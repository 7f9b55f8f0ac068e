import { onAbort } from '../../core/abort.ts';
import { limitError } from '../../core/limits.ts';
import { abortedError, ResponsesError } from '../../errors.ts';
import { connectionError } from '../connection-error.ts';
import { IdleTimer } from './idle-timer.ts';

const HIGH_WATER_MARK = 64 * 1024;
const DRAIN_MS = 250;

/** Whatever fills a `Body`. */
interface Producer {
  /** The reader has run dry: push more when there is more. */
  pull(): void;
  /** Nobody will read further: let go of the connection. */
  cancel(): void;
}

/**
 * The text of a reply, between a producer that pushes and a reader that pulls.
 * Reading is synchronous, so that a chunk reaches the user through one promise rather than one per layer.
 */
export class Body {
  /** What `text()` has read, which after a failure is all there is. */
  gathered = '';
  readonly #producer: Producer;
  #unread = '';
  /** `null` after a clean end, the error after any other. */
  #ending: ResponsesError | null | undefined;
  #wake: (() => void) | undefined;
  #idle: IdleTimer | undefined;
  #stopListening: (() => void) | undefined;

  constructor(producer: Producer) {
    this.#producer = producer;
  }

  /** Returns false when the producer should pause until the next `pull`. */
  push(text: string): boolean {
    if (this.#ending !== undefined) return false;
    this.#unread += text;
    this.#notify();
    return this.#unread.length < HIGH_WATER_MARK;
  }

  end(): void {
    this.#finish(null);
  }

  /** Ends the body with an error, which the reader meets after the text that came before it. */
  fail(cause: unknown): void {
    if (this.#ending === undefined) this.#finish(connectionError(cause));
  }

  /** Fails the body when `signal` aborts, or when a read has waited `idleTimeoutMs` for any bytes at all. */
  watch(signal: AbortSignal | undefined, idleTimeoutMs: number): void {
    if (this.#ending !== undefined) return;
    this.#stopListening = onAbort(signal, () => this.cancel(abortedError(signal?.reason)));
    this.#idle = new IdleTimer(idleTimeoutMs, () => {
      const message = `The server sent nothing for ${idleTimeoutMs} ms. Raise idleTimeoutMs if the model needs longer.`;
      this.cancel(new ResponsesError(message, { kind: 'timeout', retryable: true }));
    });
  }

  /** The next piece of text; `null` at the end; or `undefined` for now, with a call to `wake` to follow. */
  read(wake: () => void): string | null | undefined {
    // Asked before anyone is waiting, because a producer may push at once.
    if (!this.#unread && this.#ending === undefined && !this.#wake) this.#producer.pull();
    const text = this.#unread;
    this.#unread = '';
    if (text) return text;
    if (this.#ending) throw this.#ending;
    if (this.#ending === null) return null;
    this.#wake = wake;
    this.#idle?.startWaiting();
    return undefined;
  }

  /** All of the text, or a `limit` error naming `limitName` as soon as there is more than `maxSize`. */
  text(maxSize: number, limitName: 'maxBodySize' | 'maxErrorBodySize'): Promise<string> {
    return new Promise((resolve, reject) => {
      const readOn = (): void => {
        try {
          for (let chunk = this.read(readOn); chunk !== undefined; chunk = this.read(readOn)) {
            if (chunk === null) return void resolve(this.gathered);
            this.gathered += chunk;
            if (this.gathered.length > maxSize) throw limitError('The reply', limitName, maxSize);
          }
        } catch (error) {
          this.close();
          reject(error);
        }
      };
      readOn();
    });
  }

  /** Stops reading and drops the connection. */
  close(): void {
    this.#wake = undefined;
    this.#unread = '';
    this.cancel(null);
  }

  /** Stops reading, but gives the server a moment to end the body, so that the connection can be used again. */
  release(): void {
    if (this.#ending !== undefined) return;
    this.#unwatch();
    const timer = setTimeout(() => this.close(), DRAIN_MS);
    timer.unref?.();
    // A source that always has more would never let the timer run.
    let allowance = HIGH_WATER_MARK;
    const drain = (): void => {
      while (this.#ending === undefined) {
        const text = this.read(drain);
        if (text === undefined) return;
        allowance -= text?.length ?? 0;
        if (allowance < 0) this.close();
      }
      clearTimeout(timer);
    };
    drain();
  }

  /** Drops the connection. The reader gets what has come, and then `error` or a clean end. */
  cancel(error: ResponsesError | null): void {
    if (this.#ending !== undefined) return;
    this.#finish(error);
    this.#producer.cancel();
  }

  #finish(ending: ResponsesError | null): void {
    if (this.#ending !== undefined) return;
    this.#ending = ending;
    this.#unwatch();
    this.#notify();
  }

  #unwatch(): void {
    this.#idle?.clear();
    this.#idle = undefined;
    this.#stopListening?.();
  }

  #notify(): void {
    const wake = this.#wake;
    if (!wake) return;
    this.#wake = undefined;
    this.#idle?.stopWaiting();
    wake();
  }
}
