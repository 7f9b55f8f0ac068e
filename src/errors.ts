import type { Optional } from './core/optional.ts';
import type { HttpInfo } from './protocol/http-info.ts';
import type { ModelResponse } from './protocol/response.ts';

/**
 * Why a call failed.
 *
 * - `usage`: the caller's mistake, found before anything was sent.
 * - `http`, `connection`, `timeout`, `aborted`: the request failed.
 * - `failed`: the server reported a failure under a 200.
 * - `truncated`: the reply ended before the response did.
 * - `protocol`, `limit`: the reply is not the Responses API, or is past a stated size or depth.
 * - `refused`, `incomplete`, `invalid_output`: why structured output has no value.
 * - `callback`: your middleware threw. `cause` is what it threw.
 * - `budget`: a `budget()` refused the request, so it was not sent.
 */
export type ErrorKind =
  | 'usage'
  | 'http'
  | 'connection'
  | 'timeout'
  | 'aborted'
  | 'failed'
  | 'truncated'
  | 'protocol'
  | 'limit'
  | 'refused'
  | 'incomplete'
  | 'invalid_output'
  | 'callback'
  | 'budget';

/** One way in which a value breaks its schema. */
export interface ValidationIssue {
  /** Keys and indexes that lead from the root to the value at fault. */
  path: (string | number)[];
  /** What is wrong with it. */
  message: string;
}

/** Everything that a `ResponsesError` can say besides its message. */
export type ErrorDetails = Pick<ResponsesError, 'kind'> &
  Optional<Omit<ResponsesError, 'kind' | 'name' | 'message' | 'stack'>>;

const BRAND = Symbol.for('responses-client.error');

/** The one error that this package throws. Branch on `kind` and `code`; the message is for people. */
export class ResponsesError extends Error {
  /** Why the call failed. */
  declare readonly kind: ErrorKind;
  /** Whether the same call could succeed later. */
  declare readonly retryable: boolean;
  /** The HTTP status of a rejected request. */
  declare readonly status?: number;
  /** The server's name for the failure. */
  declare readonly code?: string;
  /** The request field that the server objected to. */
  declare readonly param?: string;
  /** The id to quote to the server's operator. */
  declare readonly requestId?: string;
  /** How long the server asked callers to wait. */
  declare readonly retryAfterMs?: number;
  /** Whether the input was too long for the model, however the server shows it. Absent when it was not. */
  declare readonly contextOverflow?: boolean;
  /** Whether the account's quota or credit is spent, so that another server could still answer. Absent otherwise. */
  declare readonly outOfQuota?: boolean;
  /** Whether the request may have done something that must not happen twice, on any server. Absent otherwise. */
  declare readonly mayHaveHadEffect?: boolean;
  /** The response as far as it got. It holds the instructions and tools, so it is not enumerable and loggers skip it. */
  declare readonly partial?: ModelResponse;
  /** For `invalid_output`: each way in which the value breaks its schema. */
  declare readonly issues?: ValidationIssue[];
  /**
   * The server's whole error, with secrets masked: parsed if it is JSON, else its text. It can quote the prompt, so it
   * is not enumerable and never relayed.
   */
  declare readonly body?: unknown;
  /** The reply's status, headers and rate limits, if a reply arrived. Not enumerable, so loggers skip it. */
  declare readonly http?: HttpInfo;
  /** @internal Whether the request is certain not to have reached the server. */
  declare readonly unsent?: boolean;

  static {
    ResponsesError.prototype.name = 'ResponsesError';
    // A program that both imports and requires this package has two copies of this class. The brand lets `instanceof`
    // hold across them. A user's subclass keeps the ordinary test.
    Object.defineProperty(ResponsesError.prototype, BRAND, { value: true });
    Object.defineProperty(ResponsesError, Symbol.hasInstance, {
      value(this: { prototype: object }, value: unknown): boolean {
        if (typeof value !== 'object' || value === null) return false;
        return this === ResponsesError ? BRAND in value : Object.prototype.isPrototypeOf.call(this.prototype, value);
      },
    });
  }

  constructor(message: string, given: ErrorDetails) {
    const { cause, http, partial, body, unsent, ...details } = given;
    super(message, cause === undefined ? undefined : { cause });
    const fields = {
      ...details,
      retryable: details.retryable ?? false,
      requestId: details.requestId ?? http?.requestId,
    };
    Object.assign(this, Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)));
    for (const [name, value] of Object.entries({ http, partial, body, unsent }))
      Object.defineProperty(this, name, { value });
    // Until its stack has been read, an error holds every object on that stack, and so the whole request.
    for (const link of causeChain(this)) void link.stack;
  }
}

/** An error and its causes, outermost first. */
export function causeChain(thrown: unknown): Error[] {
  const chain = new Set<Error>();
  for (let link = thrown; link instanceof Error && !chain.has(link); link = link.cause) chain.add(link);
  return [...chain];
}

/** A copy of `error` with what an outer layer knows. Errors can be shared between calls, so none is ever changed. */
export function amendError(
  error: ResponsesError,
  details: Partial<ErrorDetails>,
  message: string = error.message,
): ResponsesError {
  const { cause, http, partial, body, unsent } = error;
  return new ResponsesError(message, { ...error, cause, http, partial, body, unsent, ...details });
}

/** The error for a caller's mistake. */
export function usageError(message: string, cause?: unknown): ResponsesError {
  return new ResponsesError(message, { kind: 'usage', cause });
}

/** The error for a call that its caller stopped. `reason` is the signal's. */
export function abortedError(reason?: unknown): ResponsesError {
  return new ResponsesError('The call was aborted.', { kind: 'aborted', cause: reason });
}

/** The error for what a user's function threw. A `ResponsesError` passes as it is. */
export function callbackError(name: string, thrown: unknown): ResponsesError {
  if (thrown instanceof ResponsesError) return thrown;
  return new ResponsesError(`${name} threw: ${messageOf(thrown)}`, { kind: 'callback', cause: thrown });
}

/** Makes foreign text safe to put in a message: one line, no terminal controls, bounded. */
export function excerpt(text: string, maxLength = 200): string {
  const line = text
    .slice(0, maxLength)
    .replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ')
    .trim();
  return text.length > maxLength ? `${line}…` : line;
}

/** The message of anything thrown, fit to quote in another message. */
export function messageOf(thrown: unknown): string {
  try {
    return excerpt(String(thrown instanceof Error ? thrown.message : thrown), 500);
  } catch {
    // An object with no prototype has no text.
    return 'an object that is no error';
  }
}
