import { amendError, type ResponsesError } from '../errors.ts';
import { CUT_MARK, replaceQuotes } from './quotes.ts';

const MASK = '[redacted]';
const SECRET_NAME = /auth|key|token|secret|password|cookie|credential|^sig(nature)?$|^code$/i;
/** Anything shorter is a placeholder for a local server, and masking it would garble ordinary words. */
const MIN_SECRET_LENGTH = 8;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Headers or query parameters, with the values of those that carry credentials masked. */
export function masked(fields: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, isSecretName(name) ? MASK : value]));
}

export function secretsIn(fields: Record<string, string>): string[] {
  return Object.entries(fields)
    .filter(([name]) => isSecretName(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) +/i, ''))
    .filter((value) => value.length >= MIN_SECRET_LENGTH);
}

/**
 * Masks each secret in `text`, however it is escaped. Call it before you shorten a text. Code that knows no secrets,
 * such as a stream's decoder, shortens first, so the start of a secret before the mark of a cut is masked too.
 */
export function withoutSecrets(text: string, secrets: readonly string[]): string {
  // Longest first, or masking one secret would leave the rest of another that contains it.
  const ordered = secrets.toSorted((a, b) => b.length - a.length);
  return ordered.reduce((rest, secret) => replaceQuotes(rest, secret, MASK, CUT_MARK), text);
}

/** Servers quote a rejected key back, and a custom `fetch` may put the request in its error. */
export function redact(error: ResponsesError, secrets: readonly string[]): ResponsesError {
  const clean = <T>(text: T): T | string => (typeof text === 'string' ? withoutSecrets(text, secrets) : text);
  const leaks = (text: unknown): boolean => typeof text === 'string' && clean(text) !== text;
  const { message, code, param, cause, partial } = error;
  const causes = messagesOf(cause);
  const causeLeaks = causes.some(leaks);
  const reported = partial?.error;
  if (!causeLeaks && ![message, code, param, reported?.message, reported?.code].some(leaks)) return error;
  const cleanReport = reported && { ...reported, message: clean(reported.message), code: clean(reported.code) };
  return amendError(
    error,
    {
      code: clean(code),
      param: clean(param),
      cause: causeLeaks ? new Error(clean(causes.join(': '))) : cause,
      partial: partial && cleanReport ? { ...partial, error: cleanReport } : partial,
    },
    clean(message),
  );
}

/** The messages of an error and of its causes, all of which a logger prints. */
function messagesOf(thrown: unknown): string[] {
  const chain = new Set<Error>();
  for (let link = thrown; link instanceof Error && !chain.has(link); link = link.cause) chain.add(link);
  return [...chain].map(({ message }) => message);
}
