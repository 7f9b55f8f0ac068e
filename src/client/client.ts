import { compileHotSchemas } from '../protocol/compile.ts';
import type { ResponseParams, WithExtras } from '../protocol/request.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { ResponseStream } from '../stream/response-stream.ts';
import { createResponse } from './create.ts';
import type { CallOptions, ClientOptions } from './options.ts';
import { overrideSettings, resolveSettings, type Settings } from './settings.ts';
import { createSource } from './stream-source.ts';

/**
 * A client for one server that speaks the Responses API.
 *
 * @example
 * const client = new ResponsesClient({ baseURL: 'http://localhost:8080/v1' });
 * const { output_text } = await client.create({ model, input: 'Hello' });
 */
export class ResponsesClient {
  /** Where requests go, after defaults and tidying. */
  readonly baseURL: string;
  // Private in the language's sense, so that logging or serialising a client cannot show its key.
  readonly #settings: Settings;

  /** Throws a `usage` error for a setting that cannot work. */
  constructor(options: ClientOptions = {}) {
    this.#settings = resolveSettings(options);
    this.baseURL = this.#settings.base.origin + this.#settings.base.path;
    compileHotSchemas();
  }

  /**
   * Asks for a response and waits for all of it. Resolves when it is `completed` or `incomplete` (or, with
   * `background: true`, as soon as the server has taken it on), and rejects on any failure.
   */
  create(params: WithExtras<ResponseParams & { stream?: false | null }>, options?: CallOptions): Promise<ModelResponse>;
  /** Gives the same stream as `stream()`, once the server has accepted the request. */
  create(params: WithExtras<ResponseParams & { stream: true }>, options?: CallOptions): Promise<ResponseStream>;
  /** Gives a stream or a response, as `stream` decides. */
  create(
    params: WithExtras<ResponseParams & { stream?: boolean | null }>,
    options?: CallOptions,
  ): Promise<ModelResponse | ResponseStream>;
  async create(
    params: ResponseParams & { stream?: boolean | null },
    options?: CallOptions,
  ): Promise<ModelResponse | ResponseStream> {
    if (params?.stream) return this.stream(params, options).opened();
    return createResponse(this.settingsFor(options), params);
  }

  /** Asks for a response as a stream of events. It returns at once; a failure shows in the loop and in `final()`. */
  stream(params: WithExtras<ResponseParams>, options?: CallOptions): ResponseStream {
    const settings = this.settingsFor(options);
    const { limits, signal, hooks } = settings;
    return new ResponseStream(createSource(settings, params), { limits, signal, onWarning: hooks.onWarning });
  }

  /** @internal */
  settingsFor(options?: CallOptions): Settings {
    return overrideSettings(this.#settings, options);
  }
}
