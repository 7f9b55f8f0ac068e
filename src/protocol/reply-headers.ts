import type { HttpInfo, RateLimit } from './http-info.ts';

type Headers = Record<string, string>;

const REQUEST_ID_HEADERS = ['x-request-id', 'apim-request-id', 'x-amzn-requestid', 'x-ds-trace-id', 'x-generation-id'];
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function httpInfo(status: number, headers: Headers): HttpInfo {
  return {
    status,
    headers,
    requestId: REQUEST_ID_HEADERS.map((name) => headers[name]).find(Boolean),
    rateLimits: { requests: rateLimit(headers, 'requests'), tokens: rateLimit(headers, 'tokens') },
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

function rateLimit(headers: Headers, unit: string): RateLimit {
  const limit = amount(headers[`x-ratelimit-limit-${unit}`]);
  const remaining = amount(headers[`x-ratelimit-remaining-${unit}`]);
  const resetMs = durationMs(headers[`x-ratelimit-reset-${unit}`]);
  return {
    ...(limit !== undefined && { limit }),
    ...(remaining !== undefined && { remaining }),
    ...(resetMs !== undefined && { resetMs }),
  };
}

/** Reads OpenAI's `6m0s` and `12ms`, and Azure's bare seconds. */
function durationMs(text = ''): number | undefined {
  let total: number | undefined;
  for (const [, value, unit = 's'] of text.matchAll(/(\d+(?:\.\d+)?)(ms|[smhd])?/gy)) {
    total = (total ?? 0) + Number(value) * (UNIT_MS[unit] ?? 0);
  }
  return total;
}

function amount(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && Number.isFinite(number) ? number : undefined;
}
