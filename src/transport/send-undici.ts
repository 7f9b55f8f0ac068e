import type { Readable, Transform } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher as UndiciDispatcher } from 'undici';
import { Body } from './body.ts';
import { defaultDispatcher } from './default-dispatcher.ts';
import type { Dispatcher, Send } from './send.ts';

const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

export function sendWithUndici(custom?: Dispatcher): Send {
  const pending = custom ?? defaultDispatcher();
  return async (request, signal) => {
    // A dispatcher's own `request` is the one call that works alike in every version of undici.
    const dispatcher = (await pending) as UndiciDispatcher;
    const reply = await dispatcher.request({
      ...request,
      headers: { 'accept-encoding': 'gzip', ...request.headers },
      signal,
      // Our deadlines replace undici's, which give up at 300 s.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    const headers = flattenHeaders(reply.headers);
    return { status: reply.statusCode, headers, body: bodyOf(reply.body, headers['content-encoding']) };
  };
}

export function flattenHeaders(given: Record<string, string | string[] | undefined>): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(given)) {
    headers[name] = Array.isArray(value) ? value.join(', ') : (value ?? '');
  }
  return headers;
}

function bodyOf(wire: Readable, encoding = ''): Body {
  const decompressor = DECOMPRESSORS.get(encoding.toLowerCase())?.();
  const bytes = decompressor ? wire.pipe(decompressor) : wire;
  const decoder = new StringDecoder();
  const cancel = (): void => {
    wire.destroy();
    decompressor?.destroy();
  };
  const fail = (error: Error): void => {
    body.fail(error);
    cancel();
  };
  const body = new Body({ pull: () => bytes.resume(), cancel });
  bytes.on('data', (chunk: Buffer) => body.push(decoder.write(chunk)) || bytes.pause());
  bytes.on('end', () => body.end());
  wire.on('error', fail);
  decompressor?.on('error', fail);
  return body;
}
