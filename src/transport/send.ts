import type { Body } from './body.ts';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE';
  origin: string;
  /** The path and the query string. */
  path: string;
  headers: Record<string, string>;
  body?: string;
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

/** An undici `Agent`, `ProxyAgent`, `MockAgent` or other dispatcher, from whichever version of undici you use. */
export interface Dispatcher {
  request(options: never): Promise<unknown>;
}

/** What `#platform` gives, on Node and elsewhere. */
export interface Platform {
  createSend(dispatcher?: Dispatcher): Send;
}
