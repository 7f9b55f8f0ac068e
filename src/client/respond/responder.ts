import { unlessAborted } from '../../core/abort.ts';
import { copyData, definedFields, isObject } from '../../core/json.ts';
import { ResponsesError, usageError } from '../../errors.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import { asksForSummary } from '../../protocol/reasoning.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { CompactedResponse, CompactParams } from '../../protocol/resources.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { modelResponse, statusOf, withHttp } from '../../stream/accumulate/model-response.ts';
import type { Stage } from '../../stream/sequence.ts';
import type { StreamSource } from '../../stream/source.ts';
import { cancelAbandoned } from '../background/cancel-abandoned.ts';
import { checkParams } from '../call/mistakes.ts';
import type { Serializer } from '../call/request-json.ts';
import type { ResponsesClient } from '../client.ts';
import { addLayers, type Layers, runLayers } from '../middleware/layers.ts';
import type { ModelRequest } from '../middleware/types.ts';
import type { CallOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';
import { accumulatorOptions, overrideSettings } from '../settings/settings.ts';
import { compact } from './compact.ts';
import { createResponse, faultOfAnswer } from './create.ts';
import type { Delivery } from './delivery.ts';
import { respondInFull } from './respond-in-full.ts';
import { traitsOf } from './server-traits.ts';
import { StagedDelivery } from './staged-delivery.ts';
import { createSource, finishedSource } from './stream-source.ts';
import type { ThreadRequest } from './thread-request.ts';

/** What a WebSocket does in its own way. */
interface SocketRoute {
  source(settings: Settings, params: ResponseParams, serialize?: Serializer): StreamSource;
  checkOptions(options: CallOptions): void;
}

/** One request as the innermost middleware passed it on. */
interface Dispatch {
  params: ResponseParams;
  settings: Settings;
  client: ResponsesClient;
  onOutput?: () => void;
}

/** What every request that one call's middleware passes on has in common. */
interface Passage {
  /** The signal that middleware was given. */
  signal: AbortSignal;
  /** False if the caller had no signal, so that this one is a stand-in that is not worth listening to. */
  canAbort: boolean;
  onOutput: () => void;
}

type Send = (request: Dispatch) => Promise<ModelResponse>;

type Caller = Pick<ModelRequest, 'operation' | 'stream' | 'paramsFor'> & { signal: AbortSignal | undefined };

/** Gets responses for one call or turn, through its middleware. Everything that runs a model goes through here. */
export class Responder {
  readonly settings: Settings;
  readonly #client: ResponsesClient;
  readonly #socket: SocketRoute | undefined;
  /** The options that calls have laid over the client's. */
  readonly #options: CallOptions;

  constructor(client: ResponsesClient, settings: Settings, socket?: SocketRoute, options: CallOptions = {}) {
    this.settings = settings;
    this.#client = client;
    this.#socket = socket;
    this.#options = options;
  }

  /** The base URL of the caller's own server. */
  get baseURL(): string {
    return this.#client.baseURL;
  }

  get isSocket(): boolean {
    return this.#socket !== undefined;
  }

  /** The same, with the options of a call, a thread or a turn applied. Throws a `usage` error for any that cannot work. */
  with(options: CallOptions | undefined): Responder {
    if (!options) return this;
    const settings = overrideSettings(this.settings, options, ['middleware']);
    this.#socket?.checkOptions(options);
    return new Responder(this.#client, settings, this.#socket, { ...this.#options, ...definedFields(options) });
  }

  /** The same, inside the middleware of another call. What both have runs once, so that a budget counts nothing twice. */
  inside(outer: Layers): Responder {
    const own = this.settings.layers.middleware.filter((each) => !outer.middleware.includes(each));
    return new Responder(
      this.#client,
      { ...this.settings, layers: addLayers(outer, own) },
      this.#socket,
      this.#options,
    );
  }

  /** A response as one object. */
  create(params: ResponseParams): Promise<ModelResponse> {
    const caller = { operation: 'respond', stream: false, signal: this.settings.signal } as const;
    return this.#around(params, caller, ({ params, settings, client }) => {
      const send: Delivery['send'] = (sent, check) => createResponse(settings, sent, check);
      return respondInFull(
        params,
        { server: traitsOf(client), settings, fromThread: false },
        { send, sendUnseen: send },
      );
    });
  }

  /** A response whose events are shown on `stage`. Parameters that cannot work are thrown at once, not rejected. */
  stream(params: ResponseParams, stage: Stage, thread?: ThreadRequest): Promise<ModelResponse> {
    // Asking a stage for its signal makes one, which only middleware has a use for.
    const signal = this.settings.layers.response.length > 0 ? stage.signal : undefined;
    const summaryRequested = isObject(params) && asksForSummary(params);
    const onCancelling = thread?.onCancelling;
    let shown = false;
    const play: Send = ({ params, settings, client, onOutput }) => {
      const socket = client === this.#client ? this.#socket : undefined;
      const delivery = new StagedDelivery(stage, {
        settings,
        signal: signal && settings.signal,
        onOutput,
        summaryRequested,
        onAbandoned: onCancelling && ((id) => onCancelling(cancelAbandoned(settings, id))),
        source: (sent) => (socket?.source ?? createSource)(settings, sent, thread?.serialize),
      });
      const destination = { server: traitsOf(client), settings, fromThread: thread !== undefined };
      shown = false;
      return respondInFull(params, destination, delivery).then((response) => {
        shown = true;
        return response;
      });
    };
    const caller = { operation: 'respond', stream: true, signal, paramsFor: thread?.paramsFor } as const;
    return this.#around(params, caller, play, thread).then(async (response) => {
      if (!shown)
        await stage.play({ ...finishedSource(response), summaryRequested }, accumulatorOptions(this.settings));
      return stage.conclude(response);
    });
  }

  /** A shorter history. Middleware sees it in the shape of a response. */
  async compact(params: CompactParams): Promise<CompactedResponse> {
    const caller = { operation: 'compact', stream: false, signal: this.settings.signal } as const;
    let latest: Awaited<ReturnType<typeof compact>> | undefined;
    // The two kinds of parameters differ only in that these may be null where those may be absent.
    const response = await this.#around(params as ResponseParams, caller, async (request) => {
      latest = await compact(request.settings, request.params as CompactParams);
      return latest.response;
    });
    return response === latest?.response ? latest.compacted : (response as CompactedResponse);
  }

  #around(given: ResponseParams, caller: Caller, send: Send, thread?: ThreadRequest): Promise<ModelResponse> {
    const { settings } = this;
    checkParams(given);
    // The parameters are read again later, and the caller is free to change its own objects meanwhile. A thread never
    // changes what it has sent, so its long history is copied only to keep it from middleware.
    if (settings.layers.response.length === 0)
      return send({ params: thread ? given : copyData(given), settings, client: this.#client });
    if (!thread) return this.#throughMiddleware(copyData(given), caller, send);
    return this.#throughMiddleware(thread.lend(given), caller, (passed) =>
      send({ ...passed, params: thread.reclaim(passed.params) }),
    );
  }

  async #throughMiddleware(params: ResponseParams, caller: Caller, send: Send): Promise<ModelResponse> {
    const signal = caller.signal ?? new AbortController().signal;
    let firstOutputAt: number | undefined;
    let received: ModelResponse | undefined;
    const onOutput = (): void => {
      firstOutputAt ??= performance.now();
    };
    const request: ModelRequest = {
      ...caller,
      params,
      client: this.#client,
      signal,
      firstOutputAt: () => firstOutputAt,
      warn: this.settings.hooks.onWarning,
    };
    const innermost = async (passed: ModelRequest): Promise<ModelResponse> => {
      try {
        received = await send(this.#route(passed, { signal, canAbort: caller.signal !== undefined, onOutput }));
        if (received.output.length > 0) onOutput();
        return received;
      } catch (error) {
        if (error instanceof ResponsesError && error.partial?.output.length) onOutput();
        throw error;
      }
    };
    const work = runLayers(this.settings.layers.response, request, innermost, ({ output }) => Array.isArray(output));
    const response = await (caller.signal ? unlessAborted(work, signal) : work);
    return response === received ? response : adopt(response, params, received?.http);
  }

  /** Where the request that the middleware passed on has to go. */
  #route(request: ModelRequest, { signal: callersSignal, canAbort, onOutput }: Passage): Dispatch {
    if (!isObject(request?.params) || typeof request.client?.settingsFor !== 'function') {
      throw usageError(
        'next() takes the request or a copy of it, such as { ...request, params: { ...request.params } }.',
      );
    }
    const { params, client, queueSignal, signal: given = callersSignal } = request;
    const unchanged = canAbort ? given : undefined;
    const signal = given === callersSignal ? unchanged : AbortSignal.any([callersSignal, given]);
    if (client === this.#client) {
      const isSame = signal === this.settings.signal && !queueSignal;
      const settings = isSame ? this.settings : { ...this.settings, signal, queueSignal };
      return { params, settings, client, onOutput };
    }
    // The call's headers and query may hold credentials that are meant for its own server alone.
    const { maxRetries, maxRetryDelayMs, timeoutMs, idleTimeoutMs } = this.#options;
    const settings = client.settingsFor({ maxRetries, maxRetryDelayMs, timeoutMs, idleTimeoutMs, signal });
    return { params, settings: { ...settings, queueSignal }, client, onOutput };
  }
}

/** A response that a middleware made or changed is held to the same standard as a server's: a failed one is thrown. */
function adopt(given: ModelResponse, params: ResponseParams, http: HttpInfo | undefined): ModelResponse {
  const response = modelResponse({ ...given, status: statusOf({ ...given }) }, given.output);
  const fault = faultOfAnswer(withHttp(response, given.http ?? http), params);
  if (fault) throw fault;
  return response;
}
