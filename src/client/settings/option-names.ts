import { isObject } from '../../core/json.ts';
import { excerpt, usageError } from '../../errors.ts';
import type { ClientOptions } from './options.ts';

type Names = readonly (keyof ClientOptions)[];

const SHARED: Names = ['headers', 'query', 'maxRetries', 'maxRetryDelayMs', 'timeoutMs', 'idleTimeoutMs'];
const HOOKS: Names = ['onRequest', 'onReply', 'onRetry', 'onWarning'];
const CLIENT_ONLY: Names = ['baseURL', 'apiKey', 'fetch', 'dispatcher', 'limits', ...HOOKS];

/** What the `openai` package's options are called here. */
const RENAMED = new Map([
  ['timeout', 'timeoutMs'],
  ['defaultHeaders', 'headers'],
  ['defaultQuery', 'query'],
  ['fetchOptions', "the client's dispatcher or fetch"],
  ['httpAgent', "the client's dispatcher"],
  ['organization', "headers: { 'OpenAI-Organization': … }"],
  ['project', "headers: { 'OpenAI-Project': … }"],
  ['starting_after', 'resume(id, { startingAfter })'],
]);

/** Refuses any unknown name, since a misspelt `baseURL` would send the prompt to the default host. */
export function checkClientOptions(options: unknown): void {
  if (!isObject(options))
    throw usageError('new ResponsesClient() takes an options object, such as { baseURL, apiKey }.');
  const known: string[] = [...CLIENT_ONLY, ...SHARED];
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const plain = (name: string): string => name.toLowerCase().replaceAll('_', '');
  const meant = RENAMED.get(unknown) ?? known.find((name) => plain(name) === plain(unknown));
  throw noSuchOption(unknown, meant ? `Use ${meant}.` : `The options are ${known.join(', ')}.`);
}

/** Methods add options of their own, so this refuses only names that are known to be mistakes. */
export function checkCallOptions(options: unknown): void {
  if (!isObject(options)) throw usageError('The last argument must be an options object, such as { signal }.');
  const { signal, stream } = options;
  if ('aborted' in options || (signal && !(isObject(signal) && 'addEventListener' in signal))) {
    throw usageError('Pass an AbortSignal as { signal: controller.signal }.');
  }
  if (stream) throw noSuchOption('stream', 'Use stream(params), or resume(id) for a background response.');
  for (const [name, meant] of RENAMED) if (options[name] !== undefined) throw noSuchOption(name, `Use ${meant}.`);
  const misplaced = CLIENT_ONLY.find((name) => options[name] !== undefined);
  if (misplaced) throw usageError(`${misplaced} cannot be set for one call. Pass it to new ResponsesClient().`);
}

function noSuchOption(name: string, remedy: string): Error {
  return usageError(`There is no option called ${excerpt(name, 40)}. ${remedy}`);
}
