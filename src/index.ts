export { ResponsesClient } from './client/client.ts';
export type { AttemptInfo, CallOptions, ClientOptions } from './client/options.ts';
export type { ParsedResponse, ParseParams } from './client/parse.ts';
export type { ParseStream } from './client/parse-stream.ts';
export { createPartialReader, type PartialReader } from './schema/partial-reader.ts';
export type { AnswerMode, DeepPartial, InferInput, InferOutput, Schema } from './schema/types.ts';
export * from './stream/index.ts';
export type { RetryInfo } from './transport/retry.ts';
