import type { ResponsesError } from '../errors.ts';
import type { Body } from './body/body.ts';

/** The methods that a request can have. */
export type HttpMethod = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** Turns the bytes of a reply into the text of its `Body`. */
export interface ChunkDecoder {
  decode(bytes: Uint8Array | undefined, options: { stream: true }): string;
}

/** A long text that need not be joined to be sent. */
export interface TextInPieces {
  toString(): string;
  /** Its pieces as UTF-8. They are shared with later requests, and must not be changed. */
  toBytes(): Uint8Array[];
}

export interface HttpRequest {
  method: HttpMethod;
  origin: string;
  /** The path and the query string. */
  path: string;
  headers: Record<string, string>;
  /** Only a platform that `streamsUploads` is given a stream, and only another one a `Blob`. */
  body?: string | TextInPieces | ReadableStream<Uint8Array> | Blob;
  /** For a successful reply that is not UTF-8. A rejection is always read as text. */
  decoder?: ChunkDecoder;
  /** Whether it must not be sent twice. It then gets a new connection, which no server can be closing for being idle. */
  isUnrepeatable?: boolean;
  /** Called before the first byte can leave. A request that fails without this call never reached the server. */
  onStart?: () => void;
  /** Called when it goes again because an idle connection was closed. The server may have read it all the same. */
  onResend?: () => void;
}

export interface RawReply {
  status: number;
  headers: Record<string, string>;
  body: Body;
}

/** Sends one request and resolves at its headers. It follows no redirect, so a key stays with its host. */
export type Send = (request: HttpRequest, signal: AbortSignal) => Promise<RawReply>;

/** Any function with the shape of the standard `fetch`. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** An undici `Agent`, `ProxyAgent`, `MockAgent` or other dispatcher, from undici 7 or later. */
export interface Dispatcher {
  dispatch(options: never, handler: never): boolean;
}

/** A WebSocket. */
export interface Socket {
  /** One attempt at the handshake. Success is a reply with status 101; closing its body closes the socket. */
  open: Send;
  send(text: string): void;
  /** Whether the socket keeps the process alive. It starts out not doing so. */
  holdProcess(hold: boolean): void;
  close(): void;
}

export interface SocketOptions {
  dispatcher: Dispatcher | undefined;
  maxEventSize: number;
  onMessage(text: string): void;
  /** Called when a socket that was open has closed. */
  onClose(error: ResponsesError): void;
}

/** What `#platform` gives, on Node and elsewhere. */
export interface Platform {
  createSend(dispatcher?: Dispatcher): Send;
  createSocket(options: SocketOptions): Socket;
  /** Whether a request's body can be a stream. Most browsers take none, and the rest only over HTTP/2. */
  streamsUploads?: boolean;
  /** Throws if the process could not read the files of a module just now. */
  checkCanImport?(): void;
}
