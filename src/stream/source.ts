import type { ResponsesError } from '../errors.ts';
import type { HttpInfo } from '../protocol/http-info.ts';
import type { ModelResponse, WireResponse } from '../protocol/response.ts';
import type { Body } from '../transport/body/body.ts';

export interface Connection {
  /** SSE text, or one JSON response. */
  body: Body;
  http?: HttpInfo;
}

/** How far a stream had got when its connection failed. */
export interface Progress {
  /** Whether the user has seen any event. */
  delivered: boolean;
  /** The number to resume after; absent when the server's numbers cannot be relied on. */
  cursor: number | undefined;
  snapshot: ModelResponse;
}

/** Where a stream's text comes from. Each `signal` aborts when the stream is stopped. */
export interface StreamSource {
  /** Whether the request asks for a reasoning summary, if that is known. A relay passes on no other reasoning. */
  summaryRequested?: boolean;
  open(signal: AbortSignal): Promise<Connection>;
  /**
   * Waits until `open` may be called again for a fresh response, or throws the error that ends the stream. It is asked
   * after a break before the first event, and after a failure that the server reported before any output.
   */
  retry?(error: ResponsesError, signal: AbortSignal): Promise<void>;
  /** Gives a connection on which the same response can go on, or throws the error that ends it. */
  recover?(error: ResponsesError, progress: Progress, signal: AbortSignal): Promise<Connection>;
  /** The events to show for a response that came as JSON. Without it there is only the terminal event. */
  eventsOf?(response: WireResponse): { type: string }[];
  /** Sees the response when it opens and when it has ended, before the user does. Throwing fails the stream for good. */
  check?(response: ModelResponse): void;
  /** Has the last word on an error before the user sees it. */
  explain?(error: ResponsesError): ResponsesError;
}
