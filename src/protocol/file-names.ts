/** File systems take 255 bytes. This leaves room for a number that tells two files apart. */
const MAX_STEM_BYTES = 200;

const MEDIA_TYPES = new Map([
  ['png', 'image/png'],
  ['jpeg', 'image/jpeg'],
  ['jpg', 'image/jpeg'],
  ['webp', 'image/webp'],
  ['gif', 'image/gif'],
  ['svg', 'image/svg+xml'],
  ['pdf', 'application/pdf'],
  ['json', 'application/json'],
  ['csv', 'text/csv'],
  ['txt', 'text/plain'],
]);

/** What follows the last separator of any system. */
export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

/**
 * A name from a server or a model as one that is safe to write on any system. It names no folder, hidden file, Windows
 * device or command-line option.
 */
export function safeFilename(name: string): string {
  const plain = baseName(name)
    .replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}<>:"|?*]/gu, '_')
    .replace(/^[\s.~-]+|(?<![\s.])[\s.]+$/g, '');
  const [stem, extension] = splitExtension(plain);
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(MAX_STEM_BYTES));
  const short = (stem.slice(0, read) + extension).replace(/[\s.]+$/, '') || 'file';
  return /^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i.test(short) ? `_${short}` : short;
}

/** The extension keeps its dot, and is empty if there is none. */
export function splitExtension(filename: string): [stem: string, extension: string] {
  const extension = /\.\w{1,16}$/.exec(filename)?.[0] ?? '';
  return [filename.slice(0, filename.length - extension.length), extension];
}

export function mediaTypeOf(filename: string): string {
  return MEDIA_TYPES.get(splitExtension(filename)[1].slice(1).toLowerCase()) ?? 'application/octet-stream';
}
