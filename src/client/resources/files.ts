import { isObject } from '../../core/json.ts';
import { usageError } from '../../errors.ts';
import { baseName } from '../../protocol/file-names.ts';
import type { FileListParams, FileParams, StoredFile } from '../../protocol/files.ts';
import type { WithExtras } from '../../protocol/request.ts';
import type { Deletion } from '../../protocol/resources.ts';
import type { FormField } from '../../transport/multipart.ts';
import { callForJson } from '../call/json-call.ts';
import { pathSegment } from '../call/path-segment.ts';
import { rawCall, webResponse } from '../call/raw-call.ts';
import { sendForm, type UploadOptions } from '../call/upload.ts';
import type { RequestOptions } from '../settings/options.ts';
import { callToDelete } from './deletion.ts';
import { listStored, readStored, type SettingsFor, withHeaders } from './stored.ts';

export const ACCEPT_BYTES = { accept: 'application/binary' };

/** Files that the server keeps: `client.files`. */
export class Files {
  readonly #settingsFor: SettingsFor;

  /** @internal */
  constructor(settingsFor: SettingsFor) {
    this.#settingsFor = settingsFor;
  }

  /**
   * Uploads a file. A request that may have arrived is not sent again.
   *
   * @example
   * await client.files.create({ file: await openAsBlob('q3.pdf'), filename: 'q3.pdf', purpose: 'user_data' });
   */
  async create(params: WithExtras<FileParams>, options?: UploadOptions): Promise<StoredFile> {
    const request = {
      method: 'POST',
      path: '/files',
      lastingEffect: { clause: 'The file may have been stored' },
    } as const;
    return sendForm(
      this.#settingsFor(options, ['onProgress']),
      formOf(params),
      options?.onProgress,
      (settings, upload) => callForJson(settings, { ...request, upload }, readStored<StoredFile>('a file')),
    );
  }

  /** Looks a file up, without its content. */
  async retrieve(id: string, options?: RequestOptions): Promise<StoredFile> {
    return callForJson(
      this.#settingsFor(options),
      { method: 'GET', path: filePath(id) },
      readStored<StoredFile>('a file'),
    );
  }

  /** Every file, newest first unless `order` is `asc`. It pages by itself. */
  list(params: FileListParams = {}, options?: RequestOptions): AsyncIterable<StoredFile> {
    return listStored(this.#settingsFor(options), '/files', params, ['purpose']);
  }

  /** A file's content, as a web `Response` that streams. Read or cancel its body. */
  async content(id: string, options?: RequestOptions): Promise<Response> {
    const settings = withHeaders(this.#settingsFor, ACCEPT_BYTES)(options);
    return rawCall(settings, { method: 'GET', path: `${filePath(id)}/content` }).run(webResponse);
  }

  /** Deletes a file. */
  async delete(id: string, options?: RequestOptions): Promise<Deletion> {
    return callToDelete(this.#settingsFor(options), filePath(id), id);
  }
}

export function filePath(id: unknown): string {
  return `/files/${pathSegment(id, 'file')}`;
}

function formOf(params: FileParams): FormField[] {
  if (!isObject(params) || params.file == null) throw usageError('Pass the upload as { file, filename, purpose }.');
  const { filename, ...fields } = params;
  const file = blobOf(params.file);
  const name = baseName(String(filename ?? ('name' in file ? file.name : '')));
  if (name.trim() === '') {
    throw usageError(
      "The file has no name, and servers tell its type by that. Pass one, as in filename: 'report.pdf'.",
    );
  }
  return Object.entries(fields).flatMap(([key, value]): FormField[] =>
    key === 'file' ? [[key, file, name]] : textFields(key, value),
  );
}

function blobOf(file: unknown): Blob {
  // By its shape, since a test environment or a form parser can have a Blob class of its own.
  if (isObject(file) && typeof file.size === 'number' && 'slice' in file) return file as unknown as Blob;
  // The Blob takes a copy, so the caller is free to reuse its buffer.
  if (isObject(file) && typeof file.byteLength === 'number') return new Blob([file as unknown as ArrayBuffer]);
  throw usageError(
    'file must be a Blob, a File or bytes. In place of a path or a stream, pass await fs.openAsBlob(path); for text, new Blob([text]).',
  );
}

/** A form is flat, so `{ expires_after: { seconds } }` is sent as `expires_after[seconds]`. */
function textFields(name: string, value: unknown): FormField[] {
  if (value == null) return [];
  if (typeof value === 'function') throw usageError(`${name} cannot be sent. Pass onProgress in the last argument.`);
  if (Array.isArray(value)) return value.flatMap((each) => textFields(`${name}[]`, each));
  if (isObject(value)) return Object.entries(value).flatMap(([key, each]) => textFields(`${name}[${key}]`, each));
  return [[name, String(value)]];
}
