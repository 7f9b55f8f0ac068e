import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault } from './reply.ts';

export interface Delivery {
  /** The caller's departure, which fails the body. */
  signal: AbortSignal;
  /** What happens after the last chunk. Default: the body ends. */
  ending?: Fault['kind'];
  /** The pause before each chunk but the first. */
  delayMs?: number;
  /** Ends the body early, with no error. */
  stop?: AbortSignal;
  /** Called when the last chunk is handed over. */
  onLastChunk?: () => void;
}

/** A body that gives one chunk for each read, so that a fault comes only after all that precedes it was read. */
export function pacedBody(chunks: (string | Uint8Array)[], delivery: Delivery): ReadableStream<Uint8Array> {
  const { signal, ending = 'end', delayMs, stop, onLastChunk } = delivery;
  const over = new AbortController();
  let next = 0;
  return new ReadableStream(
    {
      start(controller) {
        const onAbort = (source: AbortSignal | undefined, act: () => void): void => {
          const end = (): void => {
            if (!over.signal.aborted) act();
            over.abort();
          };
          if (source?.aborted) end();
          else source?.addEventListener('abort', end, { signal: over.signal });
        };
        onAbort(signal, () => controller.error(signal.reason));
        onAbort(stop, () => controller.close());
      },
      async pull(controller) {
        if (delayMs && next > 0) await sleep(delayMs, undefined, { signal: over.signal });
        const chunk = chunks[next++];
        if (chunk !== undefined) {
          if (next === chunks.length) onLastChunk?.();
          return controller.enqueue(typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
        }
        if (ending === 'stall') return;
        over.abort();
        if (ending === 'cut') controller.error(new TypeError('terminated', { cause: new Error('other side closed') }));
        else controller.close();
      },
      cancel: () => over.abort(),
    },
    { highWaterMark: 0 },
  );
}
