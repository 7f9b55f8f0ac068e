import type { JsonObject } from '../../core/json.ts';
import { numberOption } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { InputPart } from '../../protocol/content.ts';
import { bodyError } from './body.ts';

/** What a page may send in one message. */
export interface MessageLimits {
  /** The most characters of text. Default: 100,000. */
  maxTextLength?: number | undefined;
  /** The most bytes in all of its files together. Default: 20,000,000. `0` refuses files. */
  maxFileBytes?: number | undefined;
  /**
   * Where a file may be, if the page gives its address in place of its bytes. Default: nowhere, since the model's server
   * would fetch any address that a visitor chose, from inside its own network.
   *
   * @example
   * fileOrigins: ['https://uploads.example.com']
   */
  fileOrigins?: readonly string[] | undefined;
}

export interface Limits {
  maxTextLength: number;
  maxFileBytes: number;
  origins: ReadonlySet<string>;
}

const MAX_PARTS = 100;
const MAX_URL_LENGTH = 8192;
const MAX_FILENAME_LENGTH = 255;
const DATA_URL_START = /^data:([\w.+-]{1,100}\/[\w.+-]{1,100})(?:;[\w.+-]{1,40}=[\w.+-]{1,100}){0,4};base64,/i;

export function checkLimits({
  maxTextLength = 100_000,
  maxFileBytes = 20_000_000,
  fileOrigins = [],
}: MessageLimits): Limits {
  // A path would look like a limit, and be none.
  const isOrigin = (text: string): boolean => webUrl(text)?.href === `${webUrl(text)?.origin}/`;
  if (!Array.isArray(fileOrigins) || !fileOrigins.every(isOrigin)) {
    throw usageError("fileOrigins must be a list of origins with no path, such as ['https://uploads.example.com'].");
  }
  return {
    maxTextLength: numberOption('maxTextLength', maxTextLength, 1),
    maxFileBytes: numberOption('maxFileBytes', maxFileBytes, 0),
    origins: new Set(fileOrigins.map((text) => new URL(text).origin)),
  };
}

/**
 * The content of the user's message, built afresh from its text and file parts. Other parts are the page's own business.
 * `heldUrls` are those of the files that the thread has in the message that this one replaces.
 */
export function contentOf(parts: readonly JsonObject[], limits: Limits, heldUrls: ReadonlySet<unknown>): InputPart[] {
  if (parts.length > MAX_PARTS) throw tooLargeError(`has too many parts. Send at most ${MAX_PARTS}`);
  const content: InputPart[] = [];
  let [characters, bytes] = [0, 0];
  for (const part of parts) {
    if (part.type === 'text') {
      const { text } = part;
      if (typeof text !== 'string') throw bodyError('A text part must have its text as a string.');
      characters += text.length;
      if (characters > limits.maxTextLength) {
        throw tooLargeError(`is too long. Keep it within ${limits.maxTextLength} characters`);
      }
      if (text.trim() !== '') content.push({ type: 'input_text', text });
    } else if (part.type === 'file') {
      const file = fileOf(part, { ...limits, bytesLeft: limits.maxFileBytes - bytes }, heldUrls);
      bytes += file.bytes;
      content.push(file.part);
    }
  }
  if (content.length === 0) throw bodyError('The message is empty. Write something, or attach a file.');
  return content;
}

function fileOf(
  { url, mediaType, filename: given }: JsonObject,
  { origins, maxFileBytes, bytesLeft }: Limits & { bytesLeft: number },
  heldUrls: ReadonlySet<unknown>,
): { part: InputPart; bytes: number } {
  const filename = given ?? '';
  if (typeof url !== 'string' || typeof filename !== 'string' || filename.length > MAX_FILENAME_LENGTH) {
    throw bodyError(`A file part must have a url, and no filename of over ${MAX_FILENAME_LENGTH} characters.`);
  }
  if (maxFileBytes === 0) throw tooLargeError('has a file, and this chat takes none. Send text alone');
  const [start, ownType] = DATA_URL_START.exec(url) ?? [];
  const isImage = /^image(\/|$)/i.test(ownType ?? (typeof mediaType === 'string' ? mediaType : ''));
  const image = (image_url: string): InputPart => ({ type: 'input_image', image_url, detail: 'auto' });

  if (start === undefined) {
    const address = url.length <= MAX_URL_LENGTH ? webUrl(url) : undefined;
    if (!address || !(origins.has(address.origin) || heldUrls.has(url))) {
      throw bodyError(
        'A file must come as a base64 data: URL, or from an origin that the server lists in fileOrigins.',
      );
    }
    // The parsed form goes on, so that the model's server cannot read another host out of the text.
    return { part: isImage ? image(address.href) : { type: 'input_file', file_url: address.href }, bytes: 0 };
  }

  const digits = url.slice(start.length, url.endsWith('==') ? -2 : url.endsWith('=') ? -1 : undefined);
  const bytes = Math.floor((digits.length * 3) / 4);
  if (bytes > bytesLeft) throw tooLargeError(`has files that are too large. Keep them within ${maxFileBytes} bytes`);
  if (bytes === 0 || /[^A-Za-z0-9+/]/.test(digits)) throw bodyError('A file is empty or damaged. Attach it again.');
  return { part: isImage ? image(url) : { type: 'input_file', filename: filename || 'file', file_data: url }, bytes };
}

function webUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

function tooLargeError(fault: string): Error {
  return bodyError(`The message ${fault}.`, 'message_too_large');
}
