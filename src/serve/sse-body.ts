import { startTimer, type Timer } from '../core/abort.ts';

export const KEEP_ALIVE = ': keep-alive\n\n';

/** Where the frames of an event stream come from. */
export interface FrameSource {
  /** The next frames, or `undefined` at the end. An empty string is skipped, and does not put a keep-alive off. */
  next(): Promise<string | undefined>;
  /** Called when the reader leaves. */
  cancel(): void | Promise<void>;
}

/**
 * The body of an event stream. It asks for frames only while its reader is waiting, which passes backpressure on.
 *
 * With `keepAliveMs`, a reader that has waited so long gets a comment, which keeps proxies from hanging up. The body
 * then also opens with one, since many frameworks hold the headers back until its first bytes.
 */
export function sseBody(source: FrameSource, keepAliveMs?: number): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let timer: Timer | undefined;
  let cancelled = false;

  function fillSilence(controller: ReadableStreamDefaultController<Uint8Array>): void {
    if (keepAliveMs === undefined) return;
    timer = startTimer(keepAliveMs, () => {
      if (controller.desiredSize === 0) controller.enqueue(encoder.encode(KEEP_ALIVE));
      fillSilence(controller);
    });
  }

  async function nextText(): Promise<string | undefined> {
    for (;;) {
      const text = await source.next();
      if (text !== '' || cancelled) return text;
    }
  }

  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        if (keepAliveMs !== undefined) controller.enqueue(encoder.encode(KEEP_ALIVE));
      },
      async pull(controller) {
        fillSilence(controller);
        const text = await nextText().finally(() => clearTimeout(timer));
        if (cancelled) return;
        if (text === undefined) controller.close();
        else controller.enqueue(encoder.encode(text));
      },
      cancel() {
        cancelled = true;
        clearTimeout(timer);
        return source.cancel();
      },
    },
    { highWaterMark: 0 },
  );
}
