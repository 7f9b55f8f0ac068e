import { tryParseJson } from '../core/json.ts';
import { amendError, excerpt, ResponsesError } from '../errors.ts';
import { isRetryableStatus, readServerError, withAdvice } from '../protocol/server-error.ts';
import type { Reply } from './attempt.ts';

/** The status has told the outcome already, so its reason is not worth a wait as long as a model's. */
const BODY_WAIT_MS = 1500;

/** What a reply whose status is not 2xx says. No part of it holds a secret. */
export interface ErrorReply {
  error: ResponsesError;
  /** The server's own words without the status, or a description of the body if it has none. */
  reason: string;
  /** The body, if it is JSON. */
  payload?: unknown;
}

/** The error of a reply whose status is not 2xx, for a reader that sent no credentials. */
export async function httpError(reply: Reply, maxErrorBodySize: number): Promise<ResponsesError> {
  return (await readErrorReply(reply, maxErrorBodySize, (text) => text)).error;
}

/** Reads a reply whose status is not 2xx, and has `mask` hide secrets before anything shortens its text. */
export async function readErrorReply(
  { http, body }: Reply,
  maxErrorBodySize: number,
  mask: (text: string) => string,
): Promise<ErrorReply> {
  const { status, headers } = http;
  const { text: received, error: unread } = await body.gather(maxErrorBodySize, 'maxErrorBodySize', BODY_WAIT_MS);
  if (unread?.kind === 'aborted') throw amendError(unread, { http });
  // A body that stalls can break off inside a key, so its end is marked as a cut while it is masked.
  const text = mask(`${received}…`).slice(0, -1);

  // A server that was asked for a stream may write its rejection as an event.
  const payload = tryParseJson(text) ?? tryParseJson(/^data:(.*)/m.exec(text)?.[1] ?? '');
  const server = readServerError(payload ?? describeText(text), http);
  const reason = (payload == null ? undefined : server.message) ?? unread?.message ?? describeText(text);
  const code = server.code && server.code !== String(status) ? ` (${server.code})` : '';
  const error = new ResponsesError(`HTTP ${status}${code}: ${withAdvice(reason)}`, {
    kind: unread?.kind === 'limit' ? 'limit' : 'http',
    status,
    code: server.code,
    param: server.param,
    retryable: shouldRetry(status, headers['x-should-retry'], server.retryable, server.code),
    retryAfterMs: server.retryAfterMs,
    contextOverflow: server.contextOverflow,
    outOfQuota: server.outOfQuota,
    body: payload ?? (text || undefined),
    http,
    cause: unread,
  });
  return { error, reason, payload };
}

function shouldRetry(status: number, header?: string, byCode?: boolean, code?: string): boolean {
  if (byCode === false) return false;
  if (header === 'true' || header === 'false') return header === 'true';
  return isRetryableStatus(status) || code === 'conversation_locked';
}

/** What to say of an error body that is not JSON. */
function describeText(text: string): string {
  const start = text.trimStart().slice(0, 4096);
  if (!start.startsWith('<')) return excerpt(start, 500) || 'the reply has no body.';
  const title = /<(?:title|h1)[^<>]*>([^<]+)/i.exec(start)?.[1];
  return `the reply is a web page${title ? ` ("${excerpt(title)}")` : ''}.`;
}
