import { messageOf, type ResponsesError, usageError } from '../errors.ts';

/** How much of a file is read at once, and how much is handed to the connection at once. */
const READ_BYTES = 1024 * 1024;
const PIECE_BYTES = 64 * 1024;

/** One field of a form: a text, or a file with its name. */
export type FormField = [name: string, value: string] | [name: string, file: Blob, filename: string];

/**
 * A `multipart/form-data` body. `FormData` is not used, because it tells neither its length nor how far it has been
 * sent, and cannot be sent by undici without being held whole.
 */
export class Multipart {
  readonly contentType: string;
  readonly size: number;
  /** The size of the files alone. */
  readonly fileBytes: number;
  /** Set if a file could not be read. `fetch` would report that as a fault of the network. */
  failure: ResponsesError | undefined;
  readonly #parts: (Uint8Array<ArrayBuffer> | Blob)[];

  constructor(fields: readonly FormField[]) {
    const boundary = `form-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;
    const parts = fields.flatMap(([name, value, filename = '']) => {
      const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
      if (typeof value === 'string') return [`${head}\r\n\r\n${value}\r\n`];
      const type = value.type || 'application/octet-stream';
      return [`${head}; filename=${quoted(filename)}\r\nContent-Type: ${type}\r\n\r\n`, value, '\r\n'];
    });
    const encoder = new TextEncoder();
    this.#parts = [...parts, `--${boundary}--\r\n`].map((part) =>
      typeof part === 'string' ? encoder.encode(part) : part,
    );
    this.contentType = `multipart/form-data; boundary=${boundary}`;
    this.fileBytes = this.#parts.reduce((sum, part) => sum + ('size' in part ? part.size : 0), 0);
    this.size = this.#parts.reduce((sum, part) => sum + ('size' in part ? part.size : part.length), 0);
  }

  blob(): Blob {
    return new Blob(this.#parts);
  }

  /** The body from its start. `onTaken` hears how many bytes of the files the reader has taken so far. */
  stream(onTaken: (fileBytes: number) => void): ReadableStream<Uint8Array> {
    const pieces = this.#pieces(onTaken);
    return new ReadableStream(
      {
        async pull(controller) {
          const { done, value } = await pieces.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
      },
      { highWaterMark: 0 },
    );
  }

  async *#pieces(onTaken: (fileBytes: number) => void): AsyncGenerator<Uint8Array, void> {
    let taken = 0;
    for (const part of this.#parts) {
      if (!('size' in part)) {
        yield part;
        continue;
      }
      // A Blob's own stream gives one that is in memory as a single piece, which would show no progress.
      for (let start = 0; start < part.size; start += READ_BYTES) {
        const bytes = await this.#read(part.slice(start, start + READ_BYTES));
        for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES) {
          const piece = bytes.subarray(offset, offset + PIECE_BYTES);
          taken += piece.length;
          yield piece;
          onTaken(taken);
        }
      }
    }
  }

  async #read(slice: Blob): Promise<Uint8Array> {
    try {
      return new Uint8Array(await slice.arrayBuffer());
    } catch (cause) {
      const remedy = 'It may have changed since it was opened: open it again once it is written.';
      this.failure = usageError(`The file to upload cannot be read (${messageOf(cause)}). ${remedy}`, cause);
      throw this.failure;
    }
  }
}

/** As browsers write a name: in UTF-8, with only what could end the header escaped. */
function quoted(name: string): string {
  return `"${name.replace(/["\\\p{Cc}]/gu, encodeURIComponent)}"`;
}
