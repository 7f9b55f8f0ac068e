import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip, type Zlib } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { Body } from '../body/body.ts';
import { connectionError } from '../connection-error.ts';
import type { RawReply } from '../types.ts';

type Controller = Dispatcher.DispatchController;
type WireHeaders = Record<string, string | string[] | undefined>;

// undici's decompress interceptor prints an ExperimentalWarning in the user's process, and fails at a 1xx reply.
const DECOMPRESSORS = new Map<string | undefined, () => Transform & Zlib>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/**
 * Takes a reply from undici's parser straight into a `Body`. undici's `request` would put a Node stream in between,
 * which costs more for each event than all of our checking does.
 */
export class ReplyHandler implements Dispatcher.DispatchHandler {
  readonly #signal: AbortSignal;
  readonly #resolve: (reply: RawReply) => void;
  readonly #reject: (error: unknown) => void;
  readonly #decoder = new TextDecoder();
  #body: Body | undefined;
  #decompressor: (Transform & Zlib) | undefined;

  constructor(signal: AbortSignal, resolve: (reply: RawReply) => void, reject: (error: unknown) => void) {
    this.#signal = signal;
    this.#resolve = resolve;
    this.#reject = reject;
  }

  onRequestStart(controller: Controller): void {
    const abort = (): void => controller.abort(this.#signal.reason);
    if (this.#signal.aborted) abort();
    else this.#signal.addEventListener('abort', abort);
  }

  onResponseStart(controller: Controller, status: number, wireHeaders: WireHeaders): void {
    if (status < 200) return;
    const headers = flattenHeaders(wireHeaders);
    const decompressor = DECOMPRESSORS.get(headers['content-encoding']?.toLowerCase())?.();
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
        body.end(connectionError(error));
        cancel();
      });
    this.#body = body;
    this.#decompressor = decompressor;
    this.#resolve({ status, headers, body });
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    const wantsMore = this.#decompressor ? this.#decompressor.write(chunk) : this.#push(chunk);
    if (!wantsMore) controller.pause();
  }

  onResponseEnd(): void {
    (this.#decompressor ?? this.#body)?.end();
  }

  onResponseError(_: Controller, error: Error): void {
    this.#reject(error);
    // What was received before the break is still unpacked, and reaches the reader first.
    if (this.#decompressor?.writable) this.#decompressor.flush(() => this.#decompressor?.destroy(error));
    else this.#body?.end(connectionError(error));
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
