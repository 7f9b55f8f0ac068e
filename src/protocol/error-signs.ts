import { asObject, asObjects, type JsonObject } from '../core/json.ts';
import { amount, durationMs, retryAfterMs } from './reply-headers.ts';

/** What there is to go by in a server's error. Many servers have no code for a failure, so wording counts too. */
export interface Signs {
  /** Every code and type that it gives, those of an error nested in it included. */
  names: string[];
  message: string;
  status: number | undefined;
  /** The wait that it asks for. */
  retryAfterMs: number | undefined;
}

const OUT_OF_CREDIT = new Set([
  'insufficient_quota',
  'credit_balance_exhausted',
  'organization_spend_limit_exceeded',
  'project_spend_limit_exceeded',
  'organization_usage_limit_exceeded',
  'billing_hard_limit_reached',
  'billing_not_active',
  'usage_not_included',
  'payment_required',
  'insufficient_credits',
  'insufficient_balance',
  'budget_exceeded',
  'exceeded_current_quota_error',
]);
const OUT_OF_CREDIT_WORDS =
  /insufficient (account )?(balance|credit|funds)|balance is too low|(out of|used all( available)?) credits|reached .{0,24}spending limit|budget has been exceeded/i;

/** A gateway can report any of these under the code `server_error`. OpenRouter names them in `error_type`. */
const CALLERS_FAULT = new Set([
  'authentication',
  'authentication_error',
  'invalid_api_key',
  'permission_denied',
  'invalid_request',
  'invalid_prompt',
  'not_found',
  'precondition_failed',
  'unprocessable',
  'content_policy_violation',
  'refusal',
  'string_too_long',
  'max_tokens_exceeded',
  'token_limit_exceeded',
  'invalid_image',
  'image_too_large',
  'image_too_small',
  'image_not_found',
  'unsupported_image_format',
]);

const RATE_LIMITED = new Set(['rate_limit_exceeded', 'rate_limit_error', 'too_many_requests', 'slow_down', '429']);
const RATE_LIMITED_WORDS = /rate.limit|tokens per (min|day)/i;

const TEMPORARY = new Set([
  'server_is_overloaded',
  'overloaded_error',
  'provider_overloaded',
  'provider_unavailable',
  'server_error',
  'conversation_locked',
]);

const OVERFLOW = new Set([
  'context_length_exceeded',
  'context_window_exceeded',
  'model_context_window_exceeded',
  'exceed_context_size_error',
  'payload_too_large',
  'request_too_large',
  '413',
]);
const OVERFLOW_WORDS = [
  /max(imum)? (allowed )?(context|prompt|input|model) (length|size|window)/i,
  /(exceed|overflow|(greater|longer|larger) than|too (long|large) for).{0,40}context (length|size|window|limit)/i,
  /context[ _]?(length|size|window|limit).{0,16}exceed/i,
  /context (length|size|window) of only/i,
  /(prompt|input|conversation) (is |was )?too long/i,
  /(prompt|input) token count.{0,40}exceed|exceeded model token limit/i,
  /reduce the length of (the|your) (messages|prompt|input)/i,
];

/** Whether the server turned the request away because too many came before it. */
export function isRateLimit({ names, status }: Pick<Signs, 'names' | 'status'>): boolean {
  return status === 429 || names.some((name) => RATE_LIMITED.has(name));
}

/** The same, or that it says so in words, as a server does that has no code for it. */
export function speaksOfRateLimit(signs: Pick<Signs, 'names' | 'status' | 'message'>): boolean {
  return isRateLimit(signs) || RATE_LIMITED_WORDS.test(signs.message);
}

/** Whether the input was too long for the model. Groq refuses a request over its per-minute allowance with a 413 too. */
export function isOverflow(signs: Signs): boolean {
  const { names, message, status } = signs;
  if (speaksOfRateLimit(signs)) return false;
  return (
    status === 413 || names.some((name) => OVERFLOW.has(name)) || OVERFLOW_WORDS.some((sign) => sign.test(message))
  );
}

/** Whether the account has used up its credit, or its plan's allowance. */
export function isOutOfQuota(signs: Signs): boolean {
  return (
    signs.status === 402 ||
    signs.names.some((name) => name === '402' || name === 'usage_limit_reached') ||
    isOutOfCredit(signs)
  );
}

/** A message that names a wait is about a passing limit, even if it also suggests buying credit. */
function isOutOfCredit({ names, message, retryAfterMs }: Signs): boolean {
  return (
    names.some((name) => OUT_OF_CREDIT.has(name)) || (retryAfterMs === undefined && OUT_OF_CREDIT_WORDS.test(message))
  );
}

/** Whether the same request could succeed later, or `undefined` if the error does not tell. */
export function retryVerdict(signs: Signs): boolean | undefined {
  const { names, message } = signs;
  const has = (known: Set<string>): boolean => names.some((name) => known.has(name));
  const namesWait = signs.retryAfterMs !== undefined;
  if (isOutOfCredit(signs) || has(CALLERS_FAULT) || isOverflow(signs)) return false;
  // A plan's allowance comes back after hours or days, so it is worth waiting for only if the server says how long.
  if (names.includes('usage_limit_reached')) return namesWait;
  // A request above the whole per-minute allowance has the code of a passing limit; only the wording differs.
  if (isRateLimit(signs) && /(^|: )Request too large/.test(message)) return false;
  return has(TEMPORARY) || has(RATE_LIMITED) ? true : undefined;
}

/** The wait that the fields of an error ask for. A WebSocket frame carries the headers that it would have had. */
export function waitInFields(fields: JsonObject): number | undefined {
  const seconds = amount(fields.resets_in_seconds ?? fields.retry_after_seconds ?? fields.retry_after);
  const resetsAt = amount(fields.resets_at);
  const googles = asObjects(fields.details).find(({ retryDelay }) => typeof retryDelay === 'string');
  return (
    retryAfterMs(asObject(fields.headers)) ??
    amount(fields.retry_after_ms) ??
    (seconds === undefined ? undefined : seconds * 1000) ??
    (resetsAt === undefined ? undefined : Math.max(resetsAt * 1000 - Date.now(), 0)) ??
    (googles && durationMs(String(googles.retryDelay)))
  );
}

const UNIT = '(?:milliseconds?|ms|sec(?:ond)?s?|s|min(?:ute)?s?|m|hours?|h|days?|d)';
const WAIT_WORDS = new RegExp(
  `(?:try again|retry) (?:in|after) (?:about )?((?:\\d+(?:\\.\\d+)? ?${UNIT}(?![a-z]),? ?(?:and )?)+)`,
  'i',
);

/** The wait in "Please try again in 1m30.5s" or "retry after 20 seconds". */
export function waitInWords(message: string): number | undefined {
  const spelt = WAIT_WORDS.exec(message)?.[1]?.toLowerCase();
  const short = spelt
    ?.replace(/and|[ ,]/g, '')
    .replace(/[a-z]+/g, (unit) => (/^(ms|mil)/.test(unit) ? 'ms' : unit.charAt(0)));
  return durationMs(short);
}
