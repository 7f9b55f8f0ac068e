import { createParser, type EventSourceMessage, type EventSourceParser } from 'eventsource-parser';
import { excerpt, ResponsesError } from '../errors.ts';
import { isObject, type JsonObject, tryParseJson } from '../protocol/json.ts';
import { type Limits, limitError } from '../protocol/limits.ts';
import { notResponsesError, parseJsonBody } from './json-body.ts';

/** An event as it was sent: it has a type, and nothing else has been checked. */
export type RawEvent = JsonObject & { type: string };

const SAMPLE_LENGTH = 256;
const SSE_START = /^(?::|(?:data|event|id|retry)(?::|$))/;

/** Turns the text of a reply into events. A reply that is one JSON object instead is handed over whole. */
export class Decoder {
  /** Whether the server has said `[DONE]`. */
  done = false;
  readonly #limits: Limits;
  readonly #onEvent: (event: RawEvent, data: string) => void;
  readonly #parser: EventSourceParser;
  /** The start of the reply, which tells what it is. */
  #sample = '';
  #json: string | undefined;
  #sawFrame = false;
  #endedInCarriageReturn = false;
  #flushing = false;

  constructor(limits: Limits, onEvent: (event: RawEvent, data: string) => void) {
    this.#limits = limits;
    this.#onEvent = onEvent;
    this.#parser = createParser({
      maxBufferSize: limits.maxEventSize,
      onEvent: (frame) => this.#decode(frame),
      onError: (error) => {
        if (error.type === 'max-buffer-size-exceeded') throw this.#tooLarge();
      },
    });
  }

  feed(chunk: string): void {
    // Servers pad a slow reply with white space. Trimming also takes a byte order mark.
    const text = this.#sample ? chunk : chunk.trimStart();
    if (!text) return;
    // Content types lie too often to decide by.
    if (!this.#sample && text.startsWith('{')) this.#json = '';
    if (!this.#sawFrame && this.#sample.length < SAMPLE_LENGTH) this.#sample += text.slice(0, SAMPLE_LENGTH);

    if (this.#json === undefined) {
      this.#feedLines(text);
      return;
    }
    this.#json += text;
    const { maxBodySize } = this.#limits;
    if (this.#json.length > maxBodySize) throw limitError('The reply', 'maxBodySize', maxBodySize);
  }

  /** Delivers a last frame that lacks its blank line, if it is whole. */
  flush(): void {
    this.#flushing = true;
    this.#parser.feed('\n\n');
  }

  /** Call at a clean end. Returns the reply if it was one JSON object, and throws if it was neither that nor SSE. */
  end(): JsonObject | undefined {
    if (this.#json !== undefined) return parseJsonBody(this.#json);
    this.flush();
    const cutField = ['data:', 'event:'].some((field) => field.startsWith(this.#sample));
    if (this.#sawFrame || cutField || SSE_START.test(this.#sample)) return undefined;
    throw notResponsesError(this.#sample);
  }

  // The parser sits on a final CR in case an LF follows, which would hold an event back until the next one.
  #feedLines(text: string): void {
    const rest = this.#endedInCarriageReturn && text.startsWith('\n') ? text.slice(1) : text;
    this.#endedInCarriageReturn = text.endsWith('\r');
    this.#parser.feed(this.#endedInCarriageReturn ? `${rest}\n` : rest);
  }

  #decode({ data, event: name }: EventSourceMessage): void {
    if (this.done) return;
    if (data.length > this.#limits.maxEventSize) throw this.#tooLarge();
    this.#sawFrame = true;
    const value = data === '[DONE]' ? undefined : tryParseJson(data);
    const regular = isObject(value) && typeof value.type === 'string' && name !== 'error';
    // The test above is all that RawEvent promises.
    const event = regular ? (value as RawEvent) : this.#decodeIrregular(value, data.trim(), name?.trim());
    if (event) this.#onEvent(event, data);
  }

  #decodeIrregular(value: unknown, data: string, name: string | undefined): RawEvent | undefined {
    if (data === '[DONE]') {
      this.done = true;
      return undefined;
    }
    // The stream was cut inside this frame, which is a truncation rather than bad JSON.
    if (this.#flushing && value === undefined && (name !== 'error' || data.startsWith('{'))) return undefined;
    const named = name !== undefined && name !== 'message';
    if (isObject(value)) {
      if (name === 'error' && (value.type === 'error' || value.type === 'response.failed'))
        return { ...value, type: value.type };
      if (value.error) return { ...value, type: 'error' };
      if (name === 'error') return { type: 'error', error: value };
      if (named) return { ...value, type: name };
      if (Object.keys(value).length === 0) return undefined;
      throw notResponsesError(data, value);
    }
    if (name === 'error') return { type: 'error', message: typeof value === 'string' ? value : data };
    if (!data) return undefined;
    if (named && !name.startsWith('response.')) return { type: name, data };
    throw new ResponsesError(`The server sent an event that is not a JSON object: ${excerpt(data)}`, {
      kind: 'protocol',
    });
  }

  #tooLarge(): ResponsesError {
    return limitError('An event', 'maxEventSize', this.#limits.maxEventSize);
  }
}
