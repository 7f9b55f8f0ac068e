import type { EventSourceMessage } from 'eventsource-parser';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import type { Limits } from '../../core/limits.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import { hasEventPerLine, notResponsesError } from './foreign-reply.ts';
import { FrameReader } from './frame-reader.ts';
import { parseJsonBody } from './json-body.ts';

/** An event as it was sent: it has a type, and nothing else has been checked. */
export type RawEvent = JsonObject & { type: string };

/** Turns the text of a reply into events. A reply that is one JSON object instead is handed over whole. */
export class Decoder {
  /** Whether the server has said `[DONE]`. */
  done = false;
  readonly #onEvent: (event: RawEvent, data: string) => void;
  readonly #frames: FrameReader;

  constructor(limits: Limits, onEvent: (event: RawEvent, data: string) => void) {
    this.#onEvent = onEvent;
    this.#frames = new FrameReader(limits, (frame) => this.#decode(frame));
  }

  feed(chunk: string): void {
    this.#frames.feed(chunk);
  }

  /** Delivers a last frame that lacks its blank line, if it is whole. */
  flush(): void {
    this.#frames.flush();
  }

  /** Call at a clean end. Returns the reply if it was one JSON object, and throws if it was neither that nor SSE. */
  end(): JsonObject | undefined {
    if (this.#frames.json !== undefined) return parseJsonBody(this.#frames.json);
    this.flush();
    if (this.#frames.isEventStream) return undefined;
    throw notResponsesError(this.#frames.sample);
  }

  #decode({ data, event: name }: EventSourceMessage): void {
    if (this.done) return;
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
    if (value === undefined && hasEventPerLine(data)) {
      throw new ResponsesError(
        'The events have no blank lines between them, so they read as one. Put an empty line after each, or keep whatever saved or passed them on from dropping empty lines.',
        { kind: 'protocol' },
      );
    }
    // The stream was cut inside this frame, which is a truncation rather than bad JSON.
    if (this.#frames.flushing && value === undefined && (name !== 'error' || data.startsWith('{'))) return undefined;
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
}
