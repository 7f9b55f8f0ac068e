import type { IncomingMessage } from 'node:http';

/** The body of a request, which is taken from the socket only as fast as it is read. */
export class Upload {
  readonly body: ReadableStream<Uint8Array>;
  /** Whether the body has proved larger than its limit. Reading it then fails. */
  isTooLarge: boolean;
  readonly #incoming: IncomingMessage;
  readonly #chunks: AsyncIterator<Uint8Array>;

  constructor(incoming: IncomingMessage, maxBytes: number) {
    this.isTooLarge = Number(incoming.headers['content-length']) > maxBytes;
    this.#incoming = incoming;
    // Destroying the request would take the socket with it, before the reply has gone out.
    this.#chunks = incoming.iterator({ destroyOnReturn: false });
    let size = 0;
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      const { done, value } = await this.#chunks.next();
      if (done) return controller.close();
      size += value.length;
      this.isTooLarge = size > maxBytes;
      if (this.isTooLarge) throw new RangeError(`The request body is over ${maxBytes} bytes.`);
      controller.enqueue(value);
    };
    this.body = new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  /** Throws away what has not been read, as it comes. */
  discardRest(): void {
    void this.#chunks.return?.().then(() => this.#incoming.resume());
  }
}
