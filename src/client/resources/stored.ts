import { isObject, type JsonObject } from '../../core/json.ts';
import { checkOptionNames } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { PageParams } from '../../protocol/files.ts';
import { callForJson, readJson } from '../call/json-call.ts';
import { mergeHeaders } from '../settings/headers.ts';
import type { RequestOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';
import { allPages, type Page } from './item-list.ts';

/** Gives the settings of one call. `own` names the options that its method has besides those of every call. */
export type SettingsFor = (options?: RequestOptions, own?: readonly string[]) => Settings;

/** For endpoints that need headers of their own. These go over the client's, and under those of the call. */
export function withHeaders(settingsFor: SettingsFor, needed: Record<string, string>): SettingsFor {
  return (options, own) => {
    const settings = settingsFor(options, own);
    return { ...settings, headers: { ...settings.headers, ...mergeHeaders(needed, options?.headers) } };
  };
}

/** Reads something that the server keeps under an id. `expected` says what, as in "a file". */
export function readStored<T>(expected: string): (text: string) => T {
  return (text) => readJson<T>(text, expected, hasId);
}

/** Everything under `path`. `filters` names the parameters that this list has besides those of every list. */
export function listStored<T extends { id: string }>(
  settings: Settings,
  path: string,
  params: PageParams,
  filters: readonly string[],
): AsyncIterable<T> {
  if (!isObject(params)) throw usageError('The parameters must be an object, such as { limit: 100 }.');
  const known = ['order', 'after', 'limit', ...filters];
  checkOptionNames(params, { owner: 'This list', known, advice: 'A signal or headers go in the last argument.' });
  const query: PageParams = { ...params };
  const isPage = ({ data }: JsonObject): boolean => Array.isArray(data) && data.every(hasId);
  return allPages(query.after, (after) =>
    callForJson(settings, { method: 'GET', path, query: { ...query, after } }, (text) =>
      readJson<Page<T>>(text, 'a list', isPage),
    ),
  );
}

function hasId(value: unknown): boolean {
  return isObject(value) && typeof value.id === 'string' && !value.error;
}
