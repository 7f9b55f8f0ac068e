export { ResponsesClient } from './client/client.ts';
export type { AttemptInfo, CallOptions, ClientOptions } from './client/options.ts';
export * from './stream/index.ts';
export type { RetryInfo } from './transport/retry.ts';
