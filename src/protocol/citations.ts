import { asIndex, asObjects, type JsonObject } from '../core/json.ts';
import type { Annotation } from './content.ts';
import type { OutputItem } from './items.ts';
import type { ModelResponse } from './response.ts';

/** An annotation, with its place in the whole text of its response. */
export type Citation = Annotation & {
  /** Where its span starts in `output_text`, as `slice()` counts. */
  start: number;
  /** Where its span ends. It equals `start` for an annotation that marks a point. */
  end: number;
};

/** One part of a message. The places of its citations count from the part's own start. */
export interface CitedPart {
  text: string;
  citations: Citation[];
}

/**
 * Every annotation of a response, in order. The server counts within each part of each message; `start` and `end` count
 * within `output_text`. An annotation that names no place is put at the end of its part.
 *
 * @example
 * for (const { start, end } of citations(response)) highlight(response.output_text.slice(start, end));
 */
export function citations(response: Pick<ModelResponse, 'output'>): Citation[] {
  let length = 0;
  return response.output.flatMap(citedParts).flatMap((part) => {
    const offset = length;
    length += part.text.length;
    return part.citations.map((each) => ({ ...each, start: offset + each.start, end: offset + each.end }));
  });
}

export function citedParts(item: OutputItem): CitedPart[] {
  if (item.type !== 'message') return [];
  return asObjects(item.content).flatMap(({ type, text, annotations }) =>
    type === 'output_text' && typeof text === 'string'
      ? [{ text, citations: placed(asObjects(annotations), text) }]
      : [],
  );
}

function placed(annotations: JsonObject[], text: string): Citation[] {
  const offsets = annotations.length > 0 ? codePointOffsets(text, annotations) : undefined;
  const offsetOf = (index = Number.POSITIVE_INFINITY): number =>
    offsets ? (offsets[index] ?? text.length) : Math.min(index, text.length);
  return annotations.map((annotation) => {
    const [start, end] = spanOf(annotation);
    // Every field of the annotation is kept as the server sent it.
    return { ...annotation, start: offsetOf(start), end: Math.max(offsetOf(start), offsetOf(end)) } as Citation;
  });
}

function spanOf({ start_index, end_index, index }: JsonObject): [start?: number, end?: number] {
  const end = asIndex(end_index) ?? asIndex(start_index) ?? asIndex(index);
  return [asIndex(start_index) ?? end, end];
}

/**
 * Where each code point starts, or `undefined` if the indexes need no converting. An emoji is one character to a server
 * and two to JavaScript. The API does not say which it means, so indexes are taken for code points unless one lies past
 * the last of those, or more of the spans fit a link when they are taken as they are.
 */
function codePointOffsets(text: string, annotations: JsonObject[]): number[] | undefined {
  if (!/[\ud800-\udbff]/.test(text)) return undefined;
  const offsets = [0];
  let offset = 0;
  for (const character of text) {
    offset += character.length;
    offsets.push(offset);
  }
  const fitsLink = (start = 0, end = 0): number =>
    Number(
      text.startsWith('sandbox:', start) ? text[end] === ')' : /[[(]/.test(text.charAt(start)) && text[end - 1] === ')',
    );
  let lead = 0;
  for (const [start = 0, end = 0] of annotations.map(spanOf)) {
    if (end >= offsets.length && end <= text.length) return undefined;
    lead += fitsLink(offsets[start], offsets[end]) - fitsLink(start, end);
  }
  return lead >= 0 ? offsets : undefined;
}
