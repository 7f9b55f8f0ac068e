import type { Transform } from 'node:stream';
import type { Zlib } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { Body } from '../body/body.ts';
import { brokenReplyError } from '../body/broken-reply.ts';
import type { ChunkDecoder, RawReply } from '../types.ts';

type Controller = Dispatcher.DispatchController;
type WireHeaders = Record<string, string | string[] | undefined>;

// undici's decompress interceptor prints an ExperimentalWarning in the user's process, and fails at a 1xx reply.
const DECOMPRESSORS = new Map<string | undefined, 'createUnzip' | 'createBrotliDecompress'>([
  ['gzip', 'createUnzip'],
  ['x-gzip', 'createUnzip'],
  ['deflate', 'createUnzip'],
  ['br', 'createBrotliDecompress'],
]);

/**
 * Takes a reply from undici's parser straight into a `Body`. undici's `request` would put a Node stream in between,
 * which costs more for each event than all of our checking does.
 */
export class ReplyHandler implements Dispatcher.DispatchHandler {
  readonly #signal: AbortSignal;
  readonly #resolve: (reply: RawReply) => void;
  readonly #reject: (error: unknown) => void;
  readonly #onStart: (() => void) | undefined;
  readonly #successDecoder: ChunkDecoder | undefined;
  #decoder: ChunkDecoder = new TextDecoder();
  #body: Body | undefined;
  #isEmpty = true;
  #decompressor: (Transform & Zlib) | undefined;

  constructor(
    signal: AbortSignal,
    resolve: (reply: RawReply) => void,
    reject: (error: unknown) => void,
    onStart?: () => void,
    successDecoder?: ChunkDecoder,
  ) {
    this.#signal = signal;
    this.#resolve = resolve;
    this.#reject = reject;
    this.#onStart = onStart;
    this.#successDecoder = successDecoder;
  }

  onRequestStart(controller: Controller): void {
    if (!this.#signal.aborted) this.#onStart?.();
    const abort = (): void => controller.abort(this.#signal.reason);
    if (this.#signal.aborted) abort();
    else this.#signal.addEventListener('abort', abort);
  }

  onResponseStart(controller: Controller, status: number, wireHeaders: WireHeaders): void {
    if (status < 200) return;
    if (status < 300 && this.#successDecoder) this.#decoder = this.#successDecoder;
    const headers = flattenHeaders(wireHeaders);
    const create = DECOMPRESSORS.get(headers['content-encoding']?.toLowerCase());
    // zlib is loaded only here, which keeps it out of the time that importing the package takes.
    const decompressor = create && process.getBuiltinModule('node:zlib')[create]();
    const cancel = (): void => {
      controller.abort(new Error('The reader left.'));
      decompressor?.destroy();
    };
    const body = new Body({ pull: () => (decompressor ?? controller).resume(), cancel });
    decompressor
      ?.on('data', (chunk: Buffer) => this.#push(chunk) || decompressor.pause())
      .on('drain', () => controller.resume())
      .on('end', () => body.end())
      .on('error', (error) => {
        body.end(brokenReplyError(error));
        cancel();
      });
    this.#body = body;
    this.#decompressor = decompressor;
    this.#resolve({ status, headers, body });
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    this.#isEmpty = false;
    const wantsMore = this.#decompressor ? this.#decompressor.write(chunk) : this.#push(chunk);
    if (!wantsMore) controller.pause();
  }

  onResponseEnd(): void {
    // A reply with no content, such as a 204, can still be labelled gzip, and zlib would take it for a cut one.
    if (this.#isEmpty) this.#decompressor?.destroy();
    (this.#decompressor?.writable ? this.#decompressor : this.#body)?.end();
  }

  onResponseError(_: Controller, error: Error): void {
    this.#reject(error);
    // What was received before the break is still unpacked, and reaches the reader first.
    if (this.#decompressor?.writable) this.#decompressor.flush(() => this.#decompressor?.destroy(error));
    else this.#body?.end(brokenReplyError(error));
  }

  #push(bytes: Buffer): boolean | undefined {
    return this.#body?.push(this.#decoder.decode(bytes, { stream: true }));
  }
}

export function flattenHeaders(given: WireHeaders): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(given)) {
    headers[name] = Array.isArray(value) ? value.join(', ') : (value ?? '');
  }
  return headers;
}
