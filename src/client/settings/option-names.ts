import type { JsonObject } from '../../core/json.ts';
import { isObject } from '../../core/json.ts';
import { checkOptionNames } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { ClientOptions } from './options.ts';

type Names = readonly (keyof ClientOptions)[];

const SHARED: Names = ['headers', 'query', 'maxRetries', 'maxRetryDelayMs', 'timeoutMs', 'idleTimeoutMs'];
const HOOKS: Names = ['onRequest', 'onReply', 'onRetry', 'onWarning'];
const CLIENT_ONLY: Names = ['baseURL', 'apiKey', 'fetch', 'dispatcher', 'limits', 'pace', ...HOOKS];

/** The options of any call that runs a model. */
export const CALL_OPTIONS: readonly string[] = ['signal', ...SHARED, 'middleware'];

/** What to do with an option that only a client can have. */
export const CLIENT_ONLY_REMEDIES = CLIENT_ONLY.map((name): [string, string] => [
  name,
  'It cannot be set for one call or thread. Pass it to new ResponsesClient().',
]);

/** What the `openai` package's options are called here. */
export const RENAMED_REMEDIES = Object.entries({
  timeout: 'Use timeoutMs.',
  defaultHeaders: 'Use headers.',
  defaultQuery: 'Use query.',
  fetchOptions: "Use the client's dispatcher or fetch.",
  httpAgent: "Use the client's dispatcher.",
  organization: "Use headers: { 'OpenAI-Organization': … }.",
  project: "Use headers: { 'OpenAI-Project': … }.",
  starting_after: 'Use resume(id, { startingAfter }).',
});

const CLIENT_REMEDIES = new Map([...RENAMED_REMEDIES, ['signal', 'Pass it to a call, in the last argument.']]);

const CALL_REMEDIES = new Map([
  ...RENAMED_REMEDIES,
  ...CLIENT_ONLY_REMEDIES,
  ['stream', 'Use stream(params), or resume(id) for a background response.'],
  ['middleware', 'Middleware runs only around calls that run a model. To watch this one, use the hooks of the client.'],
]);

export function checkClientOptions(options: unknown): void {
  if (!isObject(options))
    throw usageError('new ResponsesClient() takes an options object, such as { baseURL, apiKey }.');
  const known = [...CLIENT_ONLY, ...SHARED, 'middleware'];
  checkOptionNames(options, { owner: 'The client', known, remedies: CLIENT_REMEDIES });
}

/** `own` names the options that the method has besides those of every call. */
export function checkCallOptions(options: unknown, own: readonly string[]): void {
  checkLastArgument(options);
  const known = ['signal', ...SHARED, ...own];
  const advice = 'Request fields, such as model, go among the parameters.';
  // `stream: false` is what these calls do anyway.
  const given = options.stream === false ? { ...options, stream: undefined } : options;
  checkOptionNames(given, { owner: 'This call', known, remedies: CALL_REMEDIES, advice });
}

/** Refuses a last argument that is no options object, and a signal in the wrong place. */
export function checkLastArgument(options: unknown): asserts options is JsonObject {
  if (!isObject(options)) throw usageError('The last argument must be an options object, such as { signal }.');
  const { signal } = options;
  const isSignal = (value: unknown): boolean => isObject(value) && 'addEventListener' in value;
  if (isSignal(options) || 'abort' in options || (signal && !isSignal(signal))) {
    throw usageError('Pass an AbortSignal as { signal: controller.signal }.');
  }
}
