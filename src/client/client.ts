import { usageError } from '../errors.ts';
import type { ResponseParams, WithExtras } from '../protocol/request.ts';
import type {
  CompactedResponse,
  CompactParams,
  CountTokensParams,
  Deletion,
  StoredItem,
  TokenCount,
} from '../protocol/resources.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { InferInput, InferOutput, Schema } from '../schema/types.ts';
import { ResponseStream } from '../stream/response-stream.ts';
import type { HttpMethod } from '../transport/types.ts';
import { ResumedStream, type ResumeOptions } from './background/resumed-stream.ts';
import { type WaitOptions, waitForResponse } from './background/wait.ts';
import { parseResponse, planParse } from './parse/parse.ts';
import { ParseStream } from './parse/parse-stream.ts';
import type { ParsedResponse, ParseParams } from './parse/types.ts';
import { Conversations } from './resources/conversations.ts';
import { callToDelete } from './resources/deletion.ts';
import { type DownloadedFile, download, type FileToDownload } from './resources/download.ts';
import { ACCEPT_BYTES, Files } from './resources/files.ts';
import { LIST_OPTIONS, type ListOptions, listItems } from './resources/item-list.ts';
import { type RawRequestOptions, sendRequest } from './resources/request.ts';
import { cancelResponse, countTokens, responsePath, retrieveResponse } from './resources/responses.ts';
import { type SettingsFor, withHeaders } from './resources/stored.ts';
import { VectorStores } from './resources/vector-stores.ts';
import { Responder } from './respond/responder.ts';
import type { CallOptions, ClientOptions, LookupOptions, RequestOptions } from './settings/options.ts';
import { overrideSettings, resolveSettings, type Settings } from './settings/settings.ts';
import { connect, type ResponsesSocket } from './socket/socket.ts';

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
  /** Histories that the server keeps, and their items. */
  readonly conversations: Conversations;
  /** Files that the server keeps. */
  readonly files: Files;
  /** Indexes of files, for the `file_search` tool. */
  readonly vectorStores: VectorStores;
  // Private in the language's sense, so that logging or serialising a client cannot show its key.
  readonly #settings: Settings;
  readonly #responder: Responder;

  /** Throws a `usage` error for a setting that cannot work. */
  constructor(options: ClientOptions = {}) {
    this.#settings = resolveSettings(options);
    this.baseURL = this.#settings.base.origin + this.#settings.base.path;
    const settingsFor: SettingsFor = (options, own) => this.settingsFor(options, own);
    this.conversations = new Conversations(settingsFor);
    this.files = new Files(settingsFor);
    this.vectorStores = new VectorStores(settingsFor);
    this.#responder = new Responder(this, this.#settings);
  }

  /**
   * Asks for a response and waits for all of it. Resolves when it is `completed` or `incomplete` (or, with
   * `background: true`, as soon as the server has taken it on), and rejects on any failure.
   */
  create(params: WithExtras<ResponseParams & { stream?: undefined }>, options?: CallOptions): Promise<ModelResponse>;
  // This overload could be part of the first. But with three or fewer, the compiler reports a mistake once for each.
  /** The same, for parameters that turn `stream` off. */
  create(
    params: WithExtras<ResponseParams & { stream?: false | null | undefined }>,
    options?: CallOptions,
  ): Promise<ModelResponse>;
  /** Gives the same stream as `stream()`, once the server has accepted the request. */
  create(params: WithExtras<ResponseParams & { stream: true }>, options?: CallOptions): Promise<ResponseStream>;
  /** Gives a stream or a response, as `stream` decides. */
  create(
    params: WithExtras<ResponseParams & { stream?: boolean | null | undefined }>,
    options?: CallOptions,
  ): Promise<ModelResponse | ResponseStream>;
  async create(
    params: ResponseParams & { stream?: boolean | null },
    options?: CallOptions,
  ): Promise<ModelResponse | ResponseStream> {
    if (params?.stream) return this.stream(params, options).opened();
    return this.responder.with(options).create(params);
  }

  /**
   * Asks for a response as a stream of events. It returns at once, so there is nothing to await: a failure of the
   * request shows in the loop and in `final()`.
   *
   * @example
   * for await (const text of client.stream({ model, input }).text()) process.stdout.write(text);
   */
  stream(params: WithExtras<ResponseParams>, options?: CallOptions): ResponseStream {
    const responder = this.responder.with(options);
    return new ResponseStream((stage) => responder.stream(params, stage), responder.settings.signal);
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
    return parseResponse<S>(this.responder.with(options), params);
  }

  /** As `parse()`, but as a stream whose `partials()` shows the value while it is written. It returns at once. */
  parseStream<S extends Schema>(
    params: WithExtras<ParseParams<S>>,
    options?: CallOptions,
  ): ParseStream<InferOutput<S>, InferInput<S>> {
    return new ParseStream(this.responder.with(options), planParse<S>(params));
  }

  /** Looks a stored response up. It resolves whatever the response's status is, `failed` included. */
  async retrieve(id: string, options?: LookupOptions): Promise<ModelResponse> {
    return retrieveResponse(this.settingsFor(options, ['include']), id, options);
  }

  /** Polls a background response until it is `completed` or `incomplete`. Rejects if it fails or is cancelled. */
  async wait(id: string, options?: WaitOptions): Promise<ModelResponse> {
    return waitForResponse(this.settingsFor(options, ['include', 'maxIntervalMs']), id, options);
  }

  /**
   * Picks up the stream of a background response, in this process or another, and ends with the whole response.
   * If the server will not stream it, it polls instead.
   */
  resume(id: string, options?: ResumeOptions): ResponseStream {
    return new ResumedStream(this.settingsFor(options, ['include', 'startingAfter']), id, options);
  }

  /** Stops a background response, which aborting a call does not. One that has already ended keeps its status. */
  async cancel(id: string, options?: RequestOptions): Promise<ModelResponse> {
    return cancelResponse(this.settingsFor(options), id);
  }

  /** Deletes a stored response. */
  async delete(id: string, options?: RequestOptions): Promise<Deletion> {
    return callToDelete(this.settingsFor(options), responsePath(id), id);
  }

  /** The input of a stored response, newest first unless `order` is `asc`. It pages by itself. */
  inputItems(id: string, options?: ListOptions): AsyncIterable<StoredItem> {
    return listItems(this.settingsFor(options, LIST_OPTIONS), `${responsePath(id)}/input_items`, options);
  }

  /** Counts the input tokens of a request without running it. */
  async countTokens(params: WithExtras<CountTokensParams>, options?: RequestOptions): Promise<TokenCount> {
    return countTokens(this.settingsFor(options), params);
  }

  /** Condenses a history. Send the `output` as the start of the next `input`. */
  async compact(params: WithExtras<CompactParams>, options?: CallOptions): Promise<CompactedResponse> {
    return this.responder.with(options).compact(params);
  }

  /** The bytes of one of `outputFiles(response)`, or of any `{ file_id }`, up to `limits.maxBodySize`. */
  async download(file: FileToDownload, options?: RequestOptions): Promise<DownloadedFile> {
    return download(withHeaders((given) => this.settingsFor(given), ACCEPT_BYTES)(options), file);
  }

  /**
   * Reaches any other endpoint below `baseURL`, with this client's key, retries and errors. It resolves only for a 2xx.
   * Read or cancel the body. A `POST` or `PATCH` that may have arrived is not sent again.
   *
   * @example
   * const batch = await (await client.request('GET', `/batches/${encodeURIComponent(id)}`)).json();
   */
  async request(method: HttpMethod, path: string, options?: RawRequestOptions): Promise<Response> {
    return sendRequest(this.settingsFor(options, ['body', 'onProgress']), method, path, options);
  }

  /**
   * Opens a WebSocket for many requests, which spares the server from loading a conversation again at each turn.
   * `signal` stops only the handshake. Needs Node.
   */
  async connect(options?: CallOptions): Promise<ResponsesSocket> {
    return connect(this, this.settingsFor(options, ['middleware']));
  }

  /** @internal For JavaScript written against the `openai` package, which would fail with no clue. */
  get responses(): never {
    throw usageError('There is no client.responses. Call client.create(), client.stream() and the rest directly.');
  }

  /** @internal */
  get chat(): never {
    throw usageError(
      'There is no client.chat: this client speaks the Responses API. Use client.create({ model, input }).',
    );
  }

  /** @internal */
  get responder(): Responder {
    return this.#responder;
  }

  /** @internal */
  settingsFor(options?: CallOptions, own: readonly string[] = []): Settings {
    return overrideSettings(this.#settings, options, own);
  }
}
