import { SSE_HEADERS } from '../emit/sse.ts';
import { usageError } from '../errors.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { RelayOptions, RelaySource } from './options.ts';
import { relayBody } from './web.ts';

/** The parts of Node's `ServerResponse` that a relay uses. Express's `res` and Fastify's `reply.raw` have them. */
export interface NodeResponse {
  readonly headersSent: boolean;
  readonly destroyed?: boolean;
  writeHead(status: number, headers: Record<string, string>): unknown;
  write(chunk: Uint8Array): boolean;
  end(): unknown;
  on(event: 'close' | 'drain', listener: () => void): unknown;
}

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
  const reader = relayBody(stream, options).getReader();
  let resume = (): void => {};
  let cancelling: Promise<void> | undefined;
  const cancel = (): Promise<void> => {
    cancelling ??= reader.cancel();
    resume();
    return cancelling;
  };
  if (response.destroyed) return cancel();
  // A failure to cancel is thrown below, where the same promise is awaited.
  response.on('close', () => cancel().catch(() => {}));
  response.on('drain', () => resume());

  try {
    if (!response.headersSent) response.writeHead(200, SSE_HEADERS);
    for (let chunk = await reader.read(); !chunk.done && !cancelling; chunk = await reader.read()) {
      if (response.write(chunk.value)) continue;
      await new Promise<void>((resolve) => {
        resume = resolve;
      });
    }
  } finally {
    response.end();
    await cancel();
  }
}
