import { asObject } from '../core/json.ts';
import { excerpt } from '../errors.ts';
import { type Citation, type CitedPart, citedParts } from './citations.ts';
import { type CodeBlock, codeBlocksIn } from './code-blocks.ts';
import { answerMessages, joinMessages } from './output.ts';
import type { ModelResponse } from './response.ts';

/** The line of each source in the list, by its address or file id. */
type Sources = Map<string, { number: number; line: string }>;

/**
 * The answer as Markdown, with a mark such as `[1]` at each citation and the numbered sources below. A title stays text,
 * and only an `http` or `https` source becomes a link. The rest is the model's own Markdown, as it was written.
 */
export function citedText(response: Pick<ModelResponse, 'output'>): string {
  const sources: Sources = new Map();
  const messages = answerMessages(response).map((message) => withMarks(citedParts(message), sources));
  const list = [...sources.values()].map(({ number, line }) => `${number}. ${line}`).join('\n');
  return joinMessages([...messages, list && `Sources:\n\n${list}`]);
}

function withMarks(parts: CitedPart[], sources: Sources): string {
  const { text, placed, unplaced } = joinParts(parts);
  const blocks = codeBlocksIn(text);
  const pieces: string[] = [];
  const marksHere = new Set<number>();
  let copied = 0;
  const addProse = (prose: string): void => {
    if (prose === '') return;
    // Straight after a mark, "(" would make a link of it.
    pieces.push(marksHere.size > 0 && prose.startsWith('(') ? ` ${prose}` : prose);
    marksHere.clear();
  };
  for (const citation of placed.toSorted((a, b) => a.end - b.end)) {
    const number = numberOf(citation, sources);
    if (number === undefined) continue;
    const { end, lead } = placeOutsideCode(citation.end, text, blocks);
    const link = citation.start >= copied && end === citation.end ? linkAt(citation, text, copied) : undefined;
    addProse(link ? text.slice(copied, link.start) + link.words : text.slice(copied, end));
    copied = Math.max(copied, link?.end ?? end);
    if (marksHere.has(number)) continue;
    const space = /\S/.test(pieces.at(-1)?.at(-1) ?? '') ? ' ' : '';
    pieces.push(`${marksHere.size === 0 ? (lead ?? space) : ''}[${number}]`);
    marksHere.add(number);
  }
  addProse(text.slice(copied));
  // Those with no place come last, so that the marks count up from 1.
  for (const citation of unplaced) numberOf(citation, sources);
  return pieces.join('');
}

/** A message as one text, since a code block can begin in one part and end in another. */
function joinParts(parts: CitedPart[]): { text: string; placed: Citation[]; unplaced: Citation[] } {
  const placed: Citation[] = [];
  const unplaced: Citation[] = [];
  let text = '';
  for (const part of parts) {
    for (const citation of part.citations) {
      if (!hasPlace(citation)) unplaced.push(citation);
      else placed.push({ ...citation, start: text.length + citation.start, end: text.length + citation.end });
    }
    text += part.text;
  }
  return { text, placed, unplaced };
}

/** A mark would change the code in a block, or undo its fence, so it goes below. `lead` begins its line there. */
function placeOutsideCode(end: number, text: string, blocks: CodeBlock[]): { end: number; lead?: string } {
  const block = blocks.find((each) => each.start <= end && end <= each.end);
  if (!block) return { end };
  // A span that ends where the block starts is about the text above it.
  if (end === block.start) return placeOutsideCode(text.slice(0, end).trimEnd().length, text, blocks);
  return { end: block.end, lead: `\n${block.indent}` };
}

/** Servers leave the indexes out, or set both to 0, for a source that belongs to the message as a whole. */
function hasPlace(citation: Citation): boolean {
  const { start_index, end_index, index } = asObject(citation);
  return citation.end > 0 && (end_index ?? start_index ?? index) != null;
}

/** The link that the model wrote for a citation, which the mark replaces. `words` is what the sentence needs of it. */
function linkAt(
  citation: Citation,
  text: string,
  from: number,
): { start: number; end: number; words: string } | undefined {
  const { start, end } = citation;
  // The span of a file is only the address in [words](sandbox:/mnt/data/sums.csv).
  if (text.endsWith('](', start) && text[end] === ')') {
    const [link, words = ''] = /!?\[([^[\]]*)\]\($/.exec(text.slice(from, start)) ?? [];
    return link ? { start: start - link.length, end: end + 1, words } : undefined;
  }
  // That of a page is [words](url), or an aside that says nothing else: ([example.com](url)) or [[1]](url).
  const isAside = text[start] === '(' && text[end - 1] === ')';
  const span = isAside ? text.slice(start + 1, end - 1) : text.slice(start, end);
  const tail = `](${asObject(citation).url})`;
  const words = span.slice(1, -tail.length);
  if (!span.startsWith('[') || !span.endsWith(tail) || words.includes('](')) return undefined;
  return { start, end, words: isAside || /^\[\d+\]$/.test(words) ? '' : words };
}

/** The number of a citation's source, which joins the list if it is new. */
function numberOf(citation: Citation, sources: Sources): number | undefined {
  const { url, file_id, title, filename } = asObject(citation);
  const key = url ?? file_id;
  if (typeof key !== 'string') return undefined;
  if (!sources.has(key)) {
    // xAI gives its own number as the title.
    const name = [title, filename].find((each) => typeof each === 'string' && /[^\d\s]/.test(each)) ?? key;
    const [label, address] = [asMarkdownText(String(name)), webAddress(url)];
    sources.set(key, { number: sources.size + 1, line: address ? `[${label}](${address})` : label });
  }
  return sources.get(key)?.number;
}

/** One line with no markup in it. An underscore inside a word is none. */
function asMarkdownText(text: string): string {
  return excerpt(text, 500)
    .replace(/[\\`*[\]<>&~|$]|(?<![a-z\d])_|_(?![a-z\d])|^[#+-]/gi, '\\$&')
    .replace(/^(\d+)([.)] )/, '$1\\$2');
}

function webAddress(url: unknown): string | undefined {
  if (typeof url !== 'string' || !URL.canParse(url)) return undefined;
  const { protocol, href } = new URL(url);
  if (protocol !== 'http:' && protocol !== 'https:') return undefined;
  return href.replace(/[()\\`]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}
