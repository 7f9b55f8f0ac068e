export { type ErrorDetails, type ErrorKind, ResponsesError, type ValidationIssue } from '../errors.ts';
export * from '../protocol/index.ts';
export type { Limits } from '../protocol/limits.ts';
export { type AccumulatorOptions, ResponseAccumulator } from './accumulator.ts';
export type { ReadStreamOptions } from './event-reader.ts';
export { readStream } from './read-stream.ts';
export { ResponseStream } from './response-stream.ts';
