import type { Timer } from '../../core/abort.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Limits } from '../../core/limits.ts';
import type { Body } from '../../transport/body/body.ts';
import { Decoder, type RawEvent } from './decoder.ts';
import { Orderer } from './orderer.ts';

const HOLD_MS = 50;
/** A busy process runs its timers before it reads its sockets, so the end of the wait is timed by itself. */
const LAST_LOOK_MS = 5;

interface FeedOptions {
  limits: Limits;
  /** The last number delivered before a resume. */
  cursor: number | undefined;
  /** The events that stand for a reply that came as one JSON object. */
  expand: (reply: JsonObject) => RawEvent[];
  /** Called when `next` has something new, after it has returned `undefined`. */
  wake: () => void;
}

/** The ordered events of one body. It reads only when it has none ready, which is the stream's backpressure. */
export class EventFeed {
  readonly #body: Body;
  readonly #options: FeedOptions;
  readonly #decoder: Decoder;
  readonly #orderer: Orderer;
  #ready: RawEvent[] = [];
  #position = 0;
  #ended = false;
  #error: unknown;
  #holdTimer: Timer | undefined;
  #heldLongEnough = false;

  constructor(body: Body, options: FeedOptions) {
    this.#body = body;
    this.#options = options;
    this.#orderer = new Orderer((event) => this.#ready.push(event), options.cursor);
    this.#decoder = new Decoder(options.limits, (event, data) => this.#orderer.push(event, data));
  }

  /** Whether a resume can rely on this server's numbers. */
  get trusted(): boolean {
    return this.#orderer.trusted;
  }

  /** The next event; `null` at the end; or `undefined` for now. A failure is thrown after the events before it. */
  next(): RawEvent | null | undefined {
    while (this.#position === this.#ready.length) {
      if (this.#error) throw this.#error;
      if (this.#ended) return null;
      this.#ready = [];
      this.#position = 0;
      if (!this.#receive()) {
        if (!this.#orderer.holding) return undefined;
        this.#holdTimer ??= this.#startHoldTimer();
        if (!this.#heldLongEnough) return undefined;
        // Only here, with nothing left to read: the missing event may have been waiting behind a slow consumer.
        this.#orderer.release();
      }
      if (this.#holdTimer && !this.#orderer.holding) this.#clearHoldTimer();
    }
    return this.#ready[this.#position++];
  }

  /** `finished` says that the server has nothing more to send, so that the connection is worth keeping. */
  close(finished: boolean): void {
    this.#clearHoldTimer();
    if (finished) this.#body.drain();
    else this.#body.drop();
  }

  /** Takes one step through the body. Returns false when it has to wait. */
  #receive(): boolean {
    try {
      const text = this.#read();
      if (text === undefined) return false;
      if (text === null) {
        const reply = this.#decoder.end();
        if (reply) this.#ready = this.#options.expand(reply);
      } else {
        this.#decoder.feed(text);
      }
      this.#ended = text === null || this.#decoder.done;
    } catch (error) {
      this.#error = error;
    }
    if (this.#ended || this.#error) this.#orderer.release();
    return true;
  }

  #read(): string | null | undefined {
    try {
      return this.#body.read(this.#options.wake);
    } catch (error) {
      this.#decoder.flush();
      throw error;
    }
  }

  #startHoldTimer(): Timer {
    const expire = (): void => {
      this.#heldLongEnough = true;
      this.#options.wake();
    };
    return setTimeout(() => {
      this.#holdTimer = setTimeout(expire, LAST_LOOK_MS);
    }, HOLD_MS - LAST_LOOK_MS);
  }

  #clearHoldTimer(): void {
    clearTimeout(this.#holdTimer);
    this.#holdTimer = undefined;
    this.#heldLongEnough = false;
  }
}
