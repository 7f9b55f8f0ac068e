import type { Limits } from '../../core/limits.ts';
import type { Optional } from '../../core/optional.ts';
import type { WarningHandler } from '../../core/warning.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import type { Includable } from '../../protocol/request.ts';
import type { RetryInfo } from '../../transport/retry.ts';
import type { Dispatcher, Fetch } from '../../transport/types.ts';
import type { Middleware } from '../middleware/types.ts';
import type { PaceOptions } from '../pace/options.ts';

/** Settings that a client gives to all of its calls, and that one call can override. */
export interface SharedOptions {
  /**
   * Extra headers. Names are case-insensitive, and `null` removes a header that would be sent otherwise.
   *
   * @example
   * headers: { 'x-tenant': tenant.id, 'user-agent': null }
   */
  headers?: Record<string, string | null | undefined> | Headers | undefined;
  /**
   * Extra query parameters, such as Azure's `api-version`. `null` removes one.
   *
   * @example
   * query: { 'api-version': 'preview' }
   */
  query?: Record<string, string | number | boolean | null | undefined> | undefined;
  /** How often a failed attempt is made again. Default 2. */
  maxRetries?: number | undefined;
  /** The longest wait between attempts. If the server asks for more, the call fails at once. Default 60,000. */
  maxRetryDelayMs?: number | undefined;
  /** How long each attempt waits for the reply's headers. Default 600,000; `Infinity` for no deadline. */
  timeoutMs?: number | undefined;
  /** How long a reply's body may stay silent. Default 600,000; `Infinity` for no deadline. */
  idleTimeoutMs?: number | undefined;
  /**
   * Runs around each response, first to last from the outside in. A call's own runs inside the client's.
   *
   * @example
   * middleware: [(request, next) => next({ ...request, params: { ...request.params, store: false } })]
   */
  middleware?: readonly Middleware[] | undefined;
}

/** The last argument of every call. */
export interface CallOptions extends SharedOptions {
  /** Stops the call, its retries and its stream, with an `aborted` error. */
  signal?: AbortSignal | undefined;
}

/** The last argument of a call that runs no model. */
export type RequestOptions = Omit<CallOptions, 'middleware'>;

/** The last argument of a call that reads something stored. */
export interface LookupOptions extends RequestOptions {
  /**
   * Extra data to put in the reply.
   *
   * @example
   * client.retrieve(id, { include: ['file_search_call.results'] });
   */
  include?: readonly Includable[] | null | undefined;
}

/** An attempt that is about to be sent. */
export interface AttemptInfo {
  /** The HTTP method. */
  method: string;
  /** The URL, with credentials masked. */
  url: string;
  /** The headers, with credentials masked. */
  headers: Record<string, string>;
  /** Which attempt of the call this is, from 1. */
  attempt: number;
}

/** The options of `new ResponsesClient()`. */
export interface ClientOptions extends SharedOptions {
  /** Where the API lives, such as `http://localhost:8080/v1`. Default `OPENAI_BASE_URL`, else OpenAI. */
  baseURL?: string | URL | undefined;
  /**
   * The bearer token, or a function that gives a fresh one for each attempt. A local server needs none.
   * Default `OPENAI_API_KEY`, which goes only to OpenAI or to `OPENAI_BASE_URL`; `null` sends no key.
   *
   * @example
   * apiKey: async () => (await credential.getToken(scope)).token
   */
  apiKey?: string | null | (() => string | Promise<string>) | undefined;
  /** Sends requests with this instead of undici. */
  fetch?: Fetch | undefined;
  /**
   * An undici dispatcher, for your own proxy, TLS or pool settings.
   *
   * @example
   * dispatcher: new Agent({ connect: { ca: await readFile('company.pem') } })
   */
  dispatcher?: Dispatcher | undefined;
  /**
   * Caps on what a server can make the client hold.
   *
   * @example
   * limits: { maxBodySize: 512 * 1024 * 1024 }
   */
  limits?: Optional<Limits> | undefined;
  /**
   * Requests wait their turn when the server's replies show that a rate limit is near. Give your own numbers for a
   * server that shows none, or `false` to send everything at once.
   *
   * @example
   * new ResponsesClient({ pace: { requestsPerMinute: 500 } });
   */
  pace?: boolean | PaceOptions | undefined;
  /** Called before each attempt. */
  onRequest?: ((request: AttemptInfo) => void) | undefined;
  /**
   * Called when an attempt's headers arrive, whatever its status.
   *
   * @example
   * onReply: ({ status, requestId }, { attempt }) => log.info({ status, requestId, attempt })
   */
  onReply?: ((reply: HttpInfo, request: AttemptInfo) => void) | undefined;
  /** Called before the wait that comes before another attempt. */
  onRetry?: ((retry: RetryInfo) => void) | undefined;
  /**
   * Receives every warning. Without it, those that risk a wrong answer go to `console.warn`, once for each kind.
   *
   * @example
   * onWarning: ({ code, message }) => log.warn({ code }, message)
   */
  onWarning?: WarningHandler | undefined;
}
