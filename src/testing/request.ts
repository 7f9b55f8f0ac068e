import { asObjects, isObject, type JsonObject, tryParseJson } from '../core/json.ts';
import type { ResponseParams } from '../protocol/request.ts';

/** A request as the scripted server received it. */
export interface RecordedRequest {
  /** The HTTP method. */
  method: string;
  /** The path below the base URL, such as `/responses` or `/responses/resp_1/cancel`. */
  path: string;
  /** The whole URL, with its query. */
  url: URL;
  /** The headers, under lower-case names. */
  headers: Record<string, string>;
  /** The JSON body, or an empty object if there was none. */
  body: ResponseParams & JsonObject;
  /** What the model would see: the items that the server held for this request, then its `input`. */
  history: JsonObject[];
  /** Aborts when the caller leaves before the reply has ended. */
  signal: AbortSignal;
}

/** A path without the base URL's part of it, which differs from server to server. */
function routeOf(url: URL): string {
  return /\/(responses|conversations|chat)(\/.*)?$/.exec(url.pathname)?.[0] ?? url.pathname;
}

/** Reads a request. `wellFormed` is false when its body is anything but nothing or a JSON object. */
export async function readRequest(
  request: Request,
  signal: AbortSignal,
): Promise<{ recorded: RecordedRequest; wellFormed: boolean }> {
  const url = new URL(request.url);
  const json = tryParseJson((await request.text()) || '{}');
  // Typed for the convenience of tests. The server's own checks take nothing in it on trust.
  const body = (isObject(json) ? json : {}) as RecordedRequest['body'];
  const headers = Object.fromEntries(request.headers);
  return {
    recorded: { method: request.method, path: routeOf(url), url, headers, body, history: inputOf(body), signal },
    wellFormed: isObject(json),
  };
}

/** The items of a request's `input`. */
export function inputOf({ input }: JsonObject): JsonObject[] {
  return typeof input === 'string' ? [{ type: 'message', role: 'user', content: input }] : asObjects(input);
}

/** An input item's type, which messages and references may leave out. */
export function typeOf(item: JsonObject): string {
  return String(item.type ?? ('role' in item ? 'message' : 'item_reference'));
}

/** The id of the conversation that a request names, if any. */
export function conversationOf({ conversation }: JsonObject): string | undefined {
  const id = isObject(conversation) ? conversation.id : conversation;
  return typeof id === 'string' ? id : undefined;
}
