import { excerpt, usageError } from '../errors.ts';
import { isObject } from '../protocol/json.ts';
import { type Limits, resolveLimits } from '../protocol/limits.ts';
import type { Dispatcher, Fetch } from '../transport/send.ts';
import { type BaseUrl, DEFAULT_BASE_URL, parseBaseUrl, sameBase } from './base-url.ts';
import { bearer, mergeHeaders } from './headers.ts';
import { guardHooks, type Hooks } from './hooks.ts';
import type { CallOptions, ClientOptions, SharedOptions } from './options.ts';

const NUMBERS = { maxRetries: 2, maxRetryDelayMs: 60_000, timeoutMs: 600_000, idleTimeoutMs: 600_000 };

const OPTION_NAMES = [
  ...['baseURL', 'apiKey', 'headers', 'query', 'fetch', 'dispatcher', 'limits', ...Object.keys(NUMBERS)],
  ...['onRequest', 'onReply', 'onRetry', 'onWarning'],
];

/** What the `openai` package's options are called here. */
const RENAMED = new Map([
  ['timeout', 'timeoutMs'],
  ['defaultHeaders', 'headers'],
  ['defaultQuery', 'query'],
  ['fetchOptions', 'dispatcher or fetch'],
  ['httpAgent', 'dispatcher'],
  ['organization', "headers: { 'OpenAI-Organization': … }"],
  ['project', "headers: { 'OpenAI-Project': … }"],
]);

/** Options after defaults, the environment and checks. */
export interface Settings extends Readonly<typeof NUMBERS> {
  base: BaseUrl;
  headers: Record<string, string | null>;
  query: NonNullable<SharedOptions['query']>;
  getKey?: () => string | Promise<string>;
  /** Whether `OPENAI_API_KEY` is set but may not go to this server. */
  keyWithheld: boolean;
  limits: Limits;
  hooks: Hooks;
  fetch?: Fetch;
  dispatcher?: Dispatcher;
  signal?: AbortSignal;
}

export function resolveSettings(options: ClientOptions): Settings {
  if (!isObject(options as unknown))
    throw usageError('new ResponsesClient() takes an options object, such as { baseURL, apiKey }.');
  // A misspelt baseURL would send the prompt to the default host.
  for (const name of Object.keys(options)) if (!OPTION_NAMES.includes(name)) throw unknownOption(name);

  const { apiKey, fetch, dispatcher } = options;
  const { base, isDefault, isEnvironments } = chooseBase(options.baseURL);
  const inherited = (name: string): string | undefined => (isDefault || isEnvironments ? environment(name) : undefined);
  if (apiKey != null && typeof apiKey !== 'string' && typeof apiKey !== 'function') {
    throw usageError('apiKey must be a string, or a function that returns one.');
  }

  const given = mergeHeaders({}, options.headers);
  const hasOwnCredentials = ['authorization', 'api-key'].some((name) => name in given);
  const inheritsKey = apiKey === undefined && !hasOwnCredentials;
  const key = typeof apiKey === 'string' ? apiKey.trim() : inheritsKey ? inherited('OPENAI_API_KEY') : undefined;
  if (isDefault && !key && typeof apiKey !== 'function' && apiKey !== null && !hasOwnCredentials) {
    throw usageError(
      'OpenAI needs an API key. Set OPENAI_API_KEY or pass apiKey; for another server, set OPENAI_BASE_URL or pass baseURL.',
    );
  }
  const standard = mergeHeaders(
    { 'user-agent': 'responses-client' },
    {
      authorization: key ? bearer(key, 'The API key') : undefined,
      'openai-organization': inherited('OPENAI_ORG_ID'),
      'openai-project': inherited('OPENAI_PROJECT_ID'),
    },
  );

  return {
    ...numbers(options, NUMBERS),
    base,
    headers: { ...standard, ...given },
    query: { ...base.query, ...defined(options.query) },
    getKey: typeof apiKey === 'function' ? apiKey : undefined,
    keyWithheld: inheritsKey && !key && environment('OPENAI_API_KEY') !== undefined,
    limits: resolveLimits(options.limits),
    hooks: guardHooks(options),
    fetch,
    dispatcher,
  };
}

/** The settings for one call. */
export function overrideSettings(settings: Settings, options: CallOptions | undefined): Settings {
  if (!options) return settings;
  if ('timeout' in options) throw unknownOption('timeout');
  if ('aborted' in options || (options.signal && typeof options.signal.addEventListener !== 'function')) {
    throw usageError('Pass an AbortSignal as { signal: controller.signal }.');
  }
  return {
    ...settings,
    ...numbers(options, settings),
    headers: mergeHeaders(settings.headers, options.headers),
    query: options.query ? { ...settings.query, ...defined(options.query) } : settings.query,
    signal: options.signal ?? undefined,
  };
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
  return { base, isDefault: sameBase(base, standard), isEnvironments: names(inherited, base) };
}

function names(text: string | undefined, base: BaseUrl): boolean {
  try {
    return text !== undefined && sameBase(base, parseBaseUrl(text, 'OPENAI_BASE_URL'));
  } catch {
    // A broken variable is no reason to refuse a client that does not use it.
    return false;
  }
}

export function environment(name: string): string | undefined {
  return globalThis.process?.env?.[name]?.trim() || undefined;
}

function numbers(options: SharedOptions, defaults: typeof NUMBERS): typeof NUMBERS {
  const pick = (name: keyof typeof NUMBERS, least: number): number => {
    const value = options[name] ?? defaults[name];
    if (typeof value === 'number' && value >= least) return value;
    throw usageError(`${name} must be a number, at least ${least}. Use Infinity for no limit.`);
  };
  return {
    maxRetries: pick('maxRetries', 0),
    maxRetryDelayMs: pick('maxRetryDelayMs', 0),
    timeoutMs: pick('timeoutMs', 1),
    idleTimeoutMs: pick('idleTimeoutMs', 1),
  };
}

function defined<T>(fields: Record<string, T> = {}): Record<string, T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

function unknownOption(name: string): Error {
  const plain = (text: string): string => text.toLowerCase().replaceAll('_', '');
  const meant = RENAMED.get(name) ?? OPTION_NAMES.find((option) => plain(option) === plain(name));
  const remedy = meant ? `Use ${meant}.` : `The options are ${OPTION_NAMES.join(', ')}.`;
  return usageError(`There is no option called ${excerpt(name, 40)}. ${remedy}`);
}
