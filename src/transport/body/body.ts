import { onAbort, type Timer } from '../../core/abort.ts';
import { limitError, tooLargeTest } from '../../core/limits.ts';
import { abortedError, ResponsesError } from '../../errors.ts';
import { brokenReplyError } from './broken-reply.ts';
import { IdleTimer } from './idle-timer.ts';

const HIGH_WATER_MARK = 64 * 1024;
const DRAIN_MS = 250;

type SizeLimit = 'maxBodySize' | 'maxErrorBodySize';

interface Gathered {
  text: string;
  error?: ResponsesError;
}

/** Whatever fills a `Body`. */
interface Producer {
  /** Push more when there is more. It may be called again before that. */
  pull(): void;
  /** Nobody will read further: let go of the connection. */
  cancel(): void;
}

/**
 * The text of a reply, between a producer that pushes and a reader that pulls.
 * Reading is synchronous, so that a chunk reaches the user through one promise rather than one per layer.
 */
export class Body {
  readonly #producer: Producer;
  #unread = '';
  /** `null` after a clean end, the error after any other. */
  #ending: ResponsesError | null | undefined;
  #wake: (() => void) | undefined;
  #idle: IdleTimer | undefined;
  #stopListening: (() => void) | undefined;
  /** Runs from `watch` until the first read, which usually comes at once. */
  #readerTimer: Timer | undefined;
  /** Whether that timer has run out, and still nobody has read. */
  #unattended = false;

  constructor(producer: Producer) {
    this.#producer = producer;
  }

  /** Returns false when the producer should pause until the next `pull`. */
  push(text: string): boolean {
    if (this.#ending !== undefined) return false;
    this.#unread += text;
    if (this.#unattended) this.#readAhead();
    else this.#notify();
    return this.#unread.length < HIGH_WATER_MARK;
  }

  /** For the producer: there is no more. The reader meets `error` after the text that came before it. */
  end(error?: ResponsesError): void {
    if (this.#ending !== undefined) return;
    this.#ending = error ?? null;
    this.#unwatch();
    this.#notify();
  }

  /** Fails the body when `signal` aborts, or when it has waited `idleTimeoutMs` for any bytes at all. */
  watch(signal: AbortSignal | undefined, idleTimeoutMs: number): void {
    if (this.#ending !== undefined) return;
    this.#stopListening = onAbort(signal, () => this.#interrupt(abortedError(signal?.reason)));
    this.#idle = new IdleTimer(idleTimeoutMs, () => {
      const message = `The server sent nothing for ${idleTimeoutMs} ms. Raise idleTimeoutMs if the model needs longer.`;
      this.#interrupt(new ResponsesError(message, { kind: 'timeout', retryable: true }));
    });
    if (Number.isFinite(idleTimeoutMs) && !this.#wake) this.#readerTimer = setTimeout(() => this.#readAhead());
  }

  /** The next piece of text; `null` at the end; or `undefined` for now, with a call to `wake` to follow. */
  read(wake: () => void): string | null | undefined {
    if (this.#readerTimer !== undefined) this.#attend();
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

  /** Skips up to `maxSize` of white space, and shows the text that follows it without taking it. `''` at the end. */
  peek(maxSize: number): Promise<string> {
    return new Promise((resolve, reject) => {
      let skipped = 0;
      const look = (): void => {
        try {
          for (let chunk = this.read(look); chunk !== undefined; chunk = this.read(look)) {
            this.#unread = chunk?.trimStart() ?? '';
            if (this.#unread || chunk === null) return void resolve(this.#unread);
            skipped += chunk.length;
            if (skipped > maxSize) throw limitError('The reply', 'maxBodySize', maxSize);
          }
        } catch (error) {
          this.drop();
          reject(error);
        }
      };
      look();
    });
  }

  /** All of the text, or a `limit` error naming `limitName` as soon as there is more than `maxSize`. */
  async text(maxSize: number, limitName: SizeLimit): Promise<string> {
    const { text, error } = await this.gather(maxSize, limitName);
    if (error) throw error;
    return text;
  }

  /** As much of the text as comes within `waitMs`, and the error that cut it short, if one did. */
  gather(maxSize: number, limitName: SizeLimit, waitMs = Number.POSITIVE_INFINITY): Promise<Gathered> {
    return new Promise((resolve) => {
      const timer = new IdleTimer(waitMs, () => this.#interrupt());
      timer.startWaiting();
      const isTooLarge = tooLargeTest(maxSize);
      let text = '';
      const readOn = (): void => {
        try {
          for (let chunk = this.read(readOn); chunk !== null; chunk = this.read(readOn)) {
            if (chunk === undefined) return;
            text += chunk;
            if (isTooLarge(chunk)) throw limitError('The reply', limitName, maxSize);
          }
          resolve({ text });
        } catch (error) {
          this.drop();
          resolve({ text, error: brokenReplyError(error) });
        }
        timer.clear();
      };
      readOn();
    });
  }

  /** For the reader: stops reading, and drops the connection. */
  drop(): void {
    this.#wake = undefined;
    this.#unread = '';
    this.#interrupt();
  }

  /** For the reader: throws the rest away, and waits a moment for its end so that the connection can be used again. */
  drain(): void {
    if (this.#ending !== undefined) return;
    this.#unwatch();
    const timer = setTimeout(() => this.drop(), DRAIN_MS);
    timer.unref?.();
    // A source that always has more would never let the timer run.
    let allowance = HIGH_WATER_MARK;
    const discard = (): void => {
      while (this.#ending === undefined) {
        const text = this.read(discard);
        if (text === undefined) return;
        allowance -= text?.length ?? 0;
        if (allowance < 0) this.drop();
      }
      clearTimeout(timer);
    };
    discard();
  }

  /** Until somebody reads, the body fills by itself, so that a silent server is noticed. A full one waits for its reader. */
  #readAhead(): void {
    this.#unattended = true;
    this.#idle?.stopWaiting();
    if (this.#unread.length >= HIGH_WATER_MARK) return;
    this.#idle?.startWaiting(false);
    this.#producer.pull();
  }

  #attend(): void {
    clearTimeout(this.#readerTimer);
    this.#readerTimer = undefined;
    this.#unattended = false;
    this.#idle?.stopWaiting();
  }

  /** Ends the body before its producer has, and lets go of the connection. */
  #interrupt(error?: ResponsesError): void {
    if (this.#ending !== undefined) return;
    this.end(error);
    this.#producer.cancel();
  }

  #unwatch(): void {
    this.#attend();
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
