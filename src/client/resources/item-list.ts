import { asObject, copyData, type JsonObject } from '../../core/json.ts';
import { ResponsesError } from '../../errors.ts';
import { checkResponse } from '../../protocol/check.ts';
import type { StoredItem } from '../../protocol/resources.ts';
import { isTyped } from '../../protocol/schemas/fields.ts';
import { outputOf } from '../../stream/accumulate/model-response.ts';
import { callForJson, readJson } from '../call/json-call.ts';
import type { LookupOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';

/** Which items to list, and in what order. */
export interface ListOptions extends LookupOptions {
  /** `asc` for oldest first. The server's default is `desc`, newest first. */
  order?: 'asc' | 'desc' | undefined;
  /** Starts after the item with this id. */
  after?: string | undefined;
  /** How many items each request fetches, from 1 to 100. It does not limit the loop: use `break` for that. */
  limit?: number | undefined;
}

export const LIST_OPTIONS: readonly (keyof ListOptions)[] = ['include', 'order', 'after', 'limit'];

export interface Page<Entry = StoredItem> extends JsonObject {
  data: Entry[];
}

/** Every item under `path`. */
export function listItems(settings: Settings, path: string, options?: ListOptions): AsyncIterable<StoredItem> {
  const { order, limit, include, after: start } = copyData(options ?? {});
  const fetchPage = (after: string | undefined): Promise<Page> =>
    callForJson(settings, { method: 'GET', path, query: { order, limit, include, after } }, (text) =>
      readPage(text, settings),
    );
  return allPages(start, fetchPage);
}

/** The entries of every page. Each loop starts from the first page, and fetches the next only when it needs it. */
export function allPages<Entry extends object>(
  start: string | undefined,
  fetchPage: (after: string | undefined) => Promise<Page<Entry>>,
): AsyncIterable<Entry> {
  return {
    async *[Symbol.asyncIterator]() {
      const cursors = new Set([start]);
      for (let after = start; ; ) {
        const { data, has_more: hasMore, last_id: lastId } = await fetchPage(after);
        if (data.length === 0) return;
        after = [asObject(data.at(-1)).id, lastId].find((id): id is string => typeof id === 'string' && id !== '');
        // A page that ends where an earlier one did is that page again.
        const repeated = after !== undefined && cursors.has(after);
        if (!repeated) yield* data;
        if (!hasMore) return;
        if (repeated || after === undefined) throw cutShortError();
        cursors.add(after);
      }
    },
  };
}

function cutShortError(): ResponsesError {
  return new ResponsesError(
    'The server says that the list has more items, but does not page through them. Ask for a larger limit.',
    { kind: 'protocol', code: 'list_cut_short' },
  );
}

export function readPage(text: string, settings: Settings): Page {
  const page = readJson<Page>(text, 'a list of items', ({ data }) => Array.isArray(data) && data.every(isTyped));
  checkItems(page.data, settings);
  return page;
}

/** Holds stored items to the same checks and limits as a response's output. */
export function checkItems(items: StoredItem[], { limits, hooks }: Settings): void {
  checkResponse({ id: '', output: outputOf({ output: items }, limits) }, hooks.onWarning);
}
