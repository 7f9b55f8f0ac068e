import { SSE_HEADERS } from '../emit/sse.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { sseBody } from '../serve/sse-body.ts';
import { frameSourceOf } from './frames.ts';
import { checkArguments, KEEP_ALIVE_MS, type RelayOptions, type RelaySource } from './options.ts';

/**
 * Turns a stream into a web `Response` that a browser reads with `readStream()`. It carries what the model wrote, and
 * withholds the prompt, raw reasoning, the tools and the detail of any failure. Cancelling its body aborts the stream.
 *
 * @example
 * return relay(client.stream({ model, instructions, input }), { onError: console.error });
 */
export function relay<Result extends ModelResponse>(
  stream: RelaySource<Result>,
  options: RelayOptions<Result> = {},
): Response {
  checkArguments(stream, options);
  const { keepAliveMs = KEEP_ALIVE_MS } = options;
  return new Response(sseBody(frameSourceOf(stream, options), keepAliveMs), { headers: SSE_HEADERS });
}
