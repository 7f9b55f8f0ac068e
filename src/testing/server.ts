import { isObject } from '../core/json.ts';
import { checkOptionNames, numberOption } from '../core/option-checks.ts';
import { excerpt, messageOf, usageError } from '../errors.ts';
import { type Listener, serve } from '../serve/listen.ts';
import { DIALECTS } from './dialects.ts';
import type { ScriptedServerOptions } from './options.ts';
import { RateLimiter } from './rate-limits.ts';
import { Rejection } from './rejection.ts';
import type { DetailedReply, Reply, ScriptedOutput } from './reply.ts';
import { type RecordedRequest, readRequest } from './request.ts';
import { ResponsesApi } from './responses-api.ts';

/** A Responses server that answers from a script. Reach it through `fetch`, a socket or msw. */
export interface ScriptedServer {
  /** Every request so far, refused ones too, oldest first. */
  readonly requests: readonly RecordedRequest[];
  /** The socket's address while listening. Before that, a stand-in for `fetch` and msw. */
  readonly baseURL: string;
  /** Options that point a client at this server: at its socket while listening, otherwise at its `fetch`. */
  readonly clientOptions: { baseURL: string; apiKey: string; fetch?: ScriptedServer['fetch'] };
  /** Answers in this process, whatever the URL's host. It also serves as a web request handler. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** Adds replies to a list, or puts them ahead of a script that is a function. */
  enqueue(...replies: Reply[]): void;
  /** Listens on 127.0.0.1, on a free port by default. Call `close()` when done. */
  listen(port?: number): Promise<ScriptedServer>;
  /** Stops listening and drops open connections. */
  close(): Promise<void>;
  /** Handlers for msw, given its `http` export. */
  handlers<Handler>(
    http: { all(path: string, resolver: (info: { request: Request }) => Promise<Response>): Handler },
    baseURL?: string,
  ): Handler[];
}

/**
 * Makes a Responses server for tests. `script` is a list with one reply for each request, or a function that answers
 * them all.
 *
 * ```ts
 * const server = scriptedServer([reply.functionCall('get_weather', { city: 'Paris' }), 'It is sunny.']);
 * const client = new ResponsesClient(server.clientOptions);
 * ```
 */
export function scriptedServer(
  script: readonly Reply[] | ((request: RecordedRequest) => Reply | Promise<Reply>) = [],
  options: ScriptedServerOptions = {},
): ScriptedServer {
  checkArguments(script, options);
  const queue = typeof script === 'function' ? [] : [...script];
  const requests: RecordedRequest[] = [];
  const api = new ResponsesApi(askScript, options);
  const limiter = new RateLimiter(options.rateLimits);
  let listener: Listener | undefined;

  async function askScript(request: RecordedRequest): Promise<DetailedReply | Response> {
    let next = queue.shift() ?? (typeof script === 'function' ? script : undefined);
    if (next === undefined) {
      throw new Rejection(`The script has no reply left for request ${requests.length}. Add one to it.`, {
        code: 'script_exhausted',
      });
    }
    while (typeof next === 'function') next = await next(request);
    if (next instanceof Response) return next;
    if (isOutput(next)) return { output: next };
    if (isObject(next) && isOutput(next.output)) return next;
    throw usageError('a reply must be a string, an item, a list of those, an object with `output`, or a Response.');
  }

  async function answer(request: RecordedRequest, wellFormed: boolean): Promise<Response> {
    try {
      if (!wellFormed) throw new Rejection('The body of your request is not a JSON object.', { code: 'invalid_json' });
      const intercepted = await options.intercept?.(request);
      if (intercepted) return intercepted;
      limiter.admit(request);
      return await api.answer(request);
    } catch (thrown) {
      // A 400, so that a failed assertion in a script shows at once and is not retried.
      const { error, status, headers } =
        thrown instanceof Rejection
          ? thrown
          : new Rejection(`The script failed: ${messageOf(thrown)}`, { code: 'script_failed' });
      return Response.json(api.dialect.errorBody(error, status), { status, headers });
    }
  }

  async function handle(request: Request, signal: AbortSignal = request.signal): Promise<Response> {
    const { recorded, wellFormed } = await readRequest(request, signal);
    const requestId = `req_${requests.push(recorded)}`;
    const response = await asFetchWould(signal, () => answer(recorded, wellFormed));
    if (response.type === 'error') return response;
    const headers = {
      'x-request-id': requestId,
      ...api.dialect.headers,
      ...limiter.headersFor(recorded),
      ...Object.fromEntries(response.headers),
    };
    return new Response(response.body, { status: response.status, headers });
  }

  const server: ScriptedServer = {
    requests,
    get baseURL() {
      // Nothing can listen on port 0, so a client that misses the mock reaches no other server.
      return `${listener?.url ?? 'http://127.0.0.1:0'}/v1`;
    },
    get clientOptions() {
      return { baseURL: server.baseURL, apiKey: 'scripted-key', ...(!listener && { fetch: server.fetch }) };
    },
    async fetch(input, init) {
      // The caller's own signal: that of a copied Request stops following it once the copy is collected.
      const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
      signal?.throwIfAborted();
      const response = await handle(new Request(input, init), signal);
      if (response.type === 'error') throw new TypeError('fetch failed', { cause: new Error('other side closed') });
      return response;
    },
    enqueue: (...replies) => void queue.push(...replies),
    async listen(port) {
      listener ??= await serve(handle, { port });
      return server;
    },
    async close() {
      await listener?.close();
      listener = undefined;
    },
    handlers: (http, baseURL = server.baseURL) => [
      // Handling fails only when the caller has left, which msw would log as a bug in the handler.
      http.all(`${baseURL.trim().replace(/\/+$/, '')}/*`, ({ request }) =>
        handle(request).catch(() => Response.error()),
      ),
    ],
  };
  return server;
}

function checkArguments(script: unknown, options: ScriptedServerOptions): void {
  checkOptionNames(options, {
    owner: 'A scripted server',
    known: ['dialect', 'strict', 'contextWindow', 'rateLimits', 'split', 'delayMs', 'files', 'intercept'],
  });
  const { dialect = 'openai', contextWindow } = options;
  if (contextWindow !== undefined) numberOption('contextWindow', contextWindow, 1);
  if (typeof script !== 'function' && !Array.isArray(script)) {
    throw usageError('A script is a list of replies or a function. Put a single reply in a list.');
  }
  if (!Object.hasOwn(DIALECTS, dialect)) {
    const known = Object.keys(DIALECTS).join(', ');
    throw usageError(`There is no dialect named "${excerpt(String(dialect))}". Choose one of: ${known}.`);
  }
}

function isOutput(value: unknown): value is ScriptedOutput {
  return [value].flat().every((item) => typeof item === 'string' || (isObject(item) && typeof item.type === 'string'));
}

/** Rejects with the signal's own reason as soon as it aborts. */
function asFetchWould(signal: AbortSignal, work: () => Promise<Response>): Promise<Response> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) return onAbort();
    signal.addEventListener('abort', onAbort, { once: true });
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', onAbort));
  });
}
