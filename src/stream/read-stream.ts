import { resolveLimits } from '../core/limits.ts';
import { checkOptionNames } from '../core/option-checks.ts';
import { guardWarnings } from '../core/warning.ts';
import { usageError } from '../errors.ts';
import { httpInfo } from '../protocol/reply-headers.ts';
import { bodyOf, type Chunks } from '../transport/body/from-chunks.ts';
import { httpError } from '../transport/http-error.ts';
import { replyOf } from '../transport/send-fetch.ts';
import type { ReadStreamOptions } from './event-reader.ts';
import { ResponseStream } from './response-stream.ts';
import type { Connection } from './source.ts';

/**
 * Reads a Responses stream from a web `Response`, a web or Node stream, any iterable of bytes or strings, or the
 * whole text. It is checked, ordered and accumulated just as a client's stream is.
 *
 * @example
 * const response = await readStream(createReadStream('saved.sse')).final();
 */
export function readStream(source: Response | Chunks, options: ReadStreamOptions = {}): ResponseStream {
  checkOptionNames(options, { owner: 'readStream()', known: ['signal', 'limits', 'onWarning'] });
  const { signal, onWarning } = options;
  const limits = resolveLimits(options.limits);
  const connection = connect(source);
  if (signal?.aborted) connection.body.drop();
  const open = async (stop: AbortSignal): Promise<Connection> => {
    const { body, http } = connection;
    if (!http || http.status < 300) return connection;
    body.watch(stop, Number.POSITIVE_INFINITY);
    throw await httpError({ body, http }, limits.maxErrorBodySize);
  };
  return ResponseStream.of({ open }, { signal, limits, onWarning: onWarning && guardWarnings(onWarning) });
}

function connect(source: Response | Chunks): Connection {
  if (typeof source === 'string') return { body: bodyOf(source) };
  if (typeof source === 'object' && source !== null) {
    // Not `instanceof`: undici and test tools each have a Response class of their own.
    if ('bodyUsed' in source) {
      const { status, headers, body } = replyOf(source);
      return { body, http: httpInfo(status, headers) };
    }
    if ('getReader' in source || Symbol.asyncIterator in source || Symbol.iterator in source)
      return { body: bodyOf(source) };
  }
  throw usageError(
    'readStream() takes a Response, a stream, or an iterable of bytes or strings. Await a promise first.',
  );
}
