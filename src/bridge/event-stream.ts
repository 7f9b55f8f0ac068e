const KEEP_ALIVE_MS = 1000;

/**
 * A body that is made only as fast as it is read. `advance` waits for the upstream, pushes any frames that result
 * onto `frames`, and says whether the reply has ended.
 */
export function eventStream(
  frames: string[],
  advance: () => Promise<boolean>,
  onCancel: () => void,
): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let cancelled = false;
  return new ReadableStream(
    {
      async pull(controller) {
        const since = Date.now();
        let ended = false;
        while (frames.length === 0 && !ended && !cancelled) {
          ended = await advance();
          // The upstream is alive but has nothing to show yet, and the caller has an idle timer of its own.
          if (frames.length === 0 && Date.now() - since >= KEEP_ALIVE_MS) frames.push(': keep-alive\n\n');
        }
        if (cancelled) return;
        controller.enqueue(encoder.encode(frames.splice(0).join('')));
        if (ended) controller.close();
      },
      cancel() {
        cancelled = true;
        onCancel();
      },
    },
    { highWaterMark: 0 },
  );
}
