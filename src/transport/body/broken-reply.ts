import { ResponsesError } from '../../errors.ts';
import { reasonOf, rootCause } from '../root-cause.ts';

/** Wraps what the source of a body threw. */
export function brokenReplyError(cause: unknown): ResponsesError {
  if (cause instanceof ResponsesError) return cause;
  const message = `The connection broke during the reply (${reasonOf(rootCause(cause))}).`;
  return new ResponsesError(message, { kind: 'connection', retryable: true, cause });
}
