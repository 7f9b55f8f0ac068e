import { startTimer, type Timer } from '../core/abort.ts';
import { SSE_HEADERS } from '../emit/sse.ts';
import { usageError } from '../errors.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { type FrameSource, KEEP_ALIVE } from '../serve/sse-body.ts';
import { type NodeResponse, writeBody } from '../serve/write-response.ts';
import { frameSourceOf } from './frames.ts';
import { checkArguments, KEEP_ALIVE_MS, type RelayOptions, type RelaySource } from './options.ts';

/**
 * Does what `relay()` does, for a Node response. It resolves once the response is over, however it ended: a failure of
 * the stream goes to the browser and to `onError`.
 *
 * @example
 * await relayTo(res, client.stream({ model, instructions, input }), { onError: console.error });
 */
export async function relayTo<Result extends ModelResponse>(
  response: NodeResponse,
  stream: RelaySource<Result>,
  options: RelayOptions<Result> = {},
): Promise<void> {
  if (typeof response?.writeHead !== 'function')
    throw usageError('relayTo() takes a Node response, then a stream. For a web Response, use relay().');
  checkArguments(stream, options);
  // The frames go straight to the socket, since a web stream in between would cost a promise or more for each.
  const frames = withKeepAlive(frameSourceOf(stream, options), options.keepAliveMs ?? KEEP_ALIVE_MS, response);
  try {
    await writeBody(response, { status: 200, headers: SSE_HEADERS, ...frames });
  } catch (error) {
    // An `onError` that throws fails the body after its last event, which has told the browser of the failure.
    response.end();
    throw error;
  }
}

/** Opens with a comment, as `sseBody` does, and writes another whenever a frame has been awaited for `keepAliveMs`. */
function withKeepAlive(frames: FrameSource, keepAliveMs: number, response: NodeResponse): FrameSource {
  let hasOpened = false;
  let timer: Timer | undefined;
  const fillSilence = (): void => {
    // A socket that is full is not silent, and more comments would only pile up behind it.
    timer = startTimer(keepAliveMs, () => response.write(KEEP_ALIVE) && fillSilence());
  };
  return {
    async next() {
      if (!hasOpened) {
        hasOpened = true;
        return KEEP_ALIVE;
      }
      fillSilence();
      try {
        return await frames.next();
      } finally {
        clearTimeout(timer);
      }
    },
    cancel() {
      clearTimeout(timer);
      return frames.cancel();
    },
  };
}
