import { startTimer, type Timer } from '../core/abort.ts';
import { SSE_HEADERS } from '../emit/sse.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { framesOf } from './frames.ts';
import { checkArguments, type RelayOptions, type RelaySource } from './options.ts';

const KEEP_ALIVE = ': keep-alive\n\n';

/**
 * Turns a stream into a web `Response` that a browser reads with `readStream()`. It carries what the model wrote, and
 * withholds the prompt, the tools and the detail of any failure. Cancelling its body aborts the stream.
 *
 * @example
 * return relay(client.stream({ model, instructions, input }), { onError: console.error });
 */
export function relay<Result extends ModelResponse>(
  stream: RelaySource<Result>,
  options: RelayOptions<Result> = {},
): Response {
  return new Response(relayBody(stream, options), { headers: SSE_HEADERS });
}

/** Takes an event from the stream only when its own reader is waiting, which passes backpressure on. */
export function relayBody<Result extends ModelResponse>(
  stream: RelaySource<Result>,
  options: RelayOptions<Result>,
): ReadableStream<Uint8Array> {
  checkArguments(stream, options);
  const { keepAliveMs = 15_000 } = options;
  const frames = framesOf(stream, stream[Symbol.asyncIterator](), options);
  const encoder = new TextEncoder();
  let timer: Timer | undefined;
  let cancelled = false;

  function keepAlive(controller: ReadableStreamDefaultController<Uint8Array>): void {
    timer = startTimer(keepAliveMs, () => {
      if (controller.desiredSize === 0) controller.enqueue(encoder.encode(KEEP_ALIVE));
      keepAlive(controller);
    });
  }

  return new ReadableStream<Uint8Array>(
    {
      // Many frameworks hold the headers back until the body's first bytes.
      start: (controller) => controller.enqueue(encoder.encode(KEEP_ALIVE)),
      async pull(controller) {
        keepAlive(controller);
        const next = await frames.next().finally(() => clearTimeout(timer));
        if (cancelled) return;
        if (next.done) controller.close();
        else controller.enqueue(encoder.encode(next.value));
      },
      async cancel() {
        cancelled = true;
        clearTimeout(timer);
        stream.abort();
        // Running to the end is what tells the application how it ended.
        while (!(await frames.next()).done);
      },
    },
    { highWaterMark: 0 },
  );
}
