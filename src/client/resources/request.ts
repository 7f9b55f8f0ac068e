import { isObject } from '../../core/json.ts';
import { usageError } from '../../errors.ts';
import type { FormField } from '../../transport/multipart.ts';
import type { HttpMethod } from '../../transport/types.ts';
import type { ApiRequest } from '../call/http-call.ts';
import { rawCall, webResponse } from '../call/raw-call.ts';
import { sendForm, type UploadOptions } from '../call/upload.ts';
import type { Settings } from '../settings/settings.ts';

/** The last argument of `client.request()`. */
export interface RawRequestOptions extends UploadOptions {
  /** A `FormData` is sent as a form, and any other object or array as JSON. */
  body?: object | undefined;
}

const METHODS: readonly HttpMethod[] = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

export function sendRequest(
  settings: Settings,
  givenMethod: string,
  target: string,
  options: RawRequestOptions | undefined,
): Promise<Response> {
  const method = METHODS.find((each) => each === String(givenMethod).toUpperCase());
  if (!method) throw usageError(`request() takes a method and then a path. The methods are ${METHODS.join(', ')}.`);
  // Nothing is known of the endpoint, so only what HTTP calls idempotent is safe to repeat.
  const isRepeatable = method !== 'POST' && method !== 'PATCH';
  const lastingEffect = isRepeatable ? undefined : { clause: 'The server may have acted on it' };
  const request: ApiRequest = { method, ...readTarget(target), lastingEffect };
  const body = options?.body ?? undefined;
  if (body !== undefined && method === 'GET') throw usageError('A GET has no body. Pass its parameters as query.');

  // The tag tells a FormData of any library, and shows what JSON would turn into "{}": a Blob, a Map, a stream.
  const kind = Object.prototype.toString.call(body).slice('[object '.length, -1);
  if (kind === 'FormData') {
    const fields = [...(body as FormData)].map(
      ([name, value]): FormField => (typeof value === 'string' ? [name, value] : [name, value, value.name]),
    );
    return sendForm(settings, fields, options?.onProgress, (withForm, upload) =>
      rawCall(withForm, { ...request, upload }).run(webResponse),
    );
  }
  if (!['Undefined', 'Object', 'Array'].includes(kind) || (isObject(body) && typeof body.pipe === 'function')) {
    throw usageError('body must be an object or an array, which is sent as JSON, or a FormData.');
  }
  return rawCall(settings, { ...request, body }).run(webResponse);
}

/** A path below the base URL, and the query that is written after it. The message never quotes it: it may hold a key. */
function readTarget(target: unknown): Pick<ApiRequest, 'path' | 'search'> {
  const text = typeof target === 'string' ? target.trim() : '';
  const [path = ''] = text.split('?');
  const leavesBase = /^[a-z][a-z\d+.-]*:|^\/\/|\\|(^|\/|%2f|%5c)(\.|%2e){1,2}(\/|%2f|%5c|;|$)/i.test(path);
  if (path === '' || leavesBase || /[#\p{Cc}]/u.test(text)) {
    throw usageError(
      "The path must lie below baseURL, as '/batches' does: no host, no dots for a folder, no #. Put an id through encodeURIComponent().",
    );
  }
  const { pathname, searchParams } = new URL(`http://base/${text.replace(/^\//, '')}`);
  return { path: pathname, search: [...searchParams] };
}
