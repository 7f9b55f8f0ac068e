import { ToolError } from '../../core/tool-error.ts';

/** One stretch of a V4A diff. */
export interface Hunk {
  /** The line of the diff at which it begins, counted from 1. */
  line: number;
  /** Lines of the file above the change, outermost first. */
  anchors: string[];
  /** Each begins with a space, `-` or `+`. */
  lines: string[];
  /** Whether `*** End of File` follows it. */
  atEnd: boolean;
}

const MAX_LINES = 1_000_000;
const END_OF_FILE = '*** End of File';

/** The lines of a diff. Models that have learned Codex's patches wrap it in their markers, and `start` skips those. */
export function diffLines(diff: string): { lines: string[]; start: number } {
  const lines = diff.split(/\r?\n/, MAX_LINES + 2);
  const isWhole = lines.length <= MAX_LINES + 1;
  if (isWhole && lines.at(-1) === '') lines.pop();
  if (lines.length > MAX_LINES) throw new ToolError(`The diff has over ${MAX_LINES} lines. Send it in several parts.`);
  if (lines.at(-1)?.trimEnd() === '*** End Patch') lines.pop();
  let start = lines[0]?.trimEnd() === '*** Begin Patch' ? 1 : 0;
  if (/^\*\*\* (Add|Update) File:/.test(lines[start] ?? '')) start++;
  return { lines, start };
}

/** The text of a diff that creates a file. */
export function newFileText(lines: readonly string[], start: number): string {
  const body = lines.slice(start, lines.at(-1)?.trimEnd() === END_OF_FILE ? -1 : undefined);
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
      if (line === '') continue;
      throw badLine(lines, index, `It follows ${END_OF_FILE}. Put that marker after the last line of its hunk.`);
    }
    // Headers that follow one another belong to one hunk.
    if (!hunk || (isHeader && hunk.lines.length > 0)) {
      hunk = { line: index + 1, anchors: [], lines: [], atEnd: false };
      hunks.push(hunk);
    }
    if (isHeader) {
      if (line.trimEnd() !== '@@') hunk.anchors.push(line.replace(/^@@ ?/, ''));
    } else if (/^[-+ ]|^$/.test(line)) hunk.lines.push(line || ' ');
    else if (line.trimEnd() === END_OF_FILE && hunk.lines.length > 0) hunk.atEnd = true;
    else throw badLine(lines, index, remedyFor(line));
  }
  if (!hunk || hunk.lines.length > 0) return hunks;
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
