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
export type { Limits } from '../protocol/limits.ts';
export { answerText, functionCalls } from '../protocol/output.ts';
export type * from '../protocol/response.ts';
export type { Warning, WarningHandler } from '../protocol/warning.ts';
export { type AccumulatorOptions, ResponseAccumulator } from './accumulator.ts';
export type { ReadStreamOptions } from './event-reader.ts';
export { readStream } from './read-stream.ts';
export { ResponseStream } from './response-stream.ts';
