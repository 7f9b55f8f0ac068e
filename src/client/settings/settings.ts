import { definedFields } from '../../core/json.ts';
import { type Limits, resolveLimits } from '../../core/limits.ts';
import { numberOption, unquoted } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { AccumulatorOptions } from '../../stream/accumulate/accumulator.ts';
import type { Dispatcher, Fetch } from '../../transport/types.ts';
import type { Layers } from '../middleware/layers.ts';
import { addLayers, NO_LAYERS } from '../middleware/layers.ts';
import { type Pacer, pacerFor } from '../pace/pacer.ts';
import { type BaseUrl, DEFAULT_BASE_URL, parseBaseUrl, sameBase } from './base-url.ts';
import type { HeaderSettings } from './headers.ts';
import { bearer, mergeHeaders } from './headers.ts';
import { guardHooks, type Hooks } from './hooks.ts';
import { checkCallOptions, checkClientOptions } from './option-names.ts';
import type { CallOptions, ClientOptions, SharedOptions } from './options.ts';

const NUMBERS = { maxRetries: 2, maxRetryDelayMs: 60_000, timeoutMs: 600_000, idleTimeoutMs: 600_000 };

/** Options after defaults, the environment and checks. */
export interface Settings extends Readonly<typeof NUMBERS>, HeaderSettings {
  base: BaseUrl;
  query: NonNullable<SharedOptions['query']>;
  /** Whether `OPENAI_API_KEY` is set but may not go to this server. */
  keyWithheld: boolean;
  limits: Limits;
  hooks: Hooks;
  layers: Layers;
  pacer: Pacer | undefined;
  fetch?: Fetch;
  dispatcher?: Dispatcher;
  signal?: AbortSignal;
  /** From middleware. It stops a request only before the pacing queue has let it go. */
  queueSignal?: AbortSignal | undefined;
}

export function resolveSettings(options: ClientOptions): Settings {
  checkClientOptions(options);
  const { apiKey, fetch, dispatcher } = options;
  const { base, isDefault, isEnvironments } = chooseBase(options.baseURL);
  const inherited = (name: string): string | undefined => (isDefault || isEnvironments ? environment(name) : undefined);
  if (apiKey != null && typeof apiKey !== 'string' && typeof apiKey !== 'function') {
    throw usageError('apiKey must be a string, or a function that returns one.');
  }

  const given = mergeHeaders({}, options.headers);
  const hasOwnCredentials = ['authorization', 'api-key'].some((name) => name in given);
  const inheritsKey = apiKey === undefined && !hasOwnCredentials;
  const key = typeof apiKey === 'string' ? unquoted(apiKey) : inheritsKey ? inherited('OPENAI_API_KEY') : undefined;
  if (isDefault && !key && typeof apiKey !== 'function' && apiKey !== null && !hasOwnCredentials) {
    throw usageError(
      'OpenAI needs an API key. Set OPENAI_API_KEY or pass apiKey; for another server, set OPENAI_BASE_URL or pass baseURL.',
    );
  }
  const standard = mergeHeaders(isInBrowser() ? {} : { 'user-agent': 'responses-client' }, {
    authorization: key ? bearer(key, 'The API key') : undefined,
    'openai-organization': inherited('OPENAI_ORG_ID'),
    'openai-project': inherited('OPENAI_PROJECT_ID'),
  });

  return {
    ...numbers(options, NUMBERS),
    base,
    headers: { ...standard, ...given },
    query: mergeQuery(base.query, options.query),
    getKey: typeof apiKey === 'function' ? apiKey : undefined,
    keyWithheld: inheritsKey && !key && environment('OPENAI_API_KEY') !== undefined,
    limits: resolveLimits(options.limits),
    hooks: guardHooks(options),
    layers: addLayers(NO_LAYERS, options.middleware),
    pacer: pacerFor(options.pace),
    fetch,
    dispatcher,
  };
}

/** The settings for one call. `own` names the options that its method has besides those of every call. */
export function overrideSettings(
  settings: Settings,
  options: CallOptions | undefined,
  own: readonly string[],
): Settings {
  if (!options) return settings;
  checkCallOptions(options, own);
  return {
    ...settings,
    ...numbers(options, settings),
    headers: mergeHeaders(settings.headers, options.headers),
    query: mergeQuery(settings.query, options.query),
    layers: addLayers(settings.layers, options.middleware),
    signal: options.signal ?? undefined,
  };
}

export function accumulatorOptions({ limits, hooks }: Settings): AccumulatorOptions {
  return { limits, onWarning: hooks.onWarning };
}

function chooseBase(given: ClientOptions['baseURL']): { base: BaseUrl; isDefault: boolean; isEnvironments: boolean } {
  const standard = parseBaseUrl(DEFAULT_BASE_URL, 'The default URL');
  const inherited = environment('OPENAI_BASE_URL');
  if (given == null) {
    const base = inherited ? parseBaseUrl(inherited, 'OPENAI_BASE_URL') : standard;
    return { base, isDefault: sameBase(base, standard), isEnvironments: true };
  }
  if (!String(given).trim())
    throw usageError('baseURL is empty. Give the URL of your server, or leave it out to use OpenAI.');
  const base = parseBaseUrl(given, 'baseURL');
  return { base, isDefault: sameBase(base, standard), isEnvironments: pointsTo(inherited, base) };
}

function pointsTo(text: string | undefined, base: BaseUrl): boolean {
  try {
    return text !== undefined && sameBase(base, parseBaseUrl(text, 'OPENAI_BASE_URL'));
  } catch {
    // A broken variable is no reason to refuse a client that does not use it.
    return false;
  }
}

/** In a page or its worker, a `user-agent` of ours would need the server's leave in the preflight, which few give. */
function isInBrowser(): boolean {
  return 'document' in globalThis || globalThis.navigator?.userAgent?.startsWith('Mozilla/') === true;
}

export function environment(name: string): string | undefined {
  return unquoted(globalThis.process?.env?.[name] ?? '') || undefined;
}

function numbers(options: SharedOptions, defaults: typeof NUMBERS): typeof NUMBERS {
  const pick = (name: keyof typeof NUMBERS, least: number): number =>
    numberOption(name, options[name] ?? defaults[name], least);
  return {
    maxRetries: pick('maxRetries', 0),
    maxRetryDelayMs: pick('maxRetryDelayMs', 0),
    timeoutMs: pick('timeoutMs', 1),
    idleTimeoutMs: pick('idleTimeoutMs', 1),
  };
}

function mergeQuery(base: Settings['query'], extra: SharedOptions['query']): Settings['query'] {
  if (!extra) return base;
  // A URLSearchParams or a Map has no fields of its own, so it would add nothing.
  if (typeof extra !== 'object' || Symbol.iterator in extra) {
    throw usageError("query must be a plain object, such as { 'api-version': 'preview' }.");
  }
  return { ...base, ...definedFields(extra) };
}
