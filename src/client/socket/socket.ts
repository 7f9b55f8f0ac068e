import { platform } from '#platform';
import { redact, toolSecretsIn } from '../../core/secrets.ts';
import { amendError, ResponsesError, usageError } from '../../errors.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import type { ResponseParams, WithExtras } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { isRetryableStatus, readServerError } from '../../protocol/server-error.ts';
import { ResponseStream } from '../../stream/response-stream.ts';
import type { Connection, StreamSource } from '../../stream/source.ts';
import { attempt } from '../../transport/attempt.ts';
import type { RawReply } from '../../transport/types.ts';
import { HttpCall } from '../call/http-call.ts';
import { checkParams } from '../call/mistakes.ts';
import { type Serializer, serialize } from '../call/request-json.ts';
import type { ResponsesClient } from '../client.ts';
import { Responder } from '../respond/responder.ts';
import { requestBody } from '../respond/response-request.ts';
import type { CallOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';
import { Multiplexer } from './multiplexer.ts';
import { SocketRequest } from './socket-request.ts';

/** A request over a WebSocket. */
export interface SocketParams extends ResponseParams {
  /**
   * `false` warms the server up: the response has no output, only an id to continue from.
   *
   * @example
   * const { id } = await socket.create({ model, instructions, tools, input: [], generate: false });
   */
  generate?: boolean | undefined;
}

/** The last argument of a request over a WebSocket. `timeoutMs` runs until its first event. */
export type SocketCallOptions = Pick<CallOptions, 'signal' | 'timeoutMs' | 'idleTimeoutMs' | 'middleware'>;

/** Opens a WebSocket. The handshake is a call like any other, with its retries, hooks and errors. */
export async function connect(client: ResponsesClient, settings: Settings): Promise<ResponsesSocket> {
  if (settings.fetch) {
    throw usageError('A WebSocket cannot go through the fetch option. Connect from a client that has none.');
  }
  const { dispatcher, limits } = settings;
  const multiplexer = new Multiplexer((listeners) =>
    platform.createSocket({ ...listeners, dispatcher, maxEventSize: limits.maxEventSize }),
  );
  const handshake = new HttpCall(settings, {
    method: 'GET',
    path: '/responses',
    upgrade: (request, signal) => multiplexer.socket.open(request, signal),
  });
  const http = await handshake.run(({ http, body }) => {
    if (http.status !== 101) {
      body.drop();
      throw new ResponsesError('The server does not take WebSocket connections. Use client.stream().', {
        kind: 'protocol',
      });
    }
    // From here on, the handshake's signal and deadline have no hold on the socket.
    body.end();
    return http;
  });
  return new ResponsesSocket(client, { ...settings, signal: undefined }, multiplexer, handshake, http);
}

/**
 * An open WebSocket, from `client.connect()`. It runs any number of requests, at the same time where the server can.
 * It never reconnects, and never sends a request twice.
 */
export class ResponsesSocket {
  readonly #responder: Responder;
  readonly #multiplexer: Multiplexer;
  readonly #handshake: HttpCall;
  readonly #http: HttpInfo;

  /** @internal */
  constructor(
    client: ResponsesClient,
    settings: Settings,
    multiplexer: Multiplexer,
    handshake: HttpCall,
    http: HttpInfo,
  ) {
    this.#responder = new Responder(client, settings, { source: this.#source.bind(this), checkOptions });
    this.#multiplexer = multiplexer;
    this.#handshake = handshake;
    this.#http = http;
  }

  /** Whether either side has closed it. To go on after that, call `client.connect()` again. */
  get closed(): boolean {
    return this.#multiplexer.ending !== undefined;
  }

  /** Asks for a response as a stream of events, as `client.stream()` does. */
  stream(params: WithExtras<SocketParams>, options?: SocketCallOptions): ResponseStream {
    const responder = this.#responder.with(options);
    checkSocketParams(params);
    return new ResponseStream((stage) => responder.stream(params, stage), responder.settings.signal);
  }

  /** Asks for a response and waits for all of it. */
  async create(params: WithExtras<SocketParams>, options?: SocketCallOptions): Promise<ModelResponse> {
    return this.stream(params, options).final();
  }

  /** Closes the socket. Requests that are still open fail with `aborted`. */
  close(): void {
    this.#multiplexer.close(new ResponsesError('The WebSocket was closed with close().', { kind: 'aborted' }));
  }

  /** @internal */
  get responder(): Responder {
    return this.#responder;
  }

  #source(settings: Settings, params: SocketParams, serializer: Serializer = serialize): StreamSource {
    const parentId = params.previous_response_id ?? undefined;
    const request = new SocketRequest(frameOf(params, serializer), parentId, settings);
    return {
      open: (stop) => this.#open(request, { ...settings, signal: stop }),
      explain: (error) =>
        redact(withStatus(error, request.status), [...this.#handshake.secrets, ...toolSecretsIn(request.frame)]),
    };
  }

  async #open(request: SocketRequest, settings: Settings): Promise<Connection> {
    if (this.#multiplexer.ending?.kind === 'aborted') {
      throw usageError('This WebSocket was closed with close(). Call connect() for a new one.');
    }
    const send = async (): Promise<RawReply> => {
      this.#multiplexer.submit(request);
      return { ...this.#http, body: await request.reply };
    };
    try {
      return await attempt(settings.base, send, settings);
    } catch (error) {
      request.abandon();
      if (request.sent || !(error instanceof ResponsesError) || error.kind !== 'timeout') throw error;
      const message = `No lane of the WebSocket came free within ${settings.timeoutMs} ms, so the request was not sent. Raise timeoutMs, or open another connection.`;
      throw amendError(error, { unsent: true }, message);
    }
  }
}

function checkOptions({ headers, query, maxRetries, maxRetryDelayMs }: CallOptions): void {
  if (headers || query) {
    throw usageError('A request over a WebSocket has no headers or query of its own. Pass them to connect().');
  }
  if (maxRetries || maxRetryDelayMs !== undefined) {
    throw usageError('A request over a WebSocket is never sent again. To retry the handshake, pass this to connect().');
  }
}

function checkSocketParams(params: SocketParams & { stream_id?: unknown }): void {
  checkParams(params);
  if (params.background) throw usageError('A background response cannot run over a WebSocket. Use client.stream().');
  if (params.stream_id !== undefined)
    throw usageError('Leave stream_id out: the socket chooses a lane for each request.');
}

function frameOf(params: SocketParams, serializer: Serializer): string {
  checkSocketParams(params);
  const httpOnly = { stream: undefined, stream_options: undefined, background: undefined };
  return serializer({ ...requestBody(params), ...httpOnly, type: 'response.create' }).toString();
}

/** A refusal carries the status that it would have had over HTTP. */
function withStatus(error: ResponsesError, status: number | undefined): ResponsesError {
  if (status === undefined || error.kind !== 'failed') return error;
  const retryable = error.retryable || (readServerError(error.body, { status }).retryable ?? isRetryableStatus(status));
  return amendError(error, { status, retryable });
}
