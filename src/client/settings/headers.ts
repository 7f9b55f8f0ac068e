import { checkNoStrayQuote, unquoted } from '../../core/option-checks.ts';
import { excerpt, messageOf, usageError } from '../../errors.ts';
import type { SharedOptions } from './options.ts';

export interface HeaderSettings {
  headers: Record<string, string | null>;
  getKey?: () => string | Promise<string>;
}

const HEADER_NAME = /^[!#$%&'*+.^_`|~\w-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** `base` with `extra` on top, under lower-case names. A `null` stays, to remove a header that is added later. */
export function mergeHeaders(
  base: Record<string, string | null>,
  extra: SharedOptions['headers'],
): Record<string, string | null> {
  if (!extra) return base;
  if (typeof extra !== 'object') throw usageError("headers must be an object, such as { 'x-team': 'search' }.");
  const merged = { ...base };
  for (const [name, value] of Symbol.iterator in extra ? extra : Object.entries(extra)) {
    if (!HEADER_NAME.test(name)) throw usageError(`"${excerpt(name, 20)}" cannot be the name of a header.`);
    if (value !== undefined)
      merged[name.toLowerCase()] = value === null ? null : headerValue(String(value), `The ${name} header`);
  }
  return merged;
}

/** Trims a value, and refuses one that a header cannot carry. The message never quotes it: it may be a key. */
function headerValue(text: string, subject: string): string {
  const value = text.trim();
  if (HEADER_VALUE.test(value)) return value;
  throw usageError(
    `${subject} holds a line break or another character that HTTP cannot carry. Check how it was copied.`,
  );
}

/** The `authorization` value for a key, which may have been pasted with its scheme or in quotes. */
export function bearer(key: string, subject: string): string {
  const token = unquoted(unquoted(key).replace(/^Bearer\s+/i, ''));
  checkNoStrayQuote(token, subject);
  return `Bearer ${headerValue(token, subject)}`;
}

/** The headers of one attempt, with a fresh key if the key is a function. */
export async function requestHeaders(
  settings: HeaderSettings,
  own: Record<string, string>,
): Promise<Record<string, string>> {
  const headers = { ...own };
  if (settings.getKey && !('authorization' in settings.headers))
    headers.authorization = await freshKey(settings.getKey);
  for (const [name, value] of Object.entries(settings.headers)) {
    if (value === null) delete headers[name];
    else headers[name] = value;
  }
  return headers;
}

async function freshKey(getKey: () => string | Promise<string>): Promise<string> {
  let key: unknown;
  try {
    key = await getKey();
  } catch (cause) {
    throw usageError(`The apiKey function threw: ${messageOf(cause)}`, cause);
  }
  if (typeof key !== 'string' || !key.trim()) throw usageError('The apiKey function must return the key as a string.');
  return bearer(key, 'The API key');
}
