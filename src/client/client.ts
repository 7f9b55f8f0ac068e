import { compileHotSchemas } from '../protocol/compile.ts';
import type { ResponseParams, WithExtras } from '../protocol/request.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { InferInput, InferOutput, Schema } from '../schema/types.ts';
import { ResponseStream } from '../stream/response-stream.ts';
import { createResponse } from './create.ts';
import type { CallOptions, ClientOptions } from './options.ts';
import { type ParsedResponse, type ParseParams, parseResponse, planParse } from './parse.ts';
import { ParseStream } from './parse-stream.ts';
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

  /**
   * Asks for a value of `schema` and gives it, validated, as `output_parsed`. When there is none it rejects with
   * `refused`, `incomplete` or `invalid_output`.
   *
   * @example
   * const { output_parsed } = await client.parse({ model, input, schema: z.object({ city: z.string() }) });
   */
  async parse<S extends Schema>(
    params: WithExtras<ParseParams<S>>,
    options?: CallOptions,
  ): Promise<ParsedResponse<InferOutput<S>>> {
    // Without a stream, a background request would come back queued, with no answer to read.
    if (params?.background) return this.parseStream<S>(params, options).final();
    return parseResponse<S>(this.settingsFor(options), params);
  }

  /** As `parse()`, but as a stream whose `partials()` shows the value while it is written. It returns at once. */
  parseStream<S extends Schema>(
    params: WithExtras<ParseParams<S>>,
    options?: CallOptions,
  ): ParseStream<InferOutput<S>, InferInput<S>> {
    return new ParseStream(this.settingsFor(options), planParse<S>(params));
  }

  /** @internal */
  settingsFor(options?: CallOptions): Settings {
    return overrideSettings(this.#settings, options);
  }
}
