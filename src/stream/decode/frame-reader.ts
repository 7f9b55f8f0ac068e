import { createParser, type EventSourceMessage, type EventSourceParser } from 'eventsource-parser';
import { isUtf16 } from '../../core/encoding.ts';
import { DEFAULT_LIMITS, type Limits, limitError, tooLargeTest } from '../../core/limits.ts';
import type { ResponsesError } from '../../errors.ts';
import { notResponsesError } from './foreign-reply.ts';
import { isJsonReply } from './reply-format.ts';

/** Enough for an error that was saved with its HTTP headers. */
const SAMPLE_LENGTH = 16 * 1024;
/** The parser builds an Error for each line that is no field, which takes as long as reading this many characters. */
const STRAY_LINE_WEIGHT = 1024;

/** How an event stream begins. */
const SSE_START = /^(?::|(?:data|event|id|retry)(?::|$))/;

/** Cuts the text of a reply into server-sent frames. A reply that is one JSON object instead is gathered whole. */
export class FrameReader {
  /** The start of the reply, which tells what it is. */
  sample = '';
  /** The reply so far, if it is JSON. */
  json: string | undefined;
  /** Whether the reply has ended, so that the frame being delivered may have been cut. */
  flushing = false;
  readonly #limits: Limits;
  readonly #parser: EventSourceParser;
  /** Comments and blank lines are not kept, so a low limit on events is no reason to refuse them. */
  readonly #maxUnframed: number;
  #isJsonTooLarge: ((piece: string) => boolean) | undefined;
  #received = 0;
  #receivedAtLastFrame = 0;
  #endedInCarriageReturn = false;

  constructor(limits: Limits, onFrame: (frame: EventSourceMessage) => void) {
    this.#limits = limits;
    this.#maxUnframed = Math.max(limits.maxEventSize, DEFAULT_LIMITS.maxEventSize);
    const tooLarge = (): ResponsesError => limitError('An event', 'maxEventSize', limits.maxEventSize);
    const onEvent = (frame: EventSourceMessage): void => {
      if (frame.data.length > limits.maxEventSize) throw tooLarge();
      this.#receivedAtLastFrame = this.#received;
      onFrame(frame);
    };
    this.#parser = createParser({
      maxBufferSize: limits.maxEventSize,
      onEvent,
      onError: (error) => {
        if (error.type === 'max-buffer-size-exceeded') throw tooLarge();
        this.#received += STRAY_LINE_WEIGHT;
        // Older builds of llama.cpp report a failure in a field of this name, and then end as if all were well.
        if (error.field === 'error' && error.value) onEvent({ event: 'error', data: error.value });
      },
    });
  }

  /** Whether the reply is an event stream, or was cut too soon to be anything else. */
  get isEventStream(): boolean {
    const cutField = ['data:', 'event:'].some((field) => field.startsWith(this.sample));
    return this.#receivedAtLastFrame > 0 || cutField || SSE_START.test(this.sample);
  }

  feed(chunk: string): void {
    // Servers pad a slow reply with white space. Trimming also takes a byte order mark.
    const text = this.sample ? chunk : chunk.trimStart();
    this.#received += chunk.length;
    if (!this.sample && isJsonReply(text)) this.json = '';
    if (this.#receivedAtLastFrame === 0 && this.sample.length < SAMPLE_LENGTH) {
      this.sample += text.slice(0, SAMPLE_LENGTH - this.sample.length);
      // Said at once, since a long text with no event in it would end in advice about limits.
      if (isUtf16(this.sample)) throw notResponsesError(this.sample);
    }

    if (this.json === undefined) {
      if (text) this.#feedLines(text);
      if (this.#received - this.#receivedAtLastFrame > this.#maxUnframed)
        throw limitError('The text since the last event', 'maxEventSize', this.#limits.maxEventSize);
    } else {
      this.json += text;
      const { maxBodySize } = this.#limits;
      this.#isJsonTooLarge ??= tooLargeTest(maxBodySize);
      if (this.#isJsonTooLarge(text)) throw limitError('The reply', 'maxBodySize', maxBodySize);
    }
  }

  /** Delivers a last frame that lacks its blank line. */
  flush(): void {
    this.flushing = true;
    this.#parser.feed('\n\n');
  }

  // The parser sits on a final CR in case an LF follows, which would hold an event back until the next one.
  #feedLines(text: string): void {
    const rest = this.#endedInCarriageReturn && text.startsWith('\n') ? text.slice(1) : text;
    this.#endedInCarriageReturn = text.endsWith('\r');
    this.#parser.feed(this.#endedInCarriageReturn ? `${rest}\n` : rest);
  }
}
