import { type ErrorKind, ResponsesError } from 'responses-client';
import { type Destination, nameOf } from './outages.ts';

/** How a request failed at one destination. */
export interface Failure {
  at: Destination;
  error: ResponsesError;
}

/** These come from the caller's own signal or middleware, and would be the same at every server. */
const FROM_CALLER = new Set<ErrorKind>(['aborted', 'callback', 'budget']);

export function isFromCaller({ kind }: ResponsesError): boolean {
  return FROM_CALLER.has(kind);
}

/** Whether the fault lies with the server or the account, so that another server could answer the same request. */
export function isOutage({ kind, retryable, outOfQuota, mayHaveHadEffect }: ResponsesError): boolean {
  return retryable || outOfQuota === true || mayHaveHadEffect === true || kind === 'connection';
}

/** Whether the request was turned away before any model ran. An `apiKey` function that throws is a `usage` error. */
export function wasTurnedAway({ kind, status = 500 }: ResponsesError): boolean {
  return kind === 'usage' || status < 500;
}

/** Whether the server rejected what this request holds, and would take another. A wrong key or model fails them all. */
export function objectsToContent(error: ResponsesError): boolean {
  const { status, param = '', message } = error;
  if (isOutage(error)) return false;
  return (
    status === 400 ||
    status === 413 ||
    status === 422 ||
    (status === 404 && /\b(item|input)\b/i.test(`${param} ${message}`))
  );
}

/** It has the fields of the last failure that could pass, since a caller or a thread decides by them what to try next. */
export function allFailed(failures: Failure[]): ResponsesError | undefined {
  const errors = failures.map(({ error }) => error);
  const passing = errors.filter(({ retryable }) => retryable);
  const chosen = passing.at(-1) ?? errors.at(-1);
  if (!chosen || errors.length === 1) return chosen;
  // The call is worth making again as soon as any one of the servers is.
  const waitMs = Math.min(...passing.map(({ retryAfterMs = 0 }) => retryAfterMs));
  const reasons = failures.map(({ at, error }) => `\n- ${nameOf(at)}: ${error.message}`);
  return new ResponsesError(`Every server failed.${reasons.join('')}`, {
    ...detailsOf(chosen, failures),
    retryAfterMs: waitMs > 0 && Number.isFinite(waitMs) ? waitMs : undefined,
  });
}

/**
 * One of the failures, with a note of the others. The note leaves out their words, because a thread reads the message to
 * choose a remedy, and would take another server's "quota" for this one's reason.
 */
export function withOtherFailures(chosen: ResponsesError, failures: Failure[]): ResponsesError {
  const others = failures
    .filter(({ error }) => error !== chosen)
    .map(({ error: { status, kind } }) => (status ? `HTTP ${status}` : kind));
  if (others.length === 0) return chosen;
  const note = `Other servers failed too (${others.join(', ')}): see cause.errors.`;
  return new ResponsesError(`${chosen.message.replace(/\.?$/, '.')} ${note}`, detailsOf(chosen, failures));
}

function detailsOf(chosen: ResponsesError, failures: Failure[]): ConstructorParameters<typeof ResponsesError>[1] {
  const { http, partial, body } = chosen;
  const errors = failures.map(({ error }) => error);
  const cause = new AggregateError(errors, 'The failure of each server, in the order in which they were tried.');
  return { ...chosen, http, partial, body, cause };
}
