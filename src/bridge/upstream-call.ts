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

type Sendable = Pick<Conversion, 'chat' | 'question'>;

/** One request to the Chat server. Failures are not retried: that is the caller's choice, and it sees their status. */
export class UpstreamCall {
  readonly #settings: Settings;
  readonly #warn: (message: string) => void;
  #call: HttpCall | undefined;
  #sent: Sendable | undefined;
  #resends = 0;

  constructor(
    settings: Settings,
    callersKey: Record<string, string>,
    signal: AbortSignal,
    warn: (message: string) => void,
  ) {
    this.#warn = warn;
    this.#settings = { ...settings, headers: { ...callersKey, ...settings.headers }, maxRetries: 0, signal };
  }

  /** The credentials that were sent, to be kept out of whatever is reported. */
  get secrets(): string[] {
    return this.#call?.secrets ?? [];
  }

  /** Resolves at the headers of a 2xx reply. */
  async send({ chat, question }: Sendable): Promise<Reply> {
    this.#sent = { chat, question };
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
        this.#warn('No key went to the upstream, which wants one. Give the bridge its key.');
      }
      return this.resend(error);
    }
  }

  /** Sends the request in a form that may get past `rejection`, or throws that if there is none. */
  async resend(rejection: ResponsesError): Promise<Reply> {
    if (!this.#sent || this.#resends++ >= MAX_RESENDS) throw rejection;
    const { chat, question } = this.#sent;
    const cameFromServer = rejection.kind === 'http' || rejection.kind === 'failed';
    const fallback = cameFromServer && fallbackFor(chat, rejection, question);
    if (!fallback) throw rejection;
    const accepted = await this.send({ chat: fallback.chat, question });
    if (fallback.warning) this.#warn(fallback.warning);
    return accepted;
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
