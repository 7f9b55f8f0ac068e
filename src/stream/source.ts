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
  open(signal: AbortSignal): Promise<Connection>;
  /** Gives a connection on which the stream can go on, or throws the error that ends it. */
  recover?(error: ResponsesError, progress: Progress, signal: AbortSignal): Promise<Connection>;
  /** The events to show for a response that came as JSON. Without it there is only the terminal event. */
  eventsOf?(response: WireResponse): { type: string }[];
  /** Sees the response when it opens and when it has ended, before the user does. Throwing fails the stream for good. */
  check?(response: ModelResponse): void;
  /** Has the last word on an error before the user sees it. */
  explain?(error: ResponsesError): ResponsesError;
}
