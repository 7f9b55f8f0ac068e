import { excerpt, usageError } from '../errors.ts';
import type { InputFile, InputImage } from './content.ts';

/** Far above what any server takes, and well below the longest string that an engine can hold. */
const MAX_BYTES = 256 * 1024 * 1024;
/** Few enough to pass as arguments, and a multiple of three so that only the last chunk is padded. */
const CHUNK_BYTES = 3 * 4096;
const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+(;[\w.+-]+=[\w.+-]+)*$/;
/** A document by its media type, or a PDF by its first bytes: `JVBERi` is `%PDF` in base64. */
const DOCUMENT_URL = /^data:(?:text\/|application\/(?!octet-stream)|[^,]*,JVBERi)/;

/**
 * An image part that carries its bytes, up to 256 MiB, as a data URL.
 *
 * @example imagePart(await readFile('chart.png'), 'image/png', { detail: 'high' })
 */
export function imagePart(
  bytes: Uint8Array | ArrayBuffer,
  mediaType: string,
  options: Pick<InputImage, 'detail'> = {},
): InputImage {
  const url = dataUrl(bytes, mediaType);
  if (DOCUMENT_URL.test(url)) {
    throw usageError(
      'imagePart() was given a PDF or another document, and servers take only pictures there. Use filePart(bytes, filename, mediaType).',
    );
  }
  // The published schema requires `detail`, so a server that validates against it refuses a part without one.
  return { type: 'input_image', image_url: url, detail: options.detail ?? 'auto' };
}

/**
 * A file part that carries its bytes, up to 256 MiB, as a data URL.
 *
 * @example filePart(await readFile('report.pdf'), 'report.pdf', 'application/pdf')
 */
export function filePart(bytes: Uint8Array | ArrayBuffer, filename: string, mediaType: string): InputFile {
  return { type: 'input_file', filename, file_data: dataUrl(bytes, mediaType) };
}

function dataUrl(source: Uint8Array | ArrayBuffer, mediaType: string): string {
  const bytes = viewOf(source);
  if (bytes.length > MAX_BYTES) {
    throw usageError(`A part holds at most 256 MiB, not ${bytes.length} bytes. Upload the file and pass its file_id.`);
  }
  const type = String(mediaType).replace(/[\s"]/g, '').toLowerCase();
  if (!MEDIA_TYPE.test(type)) {
    throw usageError(
      `"${excerpt(String(mediaType))}" is not a media type. Pass one like image/png or application/pdf.`,
    );
  }

  let url = `data:${type};base64,`;
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    url += btoa(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK_BYTES)));
  }
  return url;
}

function viewOf(source: Uint8Array | ArrayBuffer): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (typeof source?.byteLength === 'number') return new Uint8Array(source);
  throw usageError(
    'A part is made from a Uint8Array or an ArrayBuffer. Read the file or Blob, await it, and pass its bytes.',
  );
}
