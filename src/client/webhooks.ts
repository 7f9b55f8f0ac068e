import { isObject, tryParseJson } from '../core/json.ts';
import { checkOptionNames, numberOption } from '../core/option-checks.ts';
import { ResponsesError, usageError } from '../errors.ts';
import type { UnknownType } from '../protocol/open.ts';
import { environment } from './settings/settings.ts';

const SECRET_PREFIX = 'whsec_';
/** A rotation needs two. Each costs a pass over the body, and anyone can send them. */
const MAX_SIGNATURES = 16;
const SIGNATURE = /\bv1,([A-Za-z\d+/]{43}=)/g;

interface WebhookEventBase {
  /** Names the event. */
  id: string;
  /** When it happened, in Unix seconds. */
  created_at?: number;
}

/** A background response has ended. */
export interface ResponseWebhookEvent extends WebhookEventBase {
  type: 'response.completed' | 'response.incomplete' | 'response.failed' | 'response.cancelled';
  /** The response's id, for `client.retrieve()`. */
  data: { id: string };
}

/** An event of another API that reached the same endpoint, exactly as it was sent. */
export interface UnknownWebhookEvent extends WebhookEventBase {
  type: UnknownType;
  [field: string]: unknown;
}

/** What a webhook delivers. Narrow it by `type`. */
export type WebhookEvent = ResponseWebhookEvent | UnknownWebhookEvent;

/** How to verify a webhook. */
export interface WebhookOptions {
  /**
   * The endpoint's signing secret, or several while you rotate it. Default `OPENAI_WEBHOOK_SECRET`.
   *
   * @example
   * secret: [newSecret, oldSecret]
   */
  secret?: string | readonly string[] | undefined;
  /** How far a delivery's timestamp may be from this clock, in either direction. Default 300,000. */
  toleranceMs?: number | undefined;
}

type WebhookHeaders = Headers | Record<string, string | readonly string[] | undefined>;

/**
 * Checks that a webhook comes from the holder of the secret and is fresh, and gives its event. `body` must be exactly
 * what arrived. A delivery to refuse is a `protocol` error whose code is `invalid_signature`, `stale_timestamp` or
 * `invalid_event`.
 *
 * @example
 * const event = await verifyWebhook(await request.text(), request.headers, { secret });
 */
export async function verifyWebhook(
  body: string | Uint8Array | ArrayBuffer,
  headers: WebhookHeaders,
  options: WebhookOptions = {},
): Promise<WebhookEvent> {
  if (typeof body !== 'string' && !ArrayBuffer.isView(body) && !(body instanceof ArrayBuffer)) {
    throw usageError(
      'The body must be the raw text or bytes, since those are what is signed. Read it before any JSON parser does.',
    );
  }
  if (!isObject(headers) || !isObject(options as unknown))
    throw usageError('Call verifyWebhook(body, headers, { secret }).');
  checkOptionNames(options, { owner: 'verifyWebhook()', known: ['secret', 'toleranceMs'] });
  const { secret = environment('OPENAI_WEBHOOK_SECRET'), toleranceMs = 300_000 } = options;
  numberOption('toleranceMs', toleranceMs, 0);
  const secrets = [secret].flat();
  const keys = await Promise.all((secrets.length > 0 ? secrets : [undefined]).map(importKey));

  const timestamp = header(headers, 'webhook-timestamp');
  const prefix = `${header(headers, 'webhook-id')}.${timestamp}.`;
  const signatures = header(headers, 'webhook-signature');
  // The DOM's types leave out views of shared memory, which Blob takes all the same.
  const content = new Blob([body as BlobPart]);
  if (!(await isSigned(await new Blob([prefix, content]).arrayBuffer(), signatures, keys))) {
    throw webhookError(
      'invalid_signature',
      "The webhook's signature does not match. Check the secret, and that the body is unchanged.",
    );
  }
  if (!(Math.abs(Date.now() - Number(timestamp) * 1000) <= toleranceMs)) {
    throw webhookError(
      'stale_timestamp',
      `The webhook's timestamp is over ${toleranceMs} ms from now. It is a replay, or this machine's clock is wrong.`,
    );
  }
  return readEvent(await content.text());
}

// WebCrypto compares in constant time and is in every runtime. The standardwebhooks package would put a JavaScript
// SHA-256 and Ed25519 on the import path of everyone who only wants a response.
async function isSigned(content: ArrayBuffer, signatures: string, keys: CryptoKey[]): Promise<boolean> {
  const candidates = [...signatures.matchAll(SIGNATURE)];
  if (candidates.length > MAX_SIGNATURES) {
    throw webhookError('invalid_signature', `The webhook carries over ${MAX_SIGNATURES} signatures.`);
  }
  for (const [, signature = ''] of candidates) {
    for (const key of keys) if (await crypto.subtle.verify('HMAC', key, fromBase64(signature), content)) return true;
  }
  return false;
}

async function importKey(secret: unknown): Promise<CryptoKey> {
  const text = typeof secret === 'string' ? secret.trim() : '';
  if (!text) throw usageError('There is no webhook secret. Set OPENAI_WEBHOOK_SECRET or pass { secret }.');
  try {
    const bytes = text.startsWith(SECRET_PREFIX)
      ? fromBase64(text.slice(SECRET_PREFIX.length))
      : new TextEncoder().encode(text);
    return await crypto.subtle.importKey('raw', bytes, { name: 'HMAC', hash: 'SHA-256' }, false, ['verify']);
  } catch (cause) {
    throw usageError(`The webhook secret is not base64 after ${SECRET_PREFIX}. Check how it was copied.`, cause);
  }
}

function header(headers: WebhookHeaders, name: string): string {
  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const value = [entries.find(([key]) => key.toLowerCase() === name)?.[1]].flat().join(' ').trim();
  if (value) return value;
  throw webhookError('invalid_signature', `The request has no ${name} header, so it is not a signed webhook.`);
}

function readEvent(text: string): WebhookEvent {
  const event = tryParseJson(text);
  if (isObject(event) && typeof event.type === 'string' && typeof event.id === 'string') {
    const namesResponse = isObject(event.data) && typeof event.data.id === 'string';
    // These are all the fields that the type promises.
    if (namesResponse || !event.type.startsWith('response.')) return event as WebhookEvent;
  }
  throw webhookError('invalid_event', 'The webhook is signed, but its body is not an event with a type and an id.');
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

function webhookError(code: string, message: string): ResponsesError {
  return new ResponsesError(message, { kind: 'protocol', code });
}
