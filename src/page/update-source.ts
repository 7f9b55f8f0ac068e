import { createParser } from 'eventsource-parser';
import { onAbort } from '../core/abort.ts';
import { asObject, tryParseJson } from '../core/json.ts';
import { abortedError, ResponsesError } from '../errors.ts';
import type { FailureOutline, TurnUpdate } from '../transcript/updates.ts';
import { notATurnError, turnDecoder } from '../transcript/wire.ts';

/** Enough for an outline of a failure. The rest of an error page is of no use. */
const MAX_REJECTION_LENGTH = 4096;

/** A frame holds at most one entry, which can have pictures in it. */
const MAX_FRAME_LENGTH = 128 * 2 ** 20;

/** The updates in the body of a response. */
export class UpdateSource {
  readonly #response: Response;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  readonly #decoder = new TextDecoder();
  readonly #decode = turnDecoder();
  readonly #parser = createParser({
    maxBufferSize: MAX_FRAME_LENGTH,
    onEvent: ({ data }) => this.#frames.push(data),
    onError({ type }) {
      if (type !== 'max-buffer-size-exceeded') return;
      throw new ResponsesError('A part of the turn is too large to read.', { kind: 'limit' });
    },
  });
  readonly #stopListening: () => void = () => {};
  #frames: string[] = [];
  /** Why the reading was stopped from outside. */
  aborted: ResponsesError | undefined;

  constructor(response: Response, signal: AbortSignal | undefined) {
    this.#response = response;
    this.#reader = response.body?.getReader();
    if (signal?.aborted) this.abort(signal.reason);
    else this.#stopListening = onAbort(signal, () => this.abort(signal?.reason));
  }

  /** The updates in the next piece of the body. A body that ends is an error, since the caller stops at the turn's end. */
  async read(): Promise<TurnUpdate[]> {
    const { status, headers } = this.#response;
    if (status !== 200) throw await this.#rejection();
    const text = await this.#text();
    if (text === undefined) {
      if (!/^(text\/event-stream|$)/.test(headers.get('content-type') ?? '')) throw notATurnError();
      throw new ResponsesError('The connection ended before the turn did.', { kind: 'truncated', retryable: true });
    }
    this.#frames = [];
    this.#parser.feed(text);
    try {
      return this.#frames.flatMap((data) => this.#decode(data) ?? []);
    } catch (thrown) {
      throw notATurnError(thrown);
    }
  }

  abort(reason?: unknown): void {
    this.aborted ??= abortedError(reason);
    this.close();
  }

  close(): void {
    this.#stopListening();
    this.#reader?.cancel().catch(() => {});
  }

  async #text(): Promise<string | undefined> {
    const chunk = await this.#reader?.read().catch((cause) => {
      // The page may have given its signal to fetch() alone.
      if (this.aborted || asObject(cause).name === 'AbortError') throw this.aborted ?? abortedError(cause);
      throw new ResponsesError('The connection broke before the turn had ended.', {
        kind: 'connection',
        retryable: true,
        cause,
      });
    });
    if (this.aborted) throw this.aborted;
    return chunk?.value && this.#decoder.decode(chunk.value, { stream: true });
  }

  async #rejection(): Promise<ResponsesError> {
    const { status } = this.#response;
    if (status === 204)
      return new ResponsesError('There is no turn to read.', { kind: 'http', status, code: 'no_turn' });
    let body = '';
    for (
      let text = await this.#text();
      text !== undefined && body.length < MAX_REJECTION_LENGTH;
      text = await this.#text()
    ) {
      body += text;
    }
    const { type, error } = asObject(tryParseJson(body));
    // That is the ending of a turn which the server could not start.
    if (type === 'error' && asObject(error).kind) return failureOf(error as FailureOutline, status);
    const retryable = status === 429 || status >= 500;
    return new ResponsesError(`The server answered with the status ${status}.`, { kind: 'http', status, retryable });
  }
}

export function failureOf(
  { message, kind, code, retryable, retry_after_ms }: FailureOutline,
  status?: number,
): ResponsesError {
  const contextOverflow = code === 'context_length_exceeded' || undefined;
  return new ResponsesError(message, { kind, code, retryable, retryAfterMs: retry_after_ms, contextOverflow, status });
}
