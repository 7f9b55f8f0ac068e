import { platform } from '#platform';
import { masked, redact, secretsIn, toolSecretsIn, withoutSecrets } from '../../core/secrets.ts';
import { amendError, ResponsesError } from '../../errors.ts';
import { attempt, type OffTheClock, type Reply } from '../../transport/attempt.ts';
import { type ErrorReply, readErrorReply } from '../../transport/http-error.ts';
import { backOff } from '../../transport/retry.ts';
import { sendWithFetch } from '../../transport/send-fetch.ts';
import type { HttpRequest, RawReply, Send } from '../../transport/types.ts';
import { PacedCall } from '../pace/paced-call.ts';
import { estimateTokens } from '../pace/token-estimate.ts';
import { requestHeaders } from '../settings/headers.ts';
import type { AttemptInfo } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';
import { type LastingEffect, unlessRepeatable } from './lasting-effect.ts';
import { remedyFor } from './remedies.ts';
import { type JsonInPieces, type Serializer, serialize } from './request-json.ts';

/** A request in the API's terms. */
export interface ApiRequest {
  method: HttpRequest['method'];
  /** From the base URL on, already encoded. */
  path: string;
  /** Arrays are sent as `name[]=a&name[]=b`. */
  query?: Record<string, string | number | boolean | readonly string[] | null | undefined>;
  /** Pairs that are added to the query as they are. */
  search?: [string, string][];
  body?: object;
  serialize?: Serializer;
  /** Makes a body that is not JSON, for each attempt. It calls `keepAlive` whenever some of it has been sent. */
  upload?: (keepAlive: () => void) => HttpRequest['body'];
  decoder?: HttpRequest['decoder'];
  stream?: boolean;
  /** The model whose rate limit it counts against. Without one it is not paced. */
  pacedAs?: string;
  /** Whether the body is a model's input, so that one that is too large is an overflow of the context. */
  isModelInput?: boolean;
  /** What must not happen twice. The request is sent again only if it surely had no effect. */
  lastingEffect?: LastingEffect;
  onResend?: HttpRequest['onResend'];
  /** What to add to the message when the server refuses the body. */
  adviseOnRejection?: () => string | undefined;
  /** Makes the error for a status that is not 2xx, where the client's wording and remedies would not fit. */
  wordRejection?: (reply: ErrorReply) => ResponsesError;
  /** Sends the request as a WebSocket handshake. */
  upgrade?: Send;
}

/** One request, through all of its attempts. */
export class HttpCall {
  readonly #settings: Settings;
  readonly #request: ApiRequest;
  readonly #body: string | JsonInPieces | undefined;
  readonly #query: [string, string][];
  readonly #pace: PacedCall | undefined;
  #headers: Record<string, string> = {};
  #attemptsMade = 0;
  /** Whether any of the latest attempt can have left this process. */
  #hasLeft = false;
  #toolSecrets: string[] | undefined;

