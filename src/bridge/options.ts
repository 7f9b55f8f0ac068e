import { sendsCredentials } from '../client/call/remedies.ts';
import { bearer } from '../client/settings/headers.ts';
import type { ClientOptions } from '../client/settings/options.ts';
import { resolveSettings, type Settings } from '../client/settings/settings.ts';
import { isObject } from '../core/json.ts';
import { checkOptionNames, numberOption } from '../core/option-checks.ts';
import type { WarningHandler } from '../core/warning.ts';
import { consoleWarnings } from '../core/warning.ts';
import { usageError } from '../errors.ts';
import { BytesInFlight } from './bytes-in-flight.ts';

const SHARED = ['headers', 'query', 'fetch', 'dispatcher', 'limits', 'timeoutMs', 'idleTimeoutMs'] as const;
const OPTION_NAMES = ['baseURL', 'apiKey', 'token', 'onWarning', 'maxBytesInFlight', ...SHARED];
export const DEFAULT_MAX_BYTES_IN_FLIGHT = 64 * 2 ** 20;

/** The options of `createBridge()`. Those that it shares with the client apply to the upstream call. */
export interface BridgeOptions extends Pick<ClientOptions, (typeof SHARED)[number]> {
  /** The Chat Completions server, such as `http://localhost:8080/v1`. */
  baseURL: string | URL;
  /**
   * The upstream's key, or a function that gives a fresh one for each request. Without it, each caller's own key is
   * passed on; `null` sends none. It is never read from the environment.
   */
  apiKey?: ClientOptions['apiKey'];
  /** A secret that callers must send as their API key. It never goes upstream. A route that holds a key needs one. */
  token?: string | undefined;
  /** Hears of everything that is left out of a request. Without it, each warning goes to `console.warn` once. */
  onWarning?: WarningHandler | undefined;
  /**
   * As a route, how many bytes the bodies of all open requests may come to. A request past that gets a 503 with
   * `retry-after`, unless it is alone. Default: 64 MiB.
   */
  maxBytesInFlight?: number | undefined;
}

export interface BridgeSettings {
  upstream: Settings;
  /** The `authorization` value that callers must send. */
  authorization?: string;
  passesCallersKey: boolean;
  /** Whether it spends a key of its own for whoever calls it. */
  spendsKeyForAnyone: boolean;
  /** The size of the largest request, and the setting that raises it. */
  maxRequest: { bytes: number; setting: string };
  inFlight: BytesInFlight;
}

export function resolveBridgeSettings(options: BridgeOptions): BridgeSettings {
  if (!isObject(options as unknown) || !options.baseURL) {
    throw usageError(
      'createBridge() needs the baseURL of a Chat Completions server, such as http://localhost:8080/v1.',
    );
  }
  checkOptionNames(options, { owner: 'The bridge', known: OPTION_NAMES });
  const {
    token,
    apiKey,
    maxBytesInFlight = DEFAULT_MAX_BYTES_IN_FLIGHT,
    onWarning = consoleWarnings('message'),
    ...shared
  } = options;
  if (token !== undefined && (typeof token !== 'string' || !token.trim())) {
    throw usageError('token is empty, so it would protect nothing. Give a long random string, or leave it out.');
  }
  numberOption('maxBytesInFlight', maxBytesInFlight, 1);
  const upstream = resolveSettings({ ...shared, apiKey: apiKey || null, onWarning });
  const hasKey =
    apiKey === null || upstream.getKey || ['authorization', 'api-key'].some((name) => name in upstream.headers);
  return {
    upstream,
    authorization: token && bearer(token, 'The token'),
    passesCallersKey: !hasKey && !token,
    spendsKeyForAnyone: sendsCredentials(upstream) && !token,
    maxRequest: { bytes: upstream.limits.maxBodySize, setting: 'limits.maxBodySize' },
    inFlight: new BytesInFlight(maxBytesInFlight),
  };
}
