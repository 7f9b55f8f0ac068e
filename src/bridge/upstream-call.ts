import { queryPairs, transportFor } from '../client/call/http-call.ts';
import { requestHeaders } from '../client/settings/headers.ts';
import type { Settings } from '../client/settings/settings.ts';
import { tryParseJson } from '../core/json.ts';
import { secretsIn, withoutSecrets } from '../core/secrets.ts';
import { amendError, type ResponsesError } from '../errors.ts';
import { attempt, type Reply } from '../transport/attempt.ts';
import { describeText } from '../transport/http-error.ts';
import type { RawReply } from '../transport/types.ts';
import { refusal, reportedError } from './failures.ts';
import type { ChatRequest } from './request/chat-request.ts';
import { fallbackFor } from './request/fallbacks.ts';

/** Bounds a server whose refusals contradict each other. */
const MAX_RESENDS = 4;

/** One request to the Chat server. Failures are not retried: that is the caller's choice, and it sees their status. */
export class UpstreamCall {
  /** The credentials that were sent, to be kept out of whatever is reported. */
  secrets: string[] = [];
  #sentKey = false;
  readonly #settings: Settings;
  readonly #callersKey: Record<string, string>;
  readonly #signal: AbortSignal;

  constructor(settings: Settings, callersKey: Record<string, string>, signal: AbortSignal) {
    this.#settings = settings;
    this.#callersKey = callersKey;
    this.#signal = signal;
  }

  /** Resolves at the headers of a 2xx reply. */
  async send(chat: ChatRequest, warn: (message: string) => void, resends = 0): Promise<Reply> {
    const { base, timeoutMs, idleTimeoutMs } = this.#settings;
    const deadlines = { signal: this.#signal, timeoutMs, idleTimeoutMs };
    const reply = await attempt(base.origin, (signal) => this.#post(chat, signal), deadlines);
    const { status } = reply.http;
    if (status >= 200 && status < 300) return reply;

    const error = await this.#rejection(reply);
    if (status === 401 && !this.#sentKey) {
      warn('No key went to the upstream, which wants one. Give the bridge its key.');
    }
    const mayResend = (status === 400 || status === 422) && resends < MAX_RESENDS;
    const fallback = mayResend && fallbackFor(chat, `${error.param} ${error.message}`);
    if (!fallback) throw error;
    const accepted = await this.send(fallback.chat, warn, resends + 1);
    if (fallback.warning) warn(fallback.warning);
    return accepted;
  }

  async #post(chat: ChatRequest, signal: AbortSignal): Promise<RawReply> {
    const { base } = this.#settings;
    const query = queryPairs(this.#settings.query);
    const transport = await transportFor(this.#settings);
    const headers = await requestHeaders(this.#settings, {
      ...this.#callersKey,
      accept: chat.stream ? 'text/event-stream' : 'application/json',
      'content-type': 'application/json',
    });
    this.secrets = [...secretsIn(headers), ...secretsIn(Object.fromEntries(query))];
    this.#sentKey = this.secrets.length > 0 || 'authorization' in headers;
    signal.throwIfAborted();
    const path = `${base.path}/chat/completions${query.length > 0 ? `?${new URLSearchParams(query)}` : ''}`;
    return transport({ method: 'POST', origin: base.origin, path, headers, body: JSON.stringify(chat) }, signal);
  }

  async #rejection({ http, body }: Reply): Promise<ResponsesError> {
    const { status } = http;
    if (status < 400 || status > 599) {
      body.drop();
      const message = `The upstream answered ${status}, and redirects are not followed. Point the bridge at its new URL.`;
      return refusal(502, 'upstream_redirected', message);
    }
    // The status is worth passing on even when the body cannot be read.
    const text = await body.text(this.#settings.limits.maxErrorBodySize, 'maxErrorBodySize').catch(() => '');
    // Masked before it is shortened, since half of a key would no longer be recognised.
    const safe = withoutSecrets(text, this.secrets);
    const remedy = status === 404 ? " Check the upstream's URL, which usually ends in /v1." : '';
    return amendError(reportedError(tryParseJson(safe), status, describeText(safe) + remedy), { http });
  }
}
