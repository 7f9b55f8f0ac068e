import type { EventSourceMessage } from 'eventsource-parser';
import type { Timer } from '../../core/abort.ts';
import { asObjects, isObject } from '../../core/json.ts';
import { type Limits, limitError } from '../../core/limits.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import type { WireResponse } from '../../protocol/response.ts';
import { FrameReader } from '../../stream/decode/frame-reader.ts';
import type { Body } from '../../transport/body/body.ts';
import { invalidReply, reportedError } from '../failures.ts';
import { parseChunk } from './parse-chunk.ts';
import type { ReplyConverter } from './reply-converter.ts';

/** How long a server that has given its finish_reason gets to add usage and `[DONE]`. */
const USAGE_WAIT_MS = 5000;

/** Feeds a converter from an upstream body, which may be a stream or JSON whichever was asked for. */
export class ReplyReader {
  readonly #body: Body;
  readonly #converter: ReplyConverter;
  readonly #maxSize: number;
  readonly #frames: FrameReader;
  #size = 0;
  #sawDone = false;

  constructor(body: Body, converter: ReplyConverter, limits: Limits) {
    this.#body = body;
    this.#converter = converter;
    this.#maxSize = limits.maxBodySize;
    this.#frames = new FrameReader(limits, (frame) => this.#addFrame(frame));
  }

  /** Converts the next piece of the body. Gives the response after the last, and throws if the reply failed. */
  async advance(): Promise<WireResponse | undefined> {
    try {
      const text = await this.#read();
      if (text === null) {
        this.#body.drop();
        return this.#end();
      }
      this.#size += text.length;
      if (this.#size > this.#maxSize) throw limitError('The reply', 'maxBodySize', this.#maxSize);
      this.#frames.feed(text);
      if (!this.#sawDone) return undefined;
      this.#body.drain();
      return this.#converter.finish(true);
    } catch (error) {
      this.#body.drop();
      throw error;
    }
  }

  async #read(): Promise<string | null> {
    const { hasStopped } = this.#converter;
    let deadline: Timer | undefined;
    try {
      return await new Promise((resolve, reject) => {
        const attempt = (): void => {
          try {
            const text = this.#body.read(attempt);
            if (text !== undefined) resolve(text);
          } catch (error) {
            reject(error);
          }
        };
        if (hasStopped) deadline = setTimeout(() => resolve(null), USAGE_WAIT_MS);
        attempt();
      });
    } catch (error) {
      // Once the model has stopped, only its token counts can have been lost.
      const isWhole = hasStopped && !this.#converter.needsUsage;
      if (!isWhole || (error instanceof ResponsesError && error.kind === 'aborted')) throw error;
      return null;
    } finally {
      clearTimeout(deadline);
    }
  }

  #end(): WireResponse {
    const { json, sample } = this.#frames;
    if (json === undefined) {
      this.#frames.flush();
      if (!this.#frames.isEventStream) throw notChatError(sample);
      return this.#converter.finish(this.#sawDone);
    }
    const completion = parseChunk(json);
    if (!isObject(completion)) {
      if (json.trimEnd().endsWith('}')) throw notChatError(json);
      return this.#converter.finish(false);
    }
    this.#converter.add(completion);
    const hasMessage = asObjects(completion.choices).some((choice) => isObject(choice.message ?? choice.delta));
    if (!hasMessage) throw notChatError(json);
    return this.#converter.finish(true);
  }

  #addFrame({ event, data }: EventSourceMessage): void {
    if (this.#sawDone) return;
    const text = data.trim();
    const chunk = parseChunk(text);
    if (event?.trim() === 'error') throw reportedError(chunk ?? text);
    if (text === '[DONE]') this.#sawDone = true;
    else if (isObject(chunk)) this.#converter.add(chunk);
    // What is left is harmless if it is a ping, or the frame in which the stream was cut.
    else if (text && (event ?? 'message') === 'message' && !this.#frames.flushing) throw notChatError(text);
  }
}

function notChatError(text: string): ResponsesError {
  const message = `The upstream reply is not Chat Completions: check its URL, which usually ends in /v1. It began: ${excerpt(text)}`;
  return invalidReply(message);
}
