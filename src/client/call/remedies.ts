import { isObject } from '../../core/json.ts';
import { isSecretName } from '../../core/secrets.ts';
import { excerpt, type ResponsesError } from '../../errors.ts';
import { readServerError } from '../../protocol/server-error.ts';
import type { Settings } from '../settings/settings.ts';

const NO_SUCH_ROUTE =
  /^(404:? )?((the )?(requested )?(file|page|resource) (was )?)?not[ _]found\.?$|\b(url|route|path|method|endpoint|get|post|delete)\b|\/v1\b/i;

/** The remedy for an HTTP error that points to a mistake in the settings. `route` is the method and the URL. */
export function remedyFor(error: ResponsesError, settings: Settings, route: string): string | undefined {
  const { status = 0, http } = error;
  const { base, keyWithheld } = settings;
  if (status < 400) {
    const target = http?.headers.location?.split(/[?#]/)[0];
    return `Redirects are not followed, so that a key stays with its host. Point baseURL at the new place${target ? ` (${excerpt(target)})` : ''}.`;
  }
  if (status === 401 && !sendsCredentials(settings)) {
    return `No key was sent: pass apiKey.${keyWithheld ? ' OPENAI_API_KEY goes only to OpenAI or to OPENAI_BASE_URL.' : ''}`;
  }
  if ((status === 404 || status === 405) && isAboutRoute(error)) {
    if (route.startsWith('GET') && route.endsWith('/responses')) {
      return `Nothing answers ${route}. Check baseURL; many servers have no WebSocket, and need client.stream().`;
    }
    if (!route.endsWith('/responses')) {
      return `Nothing answers ${route}. Check baseURL and any id; many servers have no endpoint but POST /responses.`;
    }
    const check = base.path.endsWith('/v1')
      ? 'Check baseURL. If the server has only Chat Completions, reach it through responses-client/bridge.'
      : `Check baseURL, which usually ends in /v1 (${base.origin}/v1).`;
    return `Nothing answers ${route}. ${check}`;
  }
  return undefined;
}

/** A 404 that speaks of a model, an id or anything else but the address has come from the right route. */
function isAboutRoute({ param, code, message, body }: ResponsesError): boolean {
  if (param || /model|item |response_|deployment|container|\bid\b/i.test(`${code} ${message}`)) return false;
  const reason = isObject(body) ? readServerError(body).message : undefined;
  return reason === undefined || NO_SUCH_ROUTE.test(reason);
}

/** Whether requests carry a key of any kind. A header that is set to `null` is not sent. */
export function sendsCredentials({ getKey, headers, query }: Settings): boolean {
  const fields = [...Object.entries(headers), ...Object.entries(query)];
  return getKey !== undefined || fields.some(([name, value]) => value != null && isSecretName(name));
}
