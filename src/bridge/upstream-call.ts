import { HttpCall } from '../client/call/http-call.ts';
import { sendsCredentials } from '../client/call/remedies.ts';
import type { Settings } from '../client/settings/settings.ts';
import { ResponsesError } from '../errors.ts';
import type { Reply } from '../transport/attempt.ts';
import type { ErrorReply } from '../transport/http-error.ts';
import { bridgeError, reportedError } from './failures.ts';
import { fallbackFor } from './fallbacks/fallbacks.ts';
import type { Conversion } from './request/convert-request.ts';

/** Bounds a server whose rejections contradict each other. */
const MAX_RESENDS = 8;

/** One request to the Chat server. Failures are not retried: that is the caller's choice, and it sees their status. */
export class UpstreamCall {
  readonly #settings: Settings;
  #call: HttpCall | undefined;

  constructor(settings: Settings, callersKey: Record<string, string>, signal: AbortSignal) {
    this.#settings = { ...settings, headers: { ...callersKey, ...settings.headers }, maxRetries: 0, signal };
  }

  /** The credentials that were sent, to be kept out of whatever is reported. */
  get secrets(): string[] {
    return this.#call?.secrets ?? [];
  }

  /** Resolves at the headers of a 2xx reply. */
  async send(
    { chat, question }: Pick<Conversion, 'chat' | 'question'>,
    warn: (message: string) => void,
    resends = 0,
  ): Promise<Reply> {
    this.#call = new HttpCall(this.#settings, {
      method: 'POST',
      path: '/chat/completions',
      body: chat,
      stream: Boolean(chat.stream),
      wordRejection,
    });
    try {
      return await this.#call.run((reply) => reply);
    } catch (error) {
      if (!(error instanceof ResponsesError)) throw error;
      if (error.status === 401 && !sendsCredentials(this.#settings)) {
        warn('No key went to the upstream, which wants one. Give the bridge its key.');
      }
      const fallback = resends < MAX_RESENDS && fallbackFor(chat, error, question);
      if (!fallback) throw error;
      const accepted = await this.send({ chat: fallback.chat, question }, warn, resends + 1);
      if (fallback.warning) warn(fallback.warning);
      return accepted;
    }
  }
}

/** The caller's own client adds the status and its remedies, so a rejection is passed on in the upstream's words. */
function wordRejection({ error: { status = 0, contextOverflow }, reason, payload }: ErrorReply): ResponsesError {
  if (status < 400 || status > 599) {
    const message = `The upstream answered ${status}, and redirects are not followed. Point the bridge at its new URL.`;
    return bridgeError(502, 'upstream_redirected', message);
  }
  const remedy = status === 404 ? " Check the upstream's URL, which usually ends in /v1." : '';
  return reportedError(payload, { status, reason: reason + remedy, contextOverflow });
}
