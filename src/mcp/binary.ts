import { filePart, type InputPart, imagePart } from 'responses-client';

/** What models read, by its first bytes. Servers mislabel files, and a part with the wrong type is rejected. */
const SIGNATURES: [mediaType: string, start: RegExp][] = [
  ['image/png', /^\x89PNG\r\n/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
  ['application/pdf', /^%PDF-/],
];

/** OpenAI takes a data URL of 20 MiB for an image and 32 MiB for a file. These fit, once they are in base64. */
const MAX_IMAGE_BYTES = 15_000_000;
const MAX_PDF_BYTES = 25_000_000;

/** A part for a picture or a PDF, the text of a text file, and for anything else a note that says what was there. */
export function fromBase64(base64: string, { mediaType, uri }: { mediaType: string; uri: string }): string | InputPart {
  let binary: string;
  try {
    binary = atob(base64);
  } catch {
    return leftOut(mediaType, 'its data is not base64');
  }
  const [found] = SIGNATURES.find(([, start]) => start.test(binary)) ?? [];
  const isPdf = found === 'application/pdf';
  if (binary.length > (isPdf ? MAX_PDF_BYTES : MAX_IMAGE_BYTES)) {
    return leftOut(mediaType, `its ${binary.length} bytes are too many to send`);
  }
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  if (found) return isPdf ? filePart(bytes, pdfName(uri), found) : imagePart(bytes, found);
  const claimsMedia = /^(?:audio|video|image(?!\/svg))/i.test(mediaType);
  const text = claimsMedia ? undefined : plainText(bytes);
  return text ?? leftOut(mediaType, `its ${bytes.length} bytes are not text, a PDF, or a PNG, JPEG, GIF or WebP image`);
}

/** The note that stands for content which the model cannot be sent, so that it does not take the rest for the whole. */
export function leftOut(kind: string, reason: string): string {
  return `[Content of type ${JSON.stringify(kind.slice(0, 100))} was left out, because ${reason}.]`;
}

function plainText(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** OpenAI goes by a file's extension. */
function pdfName(uri: string): string {
  return /[\w.-]+\.pdf$/i.exec(uri.slice(-100))?.[0] ?? 'document.pdf';
}
