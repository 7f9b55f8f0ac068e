import { createHash } from 'node:crypto';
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
  /** The JSON body, or an empty object if there was none. Of a form, its fields, with each file's name, size and hash. */
  body: ResponseParams & JsonObject;
  /** The form of an upload, with its files. */
  form?: FormData | undefined;
  /** What the model would see: the items that the server held for this request, then its `input`. */
  history: JsonObject[];
  /** Aborts when the caller leaves before the reply has ended. */
  signal: AbortSignal;
}

/** A path without the base URL's part of it, which differs from server to server. */
export function routeOf(pathname: string): string {
  const [route] =
    /\/(responses|conversations|chat)(\/.*)?$/.exec(pathname) ??
    /\/(files|vector_stores|containers|batches)(\/.*)?$/.exec(pathname) ??
    [];
  return route ?? pathname;
}

/** Reads a request. `wellFormed` is false when its body is anything but nothing, a JSON object or a form. */
export async function readRequest(
  request: Request,
  signal: AbortSignal,
): Promise<{ recorded: RecordedRequest; wellFormed: boolean }> {
  const url = new URL(request.url);
  const isForm = /^multipart\/form-data/i.test(request.headers.get('content-type') ?? '');
  const form = isForm ? await request.formData().catch(() => undefined) : undefined;
  const json = isForm ? form && (await fieldsOf(form)) : tryParseJson((await request.text()) || '{}');
  // Typed for the convenience of tests. The server's own checks take nothing in it on trust.
  const body = (isObject(json) ? json : {}) as RecordedRequest['body'];
  const headers = Object.fromEntries(request.headers);
  const path = routeOf(url.pathname);
  return {
    recorded: {
      method: request.method,
      path,
      url,
      headers,
      body,
      history: inputOf(body),
      signal,
      ...(form && { form }),
    },
    wellFormed: isObject(json),
  };
}

/** A form as JSON that is the same whenever the form is, whatever its boundary. A name that repeats has a list. */
async function fieldsOf(form: FormData): Promise<JsonObject> {
  const describe = async (value: File | string): Promise<unknown> => {
    if (typeof value === 'string') return value;
    const hash = createHash('sha256').update(await value.bytes());
    return { filename: value.name, bytes: value.size, sha256: hash.digest('hex') };
  };
  const fields = [...new Set(form.keys())].map(async (name) => {
    const values = await Promise.all(form.getAll(name).map(describe));
    return [name, values.length === 1 ? values[0] : values];
  });
  return Object.fromEntries(await Promise.all(fields));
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
