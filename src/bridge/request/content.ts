import type { JsonObject } from '../../core/json.ts';
import type { ChatMessage, ChatPart } from './chat-request.ts';
import { invalid, type LeaveOut, objectsIn, optional, quoted, required, unsupported } from './fields.ts';

const OPENAI_CIPHERTEXT = /^gAAAAA[\w-]{90}/;

/** The content of a message or of a tool's result, as Chat parts. */
export function toChatParts(content: unknown, param: string, leaveOut: LeaveOut): ChatPart[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  if (!Array.isArray(content)) throw invalid(param, 'must be a string or an array of content parts.');
  return objectsIn(content, param).map(([part, path]) => toChatPart(part, path, leaveOut));
}

export function isText(part: ChatPart): part is Extract<ChatPart, { type: 'text' }> {
  return part.type === 'text';
}

export function chatText(parts: ChatPart[], separator = '\n\n'): string {
  return parts
    .filter(isText)
    .map((part) => part.text)
    .join(separator);
}

/** Adds parts to the end of a list. Many templates demand that roles alternate, so one role's turns in a row are joined. */
export function appendTurn(messages: ChatMessage[], role: 'system' | 'user', parts: ChatPart[]): void {
  if (parts.length === 0) return;
  const last = messages.at(-1);
  // A string suits every server; a list of parts only those that take media.
  const content = parts.every(isText) ? chatText(parts) : [...parts];
  if (last?.role !== role) messages.push({ role, content });
  else if (Array.isArray(last.content)) for (const part of parts) last.content.push(part);
  else if (typeof content === 'string') last.content += `\n\n${content}`;
  else last.content = [...partsOf(last), ...parts];
}

export function partsOf({ content }: ChatMessage): ChatPart[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
}

function toChatPart(part: JsonObject, path: string, leaveOut: LeaveOut): ChatPart {
  const type = required('string', part.type, `${path}.type`);
  const field = (name: string): string => required('string', part[name], `${path}.${name}`);
  if (part.file_id != null) {
    throw unsupported(`${path}.file_id`, 'the bridge stores no files. Send the content as a data URL.');
  }
  switch (type) {
    case 'input_text':
    case 'output_text':
    case 'text':
      return { type: 'text', text: field('text') };
    case 'encrypted_content':
      return { type: 'text', text: readable(field('encrypted_content'), leaveOut) };
    case 'refusal':
      return { type: 'text', text: field('refusal') };
    case 'input_image': {
      const detail = optional('string', part.detail, `${path}.detail`);
      // `high` is the most that Chat has.
      const level = detail === 'original' ? 'high' : detail;
      return { type: 'image_url', image_url: { url: field('image_url'), ...(level && { detail: level }) } };
    }
    case 'input_file': {
      if (part.file_url != null) throw unsupported(`${path}.file_url`, 'nothing would fetch it. Send file_data.');
      const filename = optional('string', part.filename, `${path}.filename`);
      return { type: 'file', file: { file_data: field('file_data'), ...(filename && { filename }) } };
    }
    case 'input_audio':
      return toAudio(field('audio_url'), `${path}.audio_url`);
    default:
      throw unsupported(path, `Chat has no ${quoted(type)} content. Send text, an image, a file or audio.`);
  }
}

/** The Codex CLI leaves it to the server to encrypt what agents tell each other, so behind the bridge it is plain text. */
function readable(text: string, leaveOut: LeaveOut): string {
  if (!OPENAI_CIPHERTEXT.test(text)) return text;
  leaveOut('Encrypted content', 'only the server that wrote it can read it.');
  return '[Encrypted text was left out here. Ask for it again if you need it.]';
}

function toAudio(url: string, param: string): ChatPart {
  const [head, format] = /^data:audio\/(?:x-)?(\w+)(?:;[^,]*)?;base64,/.exec(url.slice(0, 200)) ?? [];
  if (!head || !format) throw invalid(param, 'must be a base64 data URL, such as data:audio/wav;base64,….');
  const input_audio = { data: url.slice(head.length), format: format === 'mpeg' ? 'mp3' : format };
  return { type: 'input_audio', input_audio };
}
