/** @module responses-client */

export type { TypedFunctionTool, TypedFunctionToolOptions } from './answer/function-tool.ts';
export type { ResumeOptions } from './client/background/resumed-stream.ts';
export type { WaitOptions } from './client/background/wait.ts';
export type { UploadOptions, UploadProgress } from './client/call/upload.ts';
export { ResponsesClient } from './client/client.ts';
export type {
  Middleware,
  ModelRequest,
  ToolCallInfo,
  ToolOutcome,
  TurnInfo,
  TurnOutcome,
} from './client/middleware/types.ts';
export type { PaceOptions } from './client/pace/options.ts';
export { functionTool } from './client/parse/function-tool.ts';
export { ParseStream } from './client/parse/parse-stream.ts';
export type { ParsedResponse, ParseParams } from './client/parse/types.ts';
export { ConversationItems, Conversations } from './client/resources/conversations.ts';
export type { DownloadedFile, FileToDownload } from './client/resources/download.ts';
export { Files } from './client/resources/files.ts';
export type { IndexingOptions } from './client/resources/indexing.ts';
export type { ListOptions } from './client/resources/item-list.ts';
export type { RawRequestOptions } from './client/resources/request.ts';
export { VectorStoreFiles, VectorStores } from './client/resources/vector-stores.ts';
export type {
  AttemptInfo,
  CallOptions,
  ClientOptions,
  LookupOptions,
  RequestOptions,
} from './client/settings/options.ts';
export { ResponsesSocket, type SocketCallOptions, type SocketParams } from './client/socket/socket.ts';
export {
  type ResponseWebhookEvent,
  type UnknownWebhookEvent,
  verifyWebhook,
  type WebhookEvent,
  type WebhookOptions,
} from './client/webhooks.ts';
export * from './protocol/index.ts';
export { createPartialReader, type PartialReader } from './schema/partial/partial-reader.ts';
export type { AnswerMode, DeepPartial, InferInput, InferOutput, Schema } from './schema/types.ts';
export * from './stream/index.ts';
export type { RetryInfo } from './transport/retry.ts';
export type { HttpMethod } from './transport/types.ts';
