import { isObject, type JsonObject } from '../core/json.ts';
import { excerpt, ResponsesError } from '../errors.ts';
import { retryAfterMs } from './reply-headers.ts';

const MAX_MESSAGE_LENGTH = 2000;

const OUT_OF_CREDIT = new Set([
  'insufficient_quota',
  'credit_balance_exhausted',
  'organization_spend_limit_exceeded',
  'project_spend_limit_exceeded',
  'organization_usage_limit_exceeded',
  'billing_hard_limit_reached',
]);

const TEMPORARY = new Set([
  'server_is_overloaded',
  'server_error',
  'rate_limit_exceeded',
  'too_many_requests',
  'slow_down',
  'conversation_locked',
]);

/** A server's account of a failure, whichever of the many shapes it came in. */
export interface ServerError {
  message?: string;
  code?: string;
  param?: string;
  /** What the code says about trying again; absent when it says nothing. */
  retryable?: boolean;
  retryAfterMs?: number;
}

export function readServerError(payload: unknown): ServerError {
  if (Array.isArray(payload)) return readServerError(isObject(payload[0]) ? payload[0] : undefined);
  if (!isObject(payload)) return { message: sentence(payload) };
  const fields: JsonObject = isObject(payload.error)
    ? payload.error
    : isObject(payload.detail)
      ? payload.detail
      : payload;
  const message = sentence(fields.message) ?? sentence(fields.error) ?? sentence(detailText(fields.detail));
  // These two say no more than that there is an error.
  const type = fields.type === 'error' || fields.type === 'invalid_request_error' ? undefined : word(fields.type);
  const code = word(fields.code) ?? type;
  return {
    message,
    code,
    param: word(fields.param),
    retryable: verdict(code ?? '', type ?? '', message ?? ''),
    retryAfterMs: isObject(fields.headers) ? retryAfterMs(fields.headers) : undefined,
  };
}

export function isRetryableStatus(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || (status >= 500 && status < 600);
}

/** The error for a failure that the server reported under a 200. */
export function failedError({ message, retryable, ...details }: ServerError): ResponsesError {
  const { code } = details;
  return new ResponsesError(
    `The response failed${code ? ` (${code})` : ''}: ${message ?? 'the server gave no reason.'}`,
    {
      kind: 'failed',
      // Gateways put the upstream's HTTP status in the code.
      retryable: retryable ?? isRetryableStatus(Number(code)),
      ...details,
    },
  );
}

function verdict(code: string, type: string, message: string): boolean | undefined {
  if (OUT_OF_CREDIT.has(code) || OUT_OF_CREDIT.has(type)) return false;
  // A request above the whole per-minute allowance has the code of a passing limit; only the wording differs.
  if (code === 'rate_limit_exceeded' && message.startsWith('Request too large')) return false;
  return TEMPORARY.has(code) || TEMPORARY.has(type) ? true : undefined;
}

/** Python servers list their validation failures as `{ loc, msg }`. */
function detailText(detail: unknown): unknown {
  if (!Array.isArray(detail)) return detail;
  return detail
    .map((entry: unknown) => {
      if (!isObject(entry)) return sentence(entry);
      const path = Array.isArray(entry.loc) ? `${entry.loc.map(word).join('.')}: ` : '';
      return path + (sentence(entry.msg) ?? 'invalid');
    })
    .join('; ');
}

function sentence(value: unknown): string | undefined {
  return (typeof value === 'string' && excerpt(value, MAX_MESSAGE_LENGTH)) || undefined;
}

function word(value: unknown): string | undefined {
  return ((typeof value === 'string' || typeof value === 'number') && excerpt(String(value))) || undefined;
}
