import { startTimer, type Timer } from '../core/abort.ts';

const KEEP_ALIVE = ': keep-alive\n\n';

/** Where the frames of an event stream come from. */
export interface FrameSource {
  /** The next frames, or `undefined` at the end. An empty string says that the source is alive, with nothing to show. */
  next(): Promise<string | undefined>;
  /** Called when the reader leaves. */
  cancel(): void | Promise<void>;
}

/** When a comment is sent to a reader that is waiting. */
export interface KeepAlive {
  /** How long the reader waits before it gets one. */
  afterMs: number;
  /**
   * `always` keeps proxies from hanging up, and also opens the body with a comment, since many frameworks hold the
   * headers back until its first bytes. `while-alive` needs a sign of life from the source, so that the reader's own
   * idle timer still finds a dead one.
   */
  when: 'always' | 'while-alive';
}

/** The body of an event stream. It asks for frames only while its reader is waiting, which passes backpressure on. */
export function sseBody(source: FrameSource, { afterMs, when }: KeepAlive): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let timer: Timer | undefined;
  let cancelled = false;

  function fillSilence(controller: ReadableStreamDefaultController<Uint8Array>): void {
    timer = startTimer(afterMs, () => {
      if (controller.desiredSize === 0) controller.enqueue(encoder.encode(KEEP_ALIVE));
      fillSilence(controller);
    });
  }

  async function nextText(): Promise<string | undefined> {
    const since = Date.now();
    for (;;) {
      const text = await source.next();
      if (text !== '' || cancelled) return text;
      if (Date.now() - since >= afterMs) return KEEP_ALIVE;
    }
  }

  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        if (when === 'always') controller.enqueue(encoder.encode(KEEP_ALIVE));
      },
      async pull(controller) {
        if (when === 'always') fillSilence(controller);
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
