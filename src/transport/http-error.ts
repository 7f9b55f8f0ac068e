import { tryParseJson } from '../core/json.ts';
import { amendError, excerpt, ResponsesError } from '../errors.ts';
import { retryAfterMs } from '../protocol/reply-headers.ts';
import { isRetryableStatus, readServerError } from '../protocol/server-error.ts';
import type { Reply } from './attempt.ts';

/** The status has told the outcome already, so its reason is not worth a wait as long as a model's. */
const BODY_WAIT_MS = 1500;

/** Reads a reply whose status is not 2xx, and gives its error. */
export async function httpError({ http, body }: Reply, maxErrorBodySize: number): Promise<ResponsesError> {
  const { status, headers } = http;
  const { text, error: unread } = await body.gather(maxErrorBodySize, 'maxErrorBodySize', BODY_WAIT_MS);
  if (unread?.kind === 'aborted') return amendError(unread, { http });

  // A server that was asked for a stream may write its refusal as an event.
  const server = readServerError(tryParseJson(text) ?? tryParseJson(/^data:(.*)/m.exec(text)?.[1] ?? ''));
  const reason = server.message ?? unread?.message ?? describeText(text);
  const code = server.code && server.code !== String(status) ? ` (${server.code})` : '';
  return new ResponsesError(`HTTP ${status}${code}: ${reason}`, {
    kind: unread?.kind === 'limit' ? 'limit' : 'http',
    status,
    code: server.code,
    param: server.param,
    retryable: shouldRetry(status, headers['x-should-retry'], server.retryable, server.code),
    retryAfterMs: retryAfterMs(headers),
    http,
    cause: unread,
  });
}

function shouldRetry(status: number, header?: string, byCode?: boolean, code?: string): boolean {
  if (byCode === false) return false;
  if (header === 'true' || header === 'false') return header === 'true';
  return isRetryableStatus(status) || code === 'conversation_locked';
}

/** What to say of an error body that is not JSON. */
export function describeText(text: string): string {
  const start = text.trimStart().slice(0, 4096);
  if (!start.startsWith('<')) return excerpt(start, 500) || 'the reply has no body.';
  const title = /<(?:title|h1)[^<>]*>([^<]+)/i.exec(start)?.[1];
  return `the reply is a web page${title ? ` ("${excerpt(title)}")` : ''}.`;
}
