import { DEFAULT_BASE_URL } from '../client/settings/base-url.ts';
import { isObject, type JsonObject, tryParseJson } from '../core/json.ts';
import { bridgeError } from './failures.ts';
import type { BridgeSettings } from './options.ts';
import { readBody } from './request-body.ts';

const KEY_HEADERS = ['authorization', 'api-key'];

/** Checks a request's token, route and body, and gives the body. */
export async function admit(request: Request, settings: BridgeSettings, served: boolean): Promise<JsonObject> {
  const { authorization } = settings;
  const given = request.headers.get('authorization')?.replace(/^bearer\s+/i, 'Bearer ') ?? '';
  if (authorization && !isSameSecret(given, authorization)) {
    throw bridgeError(
      401,
      'invalid_api_key',
      "The bridge needs its token. Send it as the API key, not the upstream's key.",
    );
  }
  checkRoute(request.method, new URL(request.url).pathname.replace(/\/$/, ''));
  const encoding = request.headers.get('content-encoding') ?? 'identity';
  if (encoding !== 'identity') {
    throw bridgeError(415, 'unsupported_encoding', 'The bridge does not read compressed requests. Send plain JSON.');
  }
  const body = tryParseJson(await readBody(request, settings, served));
  if (isObject(body)) return body;
  throw bridgeError(400, 'invalid_json', 'The request body must be a JSON object, such as {"model":"…","input":"Hi"}.');
}

/**
 * The caller's key, if it was meant for the upstream. A client whose baseURL names another server holds that server's
 * key: with no baseURL at all, it holds `OPENAI_API_KEY`. A request that is `served` was addressed to the bridge.
 */
export function callersKey(request: Request, settings: BridgeSettings, served: boolean): Record<string, string> {
  const { origin } = new URL(request.url);
  const meant = origin === settings.upstream.base.origin || (served && origin !== new URL(DEFAULT_BASE_URL).origin);
  const passed = settings.passesCallersKey && meant ? KEY_HEADERS : [];
  return Object.fromEntries([...request.headers].filter(([name]) => passed.includes(name)));
}

function checkRoute(method: string, path: string): void {
  if (path.endsWith('/responses')) {
    if (method !== 'POST')
      throw bridgeError(405, 'method_not_allowed', 'The bridge takes only POST, and no WebSocket.');
  } else if (/\/responses\/(?:compact|input_tokens)$/.test(path)) {
    throw bridgeError(
      400,
      'unsupported_endpoint',
      'Chat Completions can neither compact a history nor count its tokens.',
    );
  } else if (/\/(?:responses\/|conversations(?:\/|$))/.test(path)) {
    const message = 'The bridge stores no responses or conversations. Keep the history, and send all of it in input.';
    throw bridgeError(400, 'unsupported_endpoint', message);
  } else {
    throw bridgeError(404, 'unknown_url', 'The bridge serves only POST /v1/responses.');
  }
}

/** Takes the same time wherever the two differ. */
function isSameSecret(given: string, secret: string): boolean {
  let difference = given.length ^ secret.length;
  for (let index = 0; index < secret.length; index++) difference |= given.charCodeAt(index) ^ secret.charCodeAt(index);
  return difference === 0;
}
