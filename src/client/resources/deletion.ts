import type { JsonObject } from '../../core/json.ts';
import { ResponsesError } from '../../errors.ts';
import type { Deletion } from '../../protocol/resources.ts';
import { withHttp } from '../../stream/accumulate/model-response.ts';
import type { RetryInfo } from '../../transport/retry.ts';
import { callForJson, readJson } from '../call/json-call.ts';
import type { Settings } from '../settings/settings.ts';

/** Deletes what `path` names. Some servers confirm it with a receipt, and some with no body at all. */
export function callToDelete(settings: Settings, path: string, id: string): Promise<Deletion> {
  const read = (text: string): Deletion => {
    const isEmpty = ['', 'null', '{}'].includes(text.trim());
    const receipt = isEmpty
      ? {}
      : readJson<JsonObject>(text, 'a receipt', (value) => !value.error && ('deleted' in value || 'id' in value));
    if (receipt.deleted !== false) return { id, ...receipt, deleted: true };
    throw new ResponsesError('The server answered that it did not delete it.', { kind: 'failed', code: 'not_deleted' });
  };
  return deleteOnce(settings, path, read, ({ http }) => withHttp({ id, deleted: true }, http));
}

/** Makes a `DELETE`. If an attempt may have worked and a later one meets a 404, `whenGone` gives the result. */
export async function deleteOnce<T extends object>(
  settings: Settings,
  path: string,
  read: (text: string) => T,
  whenGone: (notFound: ResponsesError) => T | Promise<T>,
): Promise<T> {
  let mayHaveWorked = false;
  const onRetry = (retry: RetryInfo): void => {
    const { status = 500 } = retry.error;
    mayHaveWorked ||= status >= 500 && !retry.error.unsent;
    settings.hooks.onRetry?.(retry);
  };
  const onResend = (): void => {
    mayHaveWorked = true;
  };
  const request = { method: 'DELETE', path, onResend } as const;
  try {
    return await callForJson({ ...settings, hooks: { ...settings.hooks, onRetry } }, request, read);
  } catch (error) {
    if (mayHaveWorked && error instanceof ResponsesError && error.status === 404) return whenGone(error);
    throw error;
  }
}
