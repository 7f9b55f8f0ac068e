import type { JsonObject } from '../../core/json.ts';
import { asObject, asObjects } from '../../core/json.ts';
import { asString } from './values.ts';

/** Chat nests each citation's fields under its type. */
export function convertAnnotations(annotations: unknown): JsonObject[] {
  return asObjects(annotations).flatMap((annotation) => {
    const { url, title, start_index, end_index } = asObject(annotation.url_citation);
    const position = (index: unknown): number => (typeof index === 'number' ? index : 0);
    return typeof url === 'string' ? [citation(url, asString(title), position(start_index), position(end_index))] : [];
  });
}

/** Perplexity lists its sources apart and marks them as `[1]` in the text. One with no mark is cited at the end. */
export function citeSources(text: string, sources: unknown[]): JsonObject[] {
  if (sources.length === 0) return [];
  const marked = new Set<unknown>();
  const inText = [...text.matchAll(/\[(\d{1,3})\]/g)].flatMap(({ 0: mark, 1: number, index }) => {
    const url = sources[Number(number) - 1];
    marked.add(url);
    return typeof url === 'string' ? [citation(url, '', index, index + mark.length)] : [];
  });
  const unmarked = sources.filter((url): url is string => typeof url === 'string' && !marked.has(url));
  return [...inText, ...unmarked.map((url) => citation(url, '', text.length, text.length))];
}

function citation(url: string, title: string, start_index: number, end_index: number): JsonObject {
  return { type: 'url_citation', url, title, start_index, end_index };
}
