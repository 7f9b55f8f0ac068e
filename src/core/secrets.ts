import { amendError, causeChain, type ResponsesError } from '../errors.ts';
import { asObjects, isObject, type JsonObject } from './json.ts';
import { CUT_MARK, replaceQuotes } from './quotes.ts';

const MASK = '[redacted]';
const SECRET_NAME = /auth|key|token|secret|passw|cookie|credential|sig|^code$/i;
/** Anything shorter is a placeholder for a local server, and masking it would garble ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** Whether a header or query parameter of this name holds a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Headers or query parameters, with the values of those that carry credentials masked. */
export function masked(fields: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, isSecretName(name) ? MASK : value]));
}

export function secretsIn(fields: Record<string, string>): string[] {
  return Object.entries(fields).flatMap(([name, value]) => (isSecretName(name) ? (secretOf(value) ?? []) : []));
}

/** The part of a credential that a server may quote, unless it is too short to be a secret. */
export function secretOf(credential: string): string | undefined {
  const secret = credential.replace(/^(Bearer|Basic) +/i, '');
  return secret.length >= MIN_SECRET_LENGTH ? secret : undefined;
}

/** A field of a hosted tool that holds secrets. Many MCP servers take their key in `server_url`. */
export interface SecretField {
  holder: JsonObject;
  name: 'authorization' | 'headers' | 'server_url' | 'domain_secrets';
}

/** The tool definitions that a request, a response or an item carries, with those inside namespaces. */
export function toolsIn(owner: JsonObject): JsonObject[] {
  return asObjects(owner.tools).flatMap((tool) => [tool, ...toolsIn(tool)]);
}

/** Where a request, a response or an item holds the secrets of hosted tools. */
export function secretFieldsIn(owner: JsonObject): SecretField[] {
  const tools = toolsIn(owner);
  const policies = [owner, ...tools]
    .flatMap((each) => asObjects([each, each.container, each.environment]))
    .map((place) => place.network_policy)
    .filter(isObject);
  const fields: SecretField[] = [
    ...tools.flatMap((holder) =>
      (['authorization', 'headers', 'server_url'] as const).map((name) => ({ holder, name })),
    ),
    ...policies.map((holder) => ({ holder, name: 'domain_secrets' as const })),
  ];
  return fields.filter(({ holder, name }) => holder[name] != null);
}

/** The only part of an MCP address that may be stored, since a key can be its password, in its path or in its query. */
export function originOf(address: unknown): string {
  return typeof address === 'string' && URL.canParse(address) ? new URL(address).origin : '';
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
  const causes = causeChain(cause).map((link) => link.message);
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
