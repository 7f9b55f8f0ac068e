import { onAbort } from '../core/abort.ts';
import { SSE_HEADERS, sseFrame } from '../emit/sse.ts';
import { ResponsesError } from '../errors.ts';
import { isCall } from '../protocol/calls.ts';
import type { HttpInfo } from '../protocol/http-info.ts';
import type { ServerError, WireResponse } from '../protocol/response.ts';
import { sseBody } from '../serve/sse-body.ts';
import type { Reply } from '../transport/attempt.ts';
import { admit, callersKey } from './admission.ts';
import { statusOf, wireError } from './failures.ts';
import type { BridgeSettings } from './options.ts';
import { eventFrames } from './reply/event-frames.ts';
import { ReplyConverter } from './reply/reply-converter.ts';
import { ResendingReader } from './reply/resending-reader.ts';
import { type Conversion, convertRequest } from './request/convert-request.ts';
import { BUSY } from './request-body.ts';
import { UpstreamCall } from './upstream-call.ts';

const PASSED_HEADERS = /^(?:retry-after(?:-ms)?|x-should-retry|x-ratelimit-.*)$/;
const MAX_WARNING_HEADER_LENGTH = 2000;

/** How a request ended. It has neither a response nor an error if its caller left. */
export interface Outcome {
  status?: number;
  model?: string;
  response?: WireResponse;
  error?: ServerError;
  warnings: string[];
}

export interface Caller {
  request: Request;
  /** Aborts when the caller leaves. */
  signal: AbortSignal;
  /** Whether the request came in over HTTP, rather than from a client that has the bridge as its `fetch`. */
  served: boolean;
  /** Called once, when the last of the reply has been made. */
  onEnd?: (outcome: Outcome) => void;
}

/** One request on its way through the bridge. */
export class BridgedRequest {
  readonly #settings: BridgeSettings;
  readonly #caller: Caller;
  readonly #upstream: UpstreamCall;
  readonly #outcome: Outcome = { warnings: [] };
  readonly #stopListening: () => void;
  #ended = false;

  constructor(settings: BridgeSettings, caller: Caller) {
    this.#settings = settings;
    this.#caller = caller;
    const key = callersKey(caller.request, settings, caller.served);
    this.#upstream = new UpstreamCall(settings.upstream, key, caller.signal, (warning) => this.#warn(warning));
    this.#stopListening = onAbort(caller.signal, () => this.#end({}));
  }

  /** Every failure is answered, with a status or in the stream. Like `fetch`, it rejects only when the caller aborts. */
  async respond(): Promise<Response> {
    let conversion: Conversion | undefined;
    try {
      conversion = convertRequest(await admit(this.#caller.request, this.#settings, this.#caller.served));
      const { chat, warnings } = conversion;
      if (typeof chat.model === 'string') this.#outcome.model = chat.model;
      for (const warning of warnings) this.#warn(warning);
      const reply = await this.#upstream.send(conversion);
      return chat.stream ? this.#streamed(conversion, reply) : await this.#whole(conversion, reply);
    } catch (thrown) {
      const failure = this.#failure(thrown);
      // The Codex CLI knows a full context only from a failed stream, and trims its history only then.
      if (failure.contextOverflow && conversion?.chat.stream) return this.#failedStream(conversion, failure);
      return this.#rejected(failure);
    }
  }

  #rejected(failure: ResponsesError): Response {
    const status = statusOf(failure);
    const error = wireError(failure, this.#upstream.secrets);
    const wait = failure.code === BUSY && { 'retry-after': '1' };
    this.#end({ status, error });
    return Response.json({ error }, { status, headers: { ...wait, ...this.#headers(failure.http) } });
  }

  #failedStream(conversion: Conversion, failure: ResponsesError): Response {
    const frames: string[] = [];
    const converter = new ReplyConverter(conversion, 0, (event) => frames.push(sseFrame(event)));
    const error = wireError(failure, this.#upstream.secrets);
    this.#end({ status: 200, error, response: converter.fail(error) });
    return new Response(frames.join(''), { headers: { ...this.#headers(failure.http), ...SSE_HEADERS } });
  }

  async #whole(conversion: Conversion, { body, http }: Reply): Promise<Response> {
    const { limits } = this.#settings.upstream;
    const converter = new ReplyConverter(conversion, limits.maxItems, () => {});
    const reader = new ResendingReader(this.#upstream, body, converter, limits);
    let response: WireResponse | undefined;
    while (!response) response = await reader.advance();
    this.#checkChoice(conversion, response);
    this.#end({ status: 200, response });
    return Response.json(response, { headers: this.#headers(http) });
  }

  #streamed(conversion: Conversion, { body, http }: Reply): Response {
    const { limits } = this.#settings.upstream;
    const frames: string[] = [];
    const converter = new ReplyConverter(conversion, limits.maxItems, (event) => frames.push(sseFrame(event)));
    const reader = new ResendingReader(this.#upstream, body, converter, limits);
    const advance = async (): Promise<'more' | 'ended'> => {
      try {
        const response = await reader.advance();
        if (!response) return 'more';
        this.#checkChoice(conversion, response);
        this.#end({ response });
      } catch (thrown) {
        const error = wireError(this.#failure(thrown), this.#upstream.secrets);
        this.#end({ error, response: converter.fail(error) });
      }
      return 'ended';
    };
    const source = eventFrames({
      frames,
      advance,
      announceProgress: () => converter.announceProgress(),
      cancel: () => {
        reader.drop();
        this.#end({});
      },
    });
    this.#outcome.status = 200;
    return new Response(sseBody(source), { headers: { ...this.#headers(http), ...SSE_HEADERS } });
  }

  /** Rethrows what is no failure of the request: the caller's own abort, or a bug. */
  #failure(thrown: unknown): ResponsesError {
    const { signal } = this.#caller;
    if (thrown instanceof ResponsesError && !signal.aborted) return thrown;
    this.#end({});
    throw signal.aborted ? signal.reason : thrown;
  }

  /** Ollama does not make the model call. Its text is passed on, so that a caller such as `parse()` can ask again. */
  #checkChoice({ chat }: Conversion, { status, output }: WireResponse): void {
    const hasCalls = output?.some(isCall);
    const demanded = chat.tool_choice === 'required' || typeof chat.tool_choice === 'object';
    if (demanded && !hasCalls && status === 'completed')
      this.#warn('The server ignored tool_choice: it demands a call, and the model made none.');
  }

  #warn(message: string): void {
    this.#outcome.warnings.push(message);
    this.#settings.upstream.hooks.onWarning({ code: 'not_bridged', message });
  }

  #headers(http: HttpInfo | undefined): Record<string, string> {
    const passed = Object.entries(http?.headers ?? {}).filter(([name]) => PASSED_HEADERS.test(name));
    const warning = this.#outcome.warnings.join(' ').slice(0, MAX_WARNING_HEADER_LENGTH);
    const own = Object.entries({ 'x-request-id': http?.requestId ?? '', 'x-bridge-warning': warning });
    return Object.fromEntries(
      [...passed, ...own].filter(([, value]) => value).map(([name, value]) => [name, value.replace(/[^ -~]/g, '?')]),
    );
  }

  #end(ending: Partial<Outcome>): void {
    // Even after the end: the body of a caller that has left can still be arriving.
    this.#settings.inFlight.release(this.#caller.request);
    if (this.#ended) return;
    this.#ended = true;
    this.#stopListening();
    this.#caller.onEnd?.({ ...this.#outcome, ...ending });
  }
}
