import type { EntryCitation, MessageEntry, TranscriptEntry } from '../../transcript/entries.ts';
import type { Citation, FilePart, Source, SourcePart, SteeringPart, UserPart } from './types.ts';

const ANY_FILE = 'application/octet-stream';

/** The parts of a message of the user's, in the order in which `useChat` makes them. */
export function userParts(entry: MessageEntry): UserPart[] {
  return [...fileParts(entry), ...(entry.text === '' ? [] : [{ type: 'text', text: entry.text } as const])];
}

export function steeringPart(entry: MessageEntry): SteeringPart {
  return { type: 'steering-message', id: entry.key, parts: userParts(entry) };
}

/** A file that has only an id on the model's server has no part, since a part needs a URL. */
export function fileParts({ attachments = [] }: MessageEntry): FilePart[] {
  return attachments.flatMap(({ kind, url, filename, mediaType = kind === 'image' ? 'image/*' : ANY_FILE }) =>
    url === undefined ? [] : [{ type: 'file', url, mediaType, ...(filename !== undefined && { filename }) }],
  );
}

/** The field of a text part that says which stretch rests on which source. */
export function citationsField(entry: TranscriptEntry): { citations?: Citation[] } {
  if (entry.type !== 'message' || !entry.citations) return {};
  return {
    citations: entry.citations.map((citation) => ({
      source: { type: 'source', ...sourceOf(citation) },
      startIndex: citation.start,
      endIndex: citation.end,
    })),
  };
}

/** One part for each page or file that these entries cite, however often. */
export function sourceParts(entries: readonly TranscriptEntry[]): SourcePart[] {
  const sources = entries.flatMap((entry) => (entry.type === 'message' ? (entry.citations ?? []) : [])).map(sourceOf);
  return [...new Map(sources.map((source) => [source.id, source])).values()].map(
    // What is left of a source is the fields of the part for its type.
    ({ sourceType, id, ...fields }) => ({ type: `source-${sourceType}`, sourceId: id, ...fields }) as SourcePart,
  );
}

function sourceOf({ url, title, fileId = '', filename }: EntryCitation): Source {
  if (url !== undefined) return { sourceType: 'url', id: url, url, ...(title && { title }) };
  const name = filename ? { title: filename, filename } : { title: fileId };
  return { sourceType: 'document', id: fileId, mediaType: ANY_FILE, ...name };
}
