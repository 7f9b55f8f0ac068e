import type { HttpInfo, RateLimit } from './http-info.ts';

type Headers = Record<string, string>;

const REQUEST_ID_HEADERS = ['x-request-id', 'apim-request-id', 'x-amzn-requestid', 'x-ds-trace-id', 'x-generation-id'];
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The headers that tell of one limit: OpenAI's names, then Mistral's, then Anthropic's. They are read for every reply. */
function namesFor(unit: string, shortUnit = unit) {
  const [limit = [], remaining = []] = ['limit', 'remaining'].map((name) => [
    `x-ratelimit-${name}-${unit}`,
    `x-ratelimit-${name}-${shortUnit}-minute`,
    `anthropic-ratelimit-${unit}-${name}`,
  ]);
  return { limit, remaining, resetsIn: `x-ratelimit-reset-${unit}`, resetsAt: `anthropic-ratelimit-${unit}-reset` };
}

const REQUESTS = /* @__PURE__ */ namesFor('requests', 'req');
const TOKENS = /* @__PURE__ */ namesFor('tokens');

export function httpInfo(status: number, headers: Headers): HttpInfo {
  return {
    status,
    headers,
    requestId: REQUEST_ID_HEADERS.map((name) => headers[name]).find(Boolean),
    rateLimits: { requests: rateLimit(headers, REQUESTS), tokens: rateLimit(headers, TOKENS) },
  };
}

/** How long the server asks callers to wait, if it says so in a form that we can read. */
export function retryAfterMs(headers: Record<string, unknown>): number | undefined {
  const milliseconds = amount(headers['retry-after-ms']);
  if (milliseconds !== undefined) return milliseconds;
  const after = headers['retry-after'];
  const seconds = amount(after);
  if (seconds !== undefined) return seconds * 1000;
  // Date.parse makes a date of nearly anything, "-1" included; an HTTP date starts with its weekday.
  const untilDate = typeof after === 'string' && /^[a-z]{3}/i.test(after) ? Date.parse(after) - Date.now() : -1;
  return untilDate >= 0 ? untilDate : undefined;
}

/**
 * How long until the limits have room for one request of about `tokens` tokens. Each is a bucket that refills steadily
 * and is full at its reset, so room for one request comes long before that.
 */
export function timeUntilRoomMs(limits: HttpInfo['rateLimits'], tokens: number): number {
  const wait = ({ limit, remaining, resetMs = 60_000 }: RateLimit, needed: number): number => {
    if (remaining === undefined || remaining >= needed) return 0;
    if (limit === undefined) return remaining === 0 ? resetMs : 0;
    return limit > remaining ? (resetMs * (Math.min(needed, limit) - remaining)) / (limit - remaining) : 0;
  };
  return Math.max(wait(limits.requests, 1), wait(limits.tokens, Math.max(tokens, 1)));
}

function rateLimit(headers: Headers, names: typeof REQUESTS): RateLimit {
  const count = (list: string[]): number | undefined => amount(headers[list.find((name) => name in headers) ?? '']);
  const limit = count(names.limit);
  const remaining = count(names.remaining);
  const resetsAt = headers[names.resetsAt];
  const resetMs = resetsAt
    ? amount(Math.max(Date.parse(resetsAt) - Date.now(), 0))
    : durationMs(headers[names.resetsIn]);
  return {
    ...(limit !== undefined && { limit }),
    ...(remaining !== undefined && { remaining }),
    ...(resetMs !== undefined && { resetMs }),
  };
}

/** Reads OpenAI's `6m0s` and `12ms`, and Azure's bare seconds. */
export function durationMs(text = ''): number | undefined {
  if (!text) return undefined;
  let total: number | undefined;
  for (const [, value, unit = 's'] of text.matchAll(/(\d+(?:\.\d+)?)(ms|[smhd])?/gy)) {
    total = (total ?? 0) + Number(value) * (UNIT_MS[unit] ?? 0);
  }
  return total;
}

/** A number that is not negative, or the text of one. */
export function amount(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && Number.isFinite(number) ? number : undefined;
}