  constructor(settings: Settings, request: ApiRequest) {
    this.#settings = settings;
    this.#request = request;
    this.#body = request.body && (request.serialize ?? serialize)(request.body);
    this.#query = queryPairs({ ...settings.query, ...request.query }).concat(request.search ?? []);
    const { pacer, maxRetryDelayMs, queueSignal } = settings;
    if (pacer && request.pacedAs !== undefined) {
      const tokens = estimateTokens(request.body, this.#body);
      this.#pace = new PacedCall(pacer, {
        model: request.pacedAs,
        query: this.#query,
        tokens,
        maxRetryDelayMs,
        queueSignal,
      });
    }
  }

  /** Makes attempts until one has a 2xx reply that `read` accepts. */
  async run<T>(read: (reply: Reply) => T | Promise<T>, signal = this.#settings.signal): Promise<T> {
    for (;;) {
      let reply: Reply | undefined;
      try {
        reply = await this.#send(signal);
        const { status } = reply.http;
        if ((status < 200 && status !== 101) || status >= 300) throw await this.#rejection(reply);
        return await read(reply);
      } catch (error) {
        if (!(error instanceof ResponsesError)) throw error;
        const unsent = !reply && (error.unsent || !this.#hasLeft);
        await this.backOff(amendError(error, { http: error.http ?? reply?.http, unsent }), signal);
      }
    }
  }

  /** Waits until the next attempt is due, or throws if `failure` is the last word. */
  backOff(failure: ResponsesError, signal?: AbortSignal): Promise<void> {
    const error = unlessRepeatable(this.failed(failure), this.#request.lastingEffect);
    const { maxRetries, maxRetryDelayMs, hooks } = this.#settings;
    const tokens = estimateTokens(this.#request.body, this.#body);
    return backOff(error, this.#attemptsMade, { maxRetries, maxRetryDelayMs, tokens, signal, onRetry: hooks.onRetry });
  }

  /** The credentials that the latest attempt sent, its tools' included. */
  get secrets(): string[] {
    this.#toolSecrets ??= toolSecretsIn(this.#body?.toString() ?? '');
    return [...secretsIn(this.#headers), ...secretsIn(Object.fromEntries(this.#query)), ...this.#toolSecrets];
  }

  /** The error to show for a failure of the latest attempt. The queue hears of it, in case it is a rate limit. */
  failed(error: ResponsesError): ResponsesError {
    this.#pace?.noteFailure(error);
    return this.redact(error);
  }

  redact(error: ResponsesError): ResponsesError {
    return redact(error, this.secrets);
  }

  async #send(signal: AbortSignal | undefined): Promise<Reply> {
    const { base, hooks, timeoutMs, idleTimeoutMs } = this.#settings;
    this.#attemptsMade++;
    this.#hasLeft = false;
    const onStart = (): void => {
      this.#hasLeft = true;
    };
    const send = async (stop: AbortSignal, offTheClock: OffTheClock, keepAlive: () => void): Promise<RawReply> => {
      const transport = this.#request.upgrade ?? transportFor(this.#settings);
      const makeHeaders = () =>
        requestHeaders(this.#settings, {
          accept: this.#request.stream ? 'text/event-stream' : 'application/json',
          ...(this.#body !== undefined && { 'content-type': 'application/json' }),
        });
      this.#headers = await makeHeaders();
      if (!stop.aborted && this.#pace?.goesAtOnce(this.#headers) === false) {
        this.#headers = await this.#pace.wait(this.#headers, makeHeaders, { signal: stop, offTheClock });
      }
      if (stop.aborted) throw stop.reason;
      hooks.onRequest?.(this.#describe());
      const { method, upload, decoder, lastingEffect, onResend } = this.#request;
      return transport(
        {
          method,
          origin: base.origin,
          path: this.#path(this.#query),
          headers: this.#headers,
          body: upload?.(keepAlive) ?? this.#body,
          decoder,
          isUnrepeatable: lastingEffect !== undefined,
          onStart,
          onResend,
        },
        stop,
      );
    };
    const reply = await attempt(base, send, { signal, timeoutMs, idleTimeoutMs });
    this.#pace?.noteReply(reply.http);
    hooks.onReply?.(reply.http, this.#describe());
    return reply;
  }

  async #rejection(reply: Reply): Promise<ResponsesError> {
    const mask = (text: string): string => withoutSecrets(text, this.secrets);
    const said = await readErrorReply(reply, this.#settings.limits.maxErrorBodySize, mask);
    if (this.#request.wordRejection) return this.#request.wordRejection(said);
    const { isModelInput, upload } = this.#request;
    const isAboutBytes = !isModelInput && (upload !== undefined || reply.http.status === 413);
    const error = isAboutBytes ? amendError(said.error, { contextOverflow: undefined }) : said.error;
    if (error.kind !== 'http' || error.contextOverflow) return error;
    const remedy =
      error.status === 400 || error.status === 422
        ? this.#request.adviseOnRejection?.()
        : remedyFor(error, this.#settings, `${this.#request.method} ${this.#settings.base.origin}${this.#path([])}`);
    return remedy ? amendError(error, {}, `${error.message.replace(/\.?$/, '.')} ${remedy}`) : error;
  }

  #path(query: [string, string][]): string {
    return this.#settings.base.path + this.#request.path + (query.length > 0 ? `?${new URLSearchParams(query)}` : '');
  }

  #describe(): AttemptInfo {
    const query = this.#query.flatMap(([name, value]) => Object.entries(masked({ [name]: value })));
    const url = this.#settings.base.origin + this.#path(query);
    return { method: this.#request.method, url, headers: masked(this.#headers), attempt: this.#attemptsMade };
  }
}

function transportFor({ fetch, dispatcher }: Settings): Send {
  return fetch ? sendWithFetch(fetch, dispatcher) : platform.createSend(dispatcher);
}

function queryPairs(query: NonNullable<ApiRequest['query']>): [string, string][] {
  return Object.entries(query).flatMap(([name, value]): [string, string][] => {
    if (value == null) return [];
    return Array.isArray(value) ? value.map((each) => [`${name}[]`, each]) : [[name, String(value)]];
  });
}
