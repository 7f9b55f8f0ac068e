import { checkOptionNames, numberOption } from '../core/option-checks.ts';
import { type ResponsesError, usageError } from '../errors.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { ResponseStream } from '../stream/response-stream.ts';

export const KEEP_ALIVE_MS = 15_000;

/** The stream of one response, as `stream()`, `parseStream()`, `resume()` and `readStream()` give it. */
export interface RelaySource<Result extends ModelResponse = ModelResponse>
  extends Pick<ResponseStream, typeof Symbol.asyncIterator | 'snapshot' | 'abort'> {
  /** The finished response. */
  final(): Promise<Result>;
  /** @internal */
  readonly summaryRequested?: boolean | undefined;
}

/** What a relay lets through, and what it tells your server. */
export interface RelayOptions<Result extends ModelResponse = ModelResponse> {
  /**
   * More to let through, untouched: an item or a withheld event by its type (`mcp_list_tools`, `acme:trace`), or one
   * field as `type.field` (`file_search_call.results`, `response.metadata`). Raw reasoning is `reasoning.content`.
   *
   * @example
   * include: ['file_search_call.results', 'response.metadata']
   */
  include?: readonly string[] | undefined;
  /** How long a silence may last before a comment is sent to keep proxies from hanging up. Default: 15,000. */
  keepAliveMs?: number | undefined;
  /** Gets the whole response. The browser hears of the end once this has resolved, and of a failure if it throws. */
  onResponse?: ((response: Result) => unknown) | undefined;
  /** Gets the original failure, of which the browser sees only an outline. A browser that left is `aborted`. */
  onError?: ((error: ResponsesError) => unknown) | undefined;
}

export function checkArguments(stream: RelaySource, options: Pick<RelayOptions, 'include' | 'keepAliveMs'>): void {
  // An agent's turn is iterable too, but holds several responses, and a reader would stop after the first.
  if (typeof stream?.abort !== 'function' || !('snapshot' in stream)) {
    throw usageError(
      'A relay takes the stream of one response, as client.stream() gives it. Await a promise first. For a turn, use relayTurn().',
    );
  }
  try {
    checkOptions(options);
  } catch (error) {
    // The request is already under way, and nobody is going to read its answer.
    stream.abort();
    throw error;
  }
}

function checkOptions(options: Pick<RelayOptions, 'include' | 'keepAliveMs'>): void {
  checkOptionNames(options, { owner: 'A relay', known: ['include', 'keepAliveMs', 'onResponse', 'onError'] });
  const { include = [], keepAliveMs = 1 } = options;
  if (!Array.isArray(include) || !include.every((name) => typeof name === 'string'))
    throw usageError("include must be a list of names, such as ['response.metadata'].");
  numberOption('keepAliveMs', keepAliveMs, 1);
}
