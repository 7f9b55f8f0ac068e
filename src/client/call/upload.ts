import { platform } from '#platform';
import { inThisContext } from '../../core/async-context.ts';
import { guardHook } from '../../core/warning.ts';
import { usageError } from '../../errors.ts';
import { type FormField, Multipart } from '../../transport/multipart.ts';
import type { RequestOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';
import type { ApiRequest } from './http-call.ts';

/** How far an upload has come. */
export interface UploadProgress {
  /** How much of the file has been handed to the connection. It starts again with each attempt. */
  sentBytes: number;
  /** The size of the file. */
  totalBytes: number;
}

/** The last argument of an upload. `timeoutMs` counts from the latest progress. */
export interface UploadOptions extends RequestOptions {
  /**
   * Called as the file is sent. Outside Node, where `fetch` does not tell, it is called only at the end.
   *
   * @example onProgress: ({ sentBytes, totalBytes }) => bar.update(sentBytes / totalBytes)
   */
  onProgress?: ((progress: UploadProgress) => void) | undefined;
}

/** Has `call` send a form, by giving it the settings and the `upload` for its request. */
export async function sendForm<T>(
  settings: Settings,
  fields: readonly FormField[],
  onProgress: UploadOptions['onProgress'],
  call: (settings: Settings, upload: ApiRequest['upload']) => Promise<T>,
): Promise<T> {
  if (onProgress != null && typeof onProgress !== 'function') throw usageError('onProgress must be a function.');
  const form = new Multipart(fields);
  const hook = guardHook('onProgress', onProgress, settings.hooks.onWarning);
  let reported: number | undefined;
  let isOver = false;
  const report = (sentBytes: number): void => {
    if (!isOver && sentBytes !== reported) hook?.({ sentBytes, totalBytes: form.fileBytes });
    reported = sentBytes;
  };
  const reportHere = inThisContext(report);
  const upload: ApiRequest['upload'] = (keepAlive) => {
    if (!platform.streamsUploads) return form.blob();
    return form.stream((sentBytes) => {
      keepAlive();
      reportHere(sentBytes);
    });
  };
  // These go over the user's headers, since no other content type has the form's boundary.
  const length = platform.streamsUploads ? String(form.size) : null;
  const headers = { ...settings.headers, 'content-type': form.contentType, 'content-length': length };
  try {
    const result = await call({ ...settings, headers }, upload);
    report(form.fileBytes);
    return result;
  } catch (error) {
    throw form.failure ?? error;
  } finally {
    isOver = true;
  }
}
