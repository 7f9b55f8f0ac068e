import { usageError } from '../errors.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { type NodeResponse, writeResponse } from '../serve/write-response.ts';
import type { RelayOptions, RelaySource } from './options.ts';
import { relay } from './web.ts';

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
  const relayed = relay(stream, options);
  try {
    await writeResponse(response, relayed);
  } catch (error) {
    // An `onError` that throws fails the body after its last event, which has told the browser of the failure.
    response.end();
    throw error;
  }
}
