import { isObject } from '../../core/json.ts';
import { limitError } from '../../core/limits.ts';
import { abortedError, ResponsesError, usageError } from '../../errors.ts';
import { mediaTypeOf, safeFilename } from '../../protocol/file-names.ts';
import type { OutputFile } from '../../protocol/output-files.ts';
import type { Body } from '../../transport/body/body.ts';
import { bytesOf, nextBytes } from '../../transport/body/bytes.ts';
import { pathSegment } from '../call/path-segment.ts';
import { rawCall } from '../call/raw-call.ts';
import type { Settings } from '../settings/settings.ts';
import { filePath } from './files.ts';

/** One of `outputFiles(response)`, an annotation that names a file, or just `{ file_id }`. */
export interface FileToDownload extends Omit<OutputFile, 'filename'> {
  /** Default: the file's id. */
  filename?: string | undefined;
}

/** A file with its content. */
export interface DownloadedFile {
  /** The content. */
  bytes: Uint8Array<ArrayBuffer>;
  /** A base name that is safe to write. */
  filename: string;
  /** Such as `image/png`: the server's word, else by the extension, else `application/octet-stream`. */
  mediaType: string;
}

export async function download(settings: Settings, file: FileToDownload): Promise<DownloadedFile> {
  if (!isObject(file) || (typeof file.base64 !== 'string' && file.file_id === undefined)) {
    throw usageError('download() takes one of outputFiles(response), or { file_id }.');
  }
  const { base64, container_id, file_id } = file;
  const { maxBodySize } = settings.limits;
  // The file may have been to a page and back since `outputFiles()` named it.
  const filename = safeFilename(String(file.filename ?? file_id ?? ''));
  if (typeof base64 === 'string') {
    if (settings.signal?.aborted) throw abortedError(settings.signal.reason);
    return { bytes: decode(base64, maxBodySize), filename, mediaType: mediaTypeOf(filename) };
  }
  const container = container_id ? `/containers/${pathSegment(container_id, 'container')}` : '';
  const call = rawCall(settings, { method: 'GET', path: `${container}${filePath(file_id)}/content` });
  return call.run(async ({ body, http }) => {
    const named = /^[\w.+-]+\/[\w.+-]+/.exec(http.headers['content-type'] ?? '')?.[0].toLowerCase();
    const mediaType = named && !/binary|octet-stream/.test(named) ? named : mediaTypeOf(filename);
    return { bytes: await allBytes(body, maxBodySize), filename, mediaType };
  });
}

function decode(base64: string, maxSize: number): Uint8Array<ArrayBuffer> {
  let text: string;
  try {
    text = atob(base64);
  } catch (cause) {
    throw new ResponsesError('The image is not valid base64. Ask for it again.', { kind: 'protocol', cause });
  }
  if (text.length > maxSize) throw limitError('The file', 'maxBodySize', maxSize);
  return bytesOf(text);
}

async function allBytes(body: Body, maxSize: number): Promise<Uint8Array<ArrayBuffer>> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for (let piece = await nextBytes(body); piece; piece = await nextBytes(body)) {
    pieces.push(piece);
    size += piece.length;
    if (size > maxSize) {
      body.drop();
      throw limitError('The file', 'maxBodySize', maxSize);
    }
  }
  const bytes = new Uint8Array(size);
  let offset = 0;
  for (const piece of pieces) {
    bytes.set(piece, offset);
    offset += piece.length;
  }
  return bytes;
}
