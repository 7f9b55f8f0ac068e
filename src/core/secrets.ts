import { amendError, causeChain, type ResponsesError } from '../errors.ts';
import { asObject, asObjects, isObject, type JsonObject, tryParseJson } from './json.ts';
import { CUT_MARK, replaceQuotes } from './quotes.ts';

const MASK = '[redacted]';
const SECRET_NAME = /auth|key|token|secret|passw|cookie|credential|sig|^code$/i;
/** Anything shorter is a placeholder for a local server, and masking it would garble ordinary words. */
const MIN_SECRET_LENGTH = 8;
/** A server chooses how deep its error is. What lies deeper than this is dropped, since it cannot be searched. */
const MAX_MASKED_DEPTH = 64;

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

/** The credentials of the hosted tools in a request, which is given as the JSON that was sent. */
export function toolSecretsIn(json: string): string[] {
  // Most requests have no such tool, and a long one is not worth parsing to find that out.
  if (!/"(mcp|domain_secrets)"/.test(json)) return [];
  const request = asObject(tryParseJson(json));
  return [request, ...asObjects(request.input)]
    .flatMap(secretFieldsIn)
    .flatMap(({ holder, name }): unknown[] => {
      const value = holder[name];
      if (name === 'headers') return Object.values(asObject(value));
      if (name === 'domain_secrets') return asObjects(value).map((secret) => secret.value);
      return name === 'server_url' ? keysInAddress(value) : [value];
    })
    .flatMap((value) => (typeof value === 'string' && secretOf(value)) || []);
}

/** The parts of an address that could be a key. A plain word such as `messages` is left, or it would be masked everywhere. */
function keysInAddress(address: unknown): string[] {
  if (typeof address !== 'string' || !URL.canParse(address)) return [];
  const { username, password, pathname, searchParams } = new URL(address);
  const unnamed = [username, ...pathname.split('/'), ...searchParams.values()];
  const isOpaque = (part: string): boolean => part.length >= 16 || /[^a-z]/.test(part);
  return [password, ...secretsIn(Object.fromEntries(searchParams)), ...unnamed.filter(isOpaque)];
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
  if (secrets.length === 0) return error;
  const { cause, partial } = error;
  const causes = causeChain(cause).map((link) => link.message);
  const found = {
    message: error.message,
    code: error.code,
    param: error.param,
    body: error.body,
    causes,
    reported: partial?.error,
  };
  const cleaned = valueWithoutSecrets(found, secrets);
  if (cleaned === found) return error;
  const { message, code, param, body, reported } = cleaned;
  return amendError(
    error,
    {
      code,
      param,
      body,
      cause: cleaned.causes === causes ? cause : new Error(cleaned.causes.join(': ')),
      partial: partial && reported ? { ...partial, error: reported } : partial,
    },
    message,
  );
}

/** A JSON value with every string in it masked. Whatever holds no secret is returned as it is, not copied. */
function valueWithoutSecrets<T>(value: T, secrets: readonly string[], depth = 0): T {
  // Each cast is safe because a string stays a string, a list a list and an object an object.
  if (typeof value === 'string') return withoutSecrets(value, secrets) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_MASKED_DEPTH) return (Array.isArray(value) ? [] : {}) as T;
  const entries = Object.entries(value);
  const cleaned = entries.map((entry) => entry.map((each) => valueWithoutSecrets(each, secrets, depth + 1)));
  if (cleaned.every(([key, member], index) => key === entries[index]?.[0] && member === entries[index]?.[1]))
    return value;
  return (Array.isArray(value) ? cleaned.map(([, member]) => member) : Object.fromEntries(cleaned)) as T;
}
