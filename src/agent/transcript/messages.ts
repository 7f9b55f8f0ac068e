import { withoutThinking } from '../../answer/think-tags.ts';
import { asObjects, definedFields, type JsonObject } from '../../core/json.ts';
import { citations } from '../../protocol/citations.ts';
import type { InputItem, OutputItem } from '../../protocol/items.ts';
import type { Attachment, EntryCitation, MessageEntry, ReasoningEntry } from '../../transcript/entries.ts';

// Each entry is built field by field from its item, so that nothing which a server adds can reach a page.

const WEB_URL = /^https?:\/\//i;
const DATA_URL = /^data:([\w.+-]+\/[\w.+-]+)[;,]/i;

export function userEntry(key: string, item: InputItem): MessageEntry {
  const parts = contentOf(item);
  const attachments = parts.flatMap(attachmentOf);
  const text = textsOf(parts, 'input_text').join('\n\n');
  return { type: 'message', key, role: 'user', text, ...(attachments.length > 0 && { attachments }) };
}

/** A message that says nothing has no entry. */
export function assistantEntry(key: string, item: InputItem): MessageEntry | undefined {
  const parts = contentOf(item);
  const refusal = textsOf(parts, 'refusal', 'refusal').join('');
  const written = textsOf(parts, 'output_text').join('');
  const said = withoutThinking(written);
  const text = said + refusal;
  if (text.trim() === '') return undefined;
  const hidden = written.length - said.length;
  // That function takes nothing about the item on trust.
  const cited = citations({ output: [item as OutputItem] })
    .filter(({ end }) => end >= hidden)
    .flatMap((each) => citationOf({ ...each, start: Math.max(each.start - hidden, 0), end: each.end - hidden }));
  return {
    type: 'message',
    key,
    role: 'assistant',
    text,
    ...(cited.length > 0 && { citations: cited }),
    ...(refusal !== '' && { refused: true }),
  };
}

export function reasoningEntry(key: string, item: InputItem): ReasoningEntry | undefined {
  const parts = item.type === 'reasoning' ? asObjects(item.summary) : [];
  const text = textsOf(parts, 'summary_text').filter(Boolean).join('\n\n');
  return text ? { type: 'reasoning', key, text } : undefined;
}

/** The picture that an image generation call made, as a message that follows the call's own entry. */
export function pictureEntry(callKey: string, item: InputItem): MessageEntry | undefined {
  if (item.type !== 'image_generation_call' || typeof item.result !== 'string' || item.result === '') return undefined;
  const mediaType = `image/${/^(jpeg|webp)$/.test(String(item.output_format)) ? item.output_format : 'png'}`;
  const attachments: Attachment[] = [{ kind: 'image', url: `data:${mediaType};base64,${item.result}`, mediaType }];
  return { type: 'message', key: `${callKey}:image`, role: 'assistant', text: '', attachments };
}

function contentOf(item: InputItem): JsonObject[] {
  if (item.type !== 'message') return [];
  const type = item.role === 'assistant' ? 'output_text' : 'input_text';
  return typeof item.content === 'string' ? [{ type, text: item.content }] : asObjects(item.content);
}

function textsOf(parts: JsonObject[], type: string, field = 'text'): string[] {
  return parts.flatMap((part) => (part.type === type ? (asText(part[field]) ?? []) : []));
}

function attachmentOf({ type, image_url, file_url, file_data, file_id, filename }: JsonObject): Attachment[] {
  if (type !== 'input_image' && type !== 'input_file') return [];
  const source = asText(image_url ?? file_data ?? file_url) ?? '';
  const mediaType = DATA_URL.exec(source)?.[1]?.toLowerCase();
  // A page puts this in a link, where a `javascript:` URL would run.
  const url = mediaType || WEB_URL.test(source) ? source : undefined;
  const fields = definedFields({ url, fileId: asText(file_id), filename: asText(filename), mediaType });
  return [{ kind: type === 'input_image' ? 'image' : 'file', ...fields }];
}

function citationOf(annotation: JsonObject & { start: number; end: number }): EntryCitation[] {
  const { start, end } = annotation;
  const [url, title, fileId, filename] = ['url', 'title', 'file_id', 'filename'].map((name) =>
    asText(annotation[name]),
  );
  if (url !== undefined && WEB_URL.test(url)) return [{ start, end, url, ...(title && { title }) }];
  return fileId ? [{ start, end, fileId, ...(filename && { filename }) }] : [];
}

function asText(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
