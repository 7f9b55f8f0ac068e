import { asObjects, isObject, type JsonObject } from '../core/json.ts';
import type { RecordedRequest } from './request.ts';

const MASK = 'REDACTED';

/** Placeholder keys such as `x` and `ollama` are no secret, and masking them would damage ordinary text. */
const MIN_SECRET_LENGTH = 8;

/** Whether a header or query parameter of this name holds a credential or names an account. */
export function isSecretName(name: string): boolean {
  return /auth|key|token|secret|passw|cookie|credential|sig|^code$|organization|project|account/i.test(name);
}

/** Finds the credentials in requests, and masks them wherever they turn up, as in a reply that echoes one. */
export class Secrets {
  readonly #values = new Set<string>();

  learn({ headers, url, body }: RecordedRequest): void {
    this.#learnNamed([...Object.entries(headers), ...url.searchParams]);
    this.scrub(body);
  }

  /** A copy of a JSON object, with its tools' secrets and every known value masked. */
  scrub<Json extends JsonObject>(json: Json): Json {
    const masked = JSON.stringify(json, (_key, value: unknown) => (isObject(value) ? this.#maskTool(value) : value));
    return JSON.parse(masked, (_key, value: unknown) => (typeof value === 'string' ? this.scrubText(value) : value));
  }

  scrubText(text: string): string {
    // Longest first, or masking one secret would leave the rest of another that contains it.
    const values = [...this.#values].sort((a, b) => b.length - a.length);
    return values.reduce((result, value) => result.replaceAll(value, MASK), text);
  }

  #maskTool(tool: JsonObject): JsonObject {
    const { type, authorization, headers, server_url, domain_secrets } = tool;
    if (Array.isArray(domain_secrets)) {
      const masked = asObjects(domain_secrets).map((secret) => ({ ...secret, value: this.#mask(secret.value) }));
      return { ...tool, domain_secrets: masked };
    }
    if (type !== 'mcp') return tool;
    if (typeof server_url === 'string' && URL.canParse(server_url)) {
      const { searchParams, password } = new URL(server_url);
      this.#learnNamed([...searchParams, ['password', password]]);
    }
    const maskedHeaders = Object.entries(headers ?? {}).map(([name, value]) => [name, this.#mask(value)]);
    return {
      ...tool,
      ...(authorization != null && { authorization: this.#mask(authorization) }),
      ...(headers != null && { headers: Object.fromEntries(maskedHeaders) }),
    };
  }

  #learnNamed(entries: [name: string, value: string][]): void {
    for (const [name, value] of entries) if (isSecretName(name)) this.#mask(value);
  }

  #mask(value: unknown): string {
    const secret = String(value).replace(/^(Bearer|Basic) +/i, '');
    if (secret.length >= MIN_SECRET_LENGTH) {
      const inJson = JSON.stringify(secret).slice(1, -1);
      for (const form of [secret, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(secret)]) {
        this.#values.add(form);
      }
    }
    return MASK;
  }
}
