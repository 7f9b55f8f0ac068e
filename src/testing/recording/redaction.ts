import { asObject, asObjects, isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { replaceQuotes } from '../../core/quotes.ts';
import { isSecretName, originOf, type SecretField, secretFieldsIn, secretOf } from '../../core/secrets.ts';
import type { RecordedRequest } from '../request.ts';

const MASK = 'REDACTED';

/** A part of an address that looks generated. Masking a word such as `calendar` would damage prompts and answers. */
const LOOKS_LIKE_KEY = /^(?=.*\d)(?=.*[a-z]).{16,}$/i;

/** Whether a header or query parameter holds a credential, or names an account, which a committed file should not. */
export function isPrivateName(name: string): boolean {
  return isSecretName(name) || /organization|project|account/i.test(name);
}

/** Finds the credentials in requests and replies, and masks them wherever they turn up. */
export class Secrets {
  /** What each secret is replaced with. */
  readonly #masks = new Map<string, string>();

  learn({ headers, url, body }: RecordedRequest): void {
    this.#learnNamed([...Object.entries(headers), ...url.searchParams]);
    this.#withMaskedTools(body);
  }

  /** A reply can hold tools that no request had, such as those of a stored response. `text` is JSON or one frame. */
  learnFromReply(text: string): void {
    this.#withMaskedTools(asObject(tryParseJson(text) ?? tryParseJson(/^data:(.*)/m.exec(text)?.[1] ?? '')));
  }

  /** A copy of a JSON object, with its tools' secrets and every known value masked. */
  scrub<Json extends JsonObject>(json: Json): Json {
    const masked = JSON.stringify(this.#withMaskedTools(json));
    return JSON.parse(masked, (_key, value: unknown) => (typeof value === 'string' ? this.scrubText(value) : value));
  }

  scrubText(text: string): string {
    // Longest first, or masking one secret would leave the rest of another that contains it.
    const masks = [...this.#masks].sort(([a], [b]) => b.length - a.length);
    return masks.reduce((rest, [secret, mask]) => replaceQuotes(rest, secret, mask), text);
  }

  /** A copy in which the fields that hold tools' secrets are masked. Their values are known from then on. */
  #withMaskedTools(json: JsonObject): JsonObject {
    return JSON.parse(JSON.stringify(json), (_key, value: unknown) => {
      for (const field of isObject(value) ? secretFieldsIn(value) : [])
        field.holder[field.name] = this.#maskField(field);
      return value;
    });
  }

  #maskField({ holder, name }: SecretField): unknown {
    const value = holder[name];
    switch (name) {
      case 'authorization':
        return this.#mask(value);
      case 'headers':
        return Object.fromEntries(Object.entries(asObject(value)).map(([header, each]) => [header, this.#mask(each)]));
      case 'domain_secrets':
        return asObjects(value).map((secret) => ({ ...secret, value: this.#mask(secret.value) }));
      case 'server_url':
        return this.#maskAddress(String(value));
    }
  }

  #maskAddress(address: string): string {
    const origin = originOf(address);
    if (!origin) return this.#mask(address);
    const { href, username, password, pathname, searchParams } = new URL(address);
    if (href === `${origin}/`) return address;
    this.#learnNamed([...searchParams, ['password', password]]);
    for (const part of [username, ...pathname.split('/'), ...searchParams.values()]) {
      if (LOOKS_LIKE_KEY.test(part)) this.#mask(part);
    }
    const masked = `${origin}/${MASK}`;
    this.#masks.set(address, masked).set(href, masked);
    return masked;
  }

  #learnNamed(entries: [name: string, value: string][]): void {
    for (const [name, value] of entries) if (isPrivateName(name)) this.#mask(value);
  }

  #mask(value: unknown): string {
    const secret = secretOf(String(value));
    if (secret) this.#masks.set(secret, MASK);
    return MASK;
  }
}
