export { ResponsesClient } from './client/client.ts';
export { ConversationItems, Conversations } from './client/conversations.ts';
export type { ListOptions } from './client/item-list.ts';
export type { AttemptInfo, CallOptions, ClientOptions, LookupOptions } from './client/options.ts';
export type { ParsedResponse, ParseParams } from './client/parse.ts';
export { ParseStream } from './client/parse-stream.ts';
export type { ResumeOptions } from './client/resumed-stream.ts';
export { ResponsesSocket, type SocketCallOptions, type SocketParams } from './client/socket.ts';
export type { WaitOptions } from './client/wait.ts';
export {
  type ResponseWebhookEvent,
  type UnknownWebhookEvent,
  verifyWebhook,
  type WebhookEvent,
  type WebhookOptions,
} from './client/webhooks.ts';
export * from './protocol/index.ts';
export { createPartialReader, type PartialReader } from './schema/partial-reader.ts';
export type { AnswerMode, DeepPartial, InferInput, InferOutput, Schema } from './schema/types.ts';
export * from './stream/index.ts';
export type { RetryInfo } from './transport/retry.ts';
