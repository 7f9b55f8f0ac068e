/** @module responses-client/stream */

export type { Limits } from '../core/limits.ts';
export type { Warning, WarningHandler } from '../core/warning.ts';
export { type ErrorDetails, type ErrorKind, ResponsesError, type ValidationIssue } from '../errors.ts';
export type {
  Annotation,
  ContainerFileCitation,
  FileCitation,
  FilePath,
  Logprob,
  OutputPart,
  OutputText,
  ReasoningText,
  Refusal,
  SummaryText,
  UnknownPart,
  UrlCitation,
} from '../protocol/content.ts';
export type * from '../protocol/events.ts';
export type { HttpInfo, RateLimit } from '../protocol/http-info.ts';
export type * from '../protocol/items.ts';
export { answerText, functionCalls } from '../protocol/output.ts';
export type * from '../protocol/response.ts';
export { type AccumulatorOptions, ResponseAccumulator } from './accumulate/accumulator.ts';
export type { ReadStreamOptions } from './event-reader.ts';
export { readStream } from './read-stream.ts';
export { ResponseStream } from './response-stream.ts';
