import { isObject } from '../core/json.ts';
import { withoutSecrets } from '../core/secrets.ts';
import { type ErrorKind, excerpt, ResponsesError } from '../errors.ts';
import type { ServerError } from '../protocol/response.ts';
import { readServerError } from '../protocol/server-error.ts';

/** Codes for the failures that the bridge itself finds. */
const CODES: Partial<Record<ErrorKind, string>> = {
  connection: 'upstream_connection_failed',
  timeout: 'upstream_timeout',
  truncated: 'upstream_truncated',
  protocol: 'upstream_invalid_reply',
  limit: 'upstream_reply_too_large',
};

/** What the client's own reading of an error status has found, which covers a body that is not JSON. */
interface Rejection {
  status: number;
  reason: string;
  contextOverflow: boolean | undefined;
}

/** A failure in the server's own words, with its payload as the cause. Without a `rejection`, it came under a 200. */
export function reportedError(payload: unknown, rejection?: Rejection): ResponsesError {
  const { message = rejection?.reason ?? 'The server gave no reason.', ...details } = readServerError(payload);
  const { status, contextOverflow } = rejection ?? { ...details, status: undefined };
  // Gateways put the status that they would have sent in the code.
  const implied = /^[45]\d\d$/.test(details.code ?? '') ? Number(details.code) : undefined;
  const kind = status ? 'http' : 'failed';
  return new ResponsesError(message, { ...details, contextOverflow, kind, status: status ?? implied, cause: payload });
}

/** An upstream reply that makes no sense as Chat Completions. */
export function invalidReply(message: string): ResponsesError {
  return new ResponsesError(message, { kind: 'protocol' });
}

export function statusOf(error: ResponsesError): number {
  // Clients retry a 5xx, and the same input would overflow again.
  if (error.contextOverflow && (error.status ?? 500) >= 500) return 400;
  return error.status ?? (error.kind === 'timeout' ? 504 : 502);
}

/** The `error` object that a caller is sent. Servers quote a rejected key back, so `secrets` are masked. */
export function wireError(error: ResponsesError, secrets: string[]): ServerError {
  const { cause, param, message } = error;
  // Each server has its own sign of a full context, and clients know only OpenAI's.
  const code = error.contextOverflow ? 'context_length_exceeded' : (error.code ?? CODES[error.kind]);
  const reported = isObject(cause) && isObject(cause.error) ? cause.error.type : undefined;
  // Clients take a type for a code when there is none, so a rejection gets no type that the upstream did not give.
  const usual = error.kind === 'http' ? null : statusOf(error) < 500 ? 'invalid_request_error' : 'server_error';
  const clean = (text: string): string => withoutSecrets(text, secrets);
  return {
    message: clean(message),
    type: typeof reported === 'string' ? excerpt(clean(reported)) : usual,
    param: param === undefined ? null : clean(param),
    code: code === undefined ? null : clean(code),
  };
}

/** A request that the bridge turns away before it reads the fields. */
export function bridgeError(status: number, code: string, message: string): ResponsesError {
  return new ResponsesError(message, { kind: 'usage', status, code });
}
