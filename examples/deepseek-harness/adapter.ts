import {
  attributionHeaders,
  type GenerateOptions,
  LlmAdapter,
  type LlmResolvedModelInfo,
  ReasoningEffortId,
  type StreamChunk,
} from '@deepseek-ai/dsh-llm';
import { type ResponseParams, type ResponsesClient, ResponsesError } from 'responses-client';
import { BlockWriter } from './blocks.ts';
import { finishReason, toLlmError, toUsage } from './outcome.ts';
import { replayEnvelope } from './replay.ts';
import { type ReadImage, toParams } from './request.ts';

export interface ResponsesAdapterOptions {
  /** How many tokens a model takes, request and response together. The API does not say, and the harness compacts by it. */
  contextWindow?: number | ((model: string) => number | undefined);
  /** The reasoning efforts that the server's models take. The harness refuses any other. */
  efforts?: readonly string[];
  /** Loads an attachment: `(ref, signal) => ctx.attachments.readImage(ref, signal)`. Without it, images are refused. */
  readImage?: ReadImage;
  /** Fields for every request, such as `{ include: undefined }` for a server that rejects `include`. */
  params?: Partial<Omit<ResponseParams, 'model' | 'input' | 'tools' | 'stream'>>;
}

/** Lets DeepSeek Harness use any server that speaks the Responses API. */
export class ResponsesAdapter extends LlmAdapter {
  readonly #client: ResponsesClient;
  readonly #options: ResponsesAdapterOptions;

  constructor(client: ResponsesClient, options: ResponsesAdapterOptions = {}) {
    super();
    this.#client = client;
    this.#options = options;
  }

  override async resolveModel(provider: string, model: string): Promise<LlmResolvedModelInfo> {
    const efforts = this.#options.efforts?.map((name) => ({ id: ReasoningEffortId(name), name })) ?? [];
    const { contextWindow: given } = this.#options;
    const contextWindow = typeof given === 'function' ? given(model) : given;
    return {
      provider,
      id: model,
      name: model,
      inputModalities: this.#options.readImage ? ['text', 'image'] : ['text'],
      ...(contextWindow !== undefined && { context: { contextWindow } }),
      ...(efforts.length > 0 && { reasoning: { efforts } }),
    };
  }

  async *stream(options: GenerateOptions): AsyncGenerator<StreamChunk> {
    const { params: extra, readImage } = this.#options;
    const params = { ...(await toParams(options, readImage)), ...extra };
    if (options.reasoningEffort) params.reasoning = { ...params.reasoning, effort: options.reasoningEffort };
    try {
      // The harness has its own retry policy, and logs each attempt.
      const stream = this.#client.stream(params, {
        signal: options.signal,
        maxRetries: 0,
        headers: attributionHeaders(),
      });
      const blocks = new BlockWriter();
      for await (const event of stream) yield* blocks.write(event);
      const response = await stream.final();
      yield* blocks.end(response);
      if (response.usage) yield { type: 'usage', usage: toUsage(response.usage) };
      yield { type: 'finish', reason: finishReason(response), replayState: replayEnvelope(response) };
    } catch (error) {
      throw error instanceof ResponsesError ? toLlmError(error) : error;
    }
  }
}
