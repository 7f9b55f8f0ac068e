import { checkNoStrayQuote, unquoted } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';

export const DEFAULT_BASE_URL = 'https://api.openai.com/v1';

export interface BaseUrl {
  origin: string;
  /** With no trailing slash. */
  path: string;
  query: Record<string, string>;
}

/** Reads a base URL as people paste it. `name` is the setting that it came from. Messages never quote it: it may be a key. */
export function parseBaseUrl(given: string | URL, name: string): BaseUrl {
  const text = unquoted(String(given));
  checkNoStrayQuote(text, name);
  if (!/^[a-z][a-z\d+.-]*:\/\//i.test(text)) {
    throw usageError(
      `${name} has no scheme. Start it with https:// or, for a local server, http:// (http://localhost:8080/v1).`,
    );
  }
  if (!/^https?:/i.test(text)) throw usageError(`${name} must start with http:// or https://.`);
  if (!URL.canParse(text)) throw usageError(`${name} is not a valid URL. Check its host and port.`);
  const url = new URL(text);
  if (url.username || url.password) {
    throw usageError(
      `${name} holds a user name or password. Pass credentials as apiKey, or in an authorization header.`,
    );
  }
  const segments = url.pathname.split('/').filter(Boolean);
  if (segments.at(-1) === 'responses') segments.pop();
  else if (segments.slice(-2).join('/') === 'chat/completions') segments.length -= 2;
  return {
    origin: url.origin,
    path: segments.map((segment) => `/${segment}`).join(''),
    query: Object.fromEntries(url.searchParams),
  };
}

export function sameBase(a: BaseUrl, b: BaseUrl): boolean {
  return a.origin === b.origin && a.path === b.path;
}
