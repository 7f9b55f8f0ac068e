import { ToolError } from '../../core/tool-error.ts';

/** One stretch of a V4A diff. */
export interface Hunk {
  /** The line of the diff at which it begins, counted from 1. */
  line: number;
  /** Lines of the file above the change, outermost first. */
  anchors: string[];
  /** Each begins with a space, `-` or `+`. */
  lines: string[];
  /** How many of the last lines were empty, without even a space. They are kept lines, or only a gap after the hunk. */
  gap: number;
  /** Whether `*** End of File` follows it. */
  atEnd: boolean;
  /** Whether `\ No newline at end of file` says that of the text before the change, and of the text after it. */
  lacksLineEnd: { before: boolean; after: boolean };
}

const MAX_LINES = 1_000_000;
const OPENING_MARKERS = [/^\*\*\* Begin Patch\s*$/, /^\*\*\* (Add|Update) File:/];
const END_OF_FILE = '*** End of File';
/** Git writes this below a last line that has no line end, and models have learned it there. */
const NO_LINE_END = '\\ No newline at end of file';

/** The lines of a diff. Models that have learned Codex's patches wrap it in their markers, and `start` skips those. */
export function diffLines(diff: string): { lines: string[]; start: number } {
  const lines = diff.split(/\r?\n/, MAX_LINES + 2);
  const isWhole = lines.length <= MAX_LINES + 1;
  if (isWhole && lines.at(-1) === '') lines.pop();
  if (lines.length > MAX_LINES) throw new ToolError(`The diff has over ${MAX_LINES} lines. Send it in several parts.`);
  const last = lines.findLastIndex(hasText);
  if (lines[last]?.trimEnd() === '*** End Patch') lines.length = last;
  let start = 0;
  for (const marker of OPENING_MARKERS) {
    const next = nextText(lines, start);
    if (marker.test(lines[next] ?? '')) start = next + 1;
  }
  // Above a header, an empty line belongs to no hunk.
  const first = nextText(lines, start);
  return { lines, start: lines[first]?.startsWith('@@') ? first : start };
}

function hasText(line: string): boolean {
  return line.trim() !== '';
}

/** The first line from `from` on that is not blank, or the number of lines. */
function nextText(lines: readonly string[], from: number): number {
  const index = lines.findIndex((line, at) => at >= from && hasText(line));
  return index < 0 ? lines.length : index;
}

/** The text of a diff that creates a file. Blank lines around the added ones are no part of it. */
export function newFileText(lines: readonly string[], from: number): string {
  const start = nextText(lines, from);
  const last = lines.findLastIndex((line) => !['', END_OF_FILE, NO_LINE_END].includes(line.trimEnd()));
  const body = lines.slice(start, last + 1);
  const stray = body.findIndex((line) => !line.startsWith('+'));
  if (stray < 0) return body.map((line) => line.slice(1)).join('\n');
  throw badLine(lines, start + stray, 'The file is new or empty, so begin every line with +, an empty one too.');
}

export function readHunks(lines: readonly string[], start: number): Hunk[] {
  const hunks: Hunk[] = [];
  let hunk: Hunk | undefined;
  for (let index = start; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const isHeader = line.startsWith('@@');
    if (hunk?.atEnd && !isHeader) {
      if (!hasText(line)) continue;
      throw badLine(lines, index, `It follows ${END_OF_FILE}. Put that marker after the last line of its hunk.`);
    }
    // Headers that follow one another belong to one hunk.
    if (!hunk || (isHeader && hunk.lines.length > 0)) {
      hunk = {
        line: index + 1,
        anchors: [],
        lines: [],
        gap: 0,
        atEnd: false,
        lacksLineEnd: { before: false, after: false },
      };
      hunks.push(hunk);
    }
    if (isHeader) {
      if (line.trimEnd() !== '@@') hunk.anchors.push(line.replace(/^@@ ?/, ''));
    } else if (/^[-+ ]|^$/.test(line)) {
      hunk.lines.push(line || ' ');
      hunk.gap = line ? 0 : hunk.gap + 1;
    } else if (line.trimEnd() === END_OF_FILE && hunk.lines.length > 0) hunk.atEnd = true;
    else if (line.trimEnd() === NO_LINE_END && hunk.lines.length > 0) {
      const sign = hunk.lines.at(-1)?.[0];
      hunk.lacksLineEnd.before ||= sign !== '+';
      hunk.lacksLineEnd.after ||= sign !== '-';
    } else throw badLine(lines, index, remedyFor(line));
  }
  if (!hunk || hunk.lines.length > hunk.gap) return hunks;
  // Models often close a diff with a bare @@. One with an anchor announces a change that never came.
  if (hunk.anchors.length === 0) return hunks.slice(0, -1);
  throw badLine(lines, hunk.line - 1, 'No lines follow it. Add the lines of that hunk, or leave it out.');
}

function remedyFor(line: string): string {
  if (line.startsWith('***')) return 'A diff holds only the hunks of one file. Make a separate call for each file.';
  return 'Begin each line with a space to keep it, - to remove it or + to add it, and each hunk with @@.';
}

function badLine(lines: readonly string[], index: number, remedy: string): ToolError {
  return new ToolError(`Line ${index + 1} of the diff is not valid: ${quoted(lines[index] ?? '')}. ${remedy}`);
}

/** A line for a message, with its white space in view, since that is often what is wrong. */
export function quoted(line: string): string {
  return JSON.stringify(line.length > 200 ? `${line.slice(0, 200)}…` : line);
}
