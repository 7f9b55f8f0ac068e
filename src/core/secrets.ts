import { amendError, type ResponsesError } from '../errors.ts';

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

export function withoutSecrets(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}

/** Servers quote a rejected key back, and a custom `fetch` may put the request in its error. */
export function redact(error: ResponsesError, secrets: string[]): ResponsesError {
  const leaks = (text: unknown): text is string =>
    typeof text === 'string' && secrets.some((secret) => text.includes(secret));
  const clean = <T>(text: T): T | string => (leaks(text) ? withoutSecrets(text, secrets) : text);
  const { message, code, param, cause, partial } = error;
  const causeLeaks = cause instanceof Error && leaks(cause.message);
  const reported = partial?.error;
  if (!causeLeaks && ![message, code, param, reported?.message].some(leaks)) return error;
  return amendError(
    error,
    {
      code: clean(code),
      param: clean(param),
      cause: causeLeaks ? new Error(clean(cause.message)) : cause,
      partial: partial && reported ? { ...partial, error: { ...reported, message: clean(reported.message) } } : partial,
    },
    clean(message),
  );
}
