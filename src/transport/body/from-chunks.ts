import { usageError } from '../../errors.ts';
import type { ChunkDecoder } from '../types.ts';
import { Body } from './body.ts';
import { brokenReplyError } from './broken-reply.ts';

type Chunk = Uint8Array | string;

/** Bytes or text, whole or in pieces. */
export type Chunks = ReadableStream<Chunk> | AsyncIterable<Chunk> | Iterable<Chunk> | Chunk;

interface ChunkReader {
  read(): Promise<{ done?: boolean; value?: Chunk }>;
  cancel(): Promise<unknown>;
}

/** A `Body` that pulls from a web stream or an iterable, one chunk for each read. */
export function bodyOf(chunks: Chunks, onCancel?: () => void, given?: ChunkDecoder): Body {
  const reader = readerOf(chunks);
  // Made only for bytes, since React Native has text alone and may have no decoder.
  let decoder = given;
  const decode = (bytes: Uint8Array | undefined): string => {
    decoder ??= new TextDecoder();
    return decoder.decode(bytes, { stream: true });
  };
  let isReading = false;
  const body: Body = new Body({
    pull() {
      if (isReading) return;
      isReading = true;
      reader
        .read()
        .then(({ done, value }) => {
          isReading = false;
          if (done) body.end();
          else body.push(typeof value === 'string' ? value : decode(value));
        })
        .catch((error) => body.end(brokenReplyError(error)));
    },
    cancel() {
      reader.cancel().catch(() => {});
      onCancel?.();
    },
  });
  return body;
}

function readerOf(chunks: Chunks): ChunkReader {
  // Both are iterable, but by character and by number.
  if (typeof chunks === 'string' || ArrayBuffer.isView(chunks)) return readerOf([chunks]);
  if ('getReader' in chunks) {
    if (chunks.locked) throw usageError('This body has already been read. A body can be read once.');
    return chunks.getReader();
  }
  const iterator = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  return {
    read: async () => iterator.next(),
    async cancel() {
      // A Node stream's iterator would finish its pending read first, however long that takes.
      if ('destroy' in chunks && typeof chunks.destroy === 'function') chunks.destroy();
      await iterator.return?.();
    },
  };
}
