import { usageError } from '../../errors.ts';
import { FileLines } from './file-lines.ts';
import { HunkFinder } from './hunk-finder.ts';
import { diffLines, type Hunk, newFileText, readHunks } from './hunks.ts';

const BYTE_ORDER_MARK = '\uFEFF';

/**
 * Applies the `diff` of an `apply_patch` operation to a file's text, and returns the new text. For a new file, pass
 * `''`. Lines keep their line ends. Throws a `ToolError` that tells the model what to correct.
 *
 * @example
 * applyDiff('a\nb\n', '@@\n a\n-b\n+B\n'); // 'a\nB\n'
 */
export function applyDiff(text: string, diff: string): string {
  if (typeof text !== 'string' || typeof diff !== 'string') {
    throw usageError(
      "applyDiff() takes two strings: the file's text, read as 'utf8' or '' if it is new, and the diff.",
    );
  }
  const { lines, start } = diffLines(diff.startsWith(BYTE_ORDER_MARK) ? diff.slice(1) : diff);
  if (text === '' && !lines[start]?.startsWith('@@')) return newFileText(lines, start);
  // The mark belongs to the file, and stays in front whatever becomes of the first line.
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const changed = applyHunks(new FileLines(text.slice(mark.length)), readHunks(lines, start));
  return changed.startsWith(mark) ? changed : mark + changed;
}

function applyHunks(file: FileLines, hunks: readonly Hunk[]): string {
  const finder = new HunkFinder(file, hunks);
  /** Text and line ends in turn. The last line end is dropped, as the last line of the file has none. */
  const pieces: string[] = [];
  const endNear = (line: number): string => file.endOf(line) || file.endOf(file.count - 2) || '\n';
  let cursor = 0;
  /** Whether the empty line after the file's last line end has been kept. */
  let keptEnding = false;
  const keepUpTo = (end: number): void => {
    if (end <= cursor) return;
    pieces.push(file.between(cursor, end), endNear(end - 1));
    keptEnding = end === file.count && end > 1 && file.at(end - 1) === '';
    cursor = end;
  };
  for (const [index, hunk] of hunks.entries()) {
    const { start, lines } = finder.find(hunk, index, cursor);
    keepUpTo(start);
    for (const line of lines) {
      // A kept line comes from the file, since the diff's copy may differ in white space.
      if (line[0] === ' ') keepUpTo(cursor + 1);
      else if (line[0] === '-') cursor++;
      else pieces.push(line.slice(1), endNear(Math.max(0, cursor - 1)));
    }
  }
  const reachedEnd = cursor >= file.count - (file.at(file.count - 1) === '' ? 1 : 0);
  const { before = false, after = false } = (reachedEnd && hunks.at(-1)?.lacksLineEnd) || {};
  keepUpTo(file.count);
  const lineEnd = pieces.pop() ?? '';
  const text = pieces.join('');
  if (after && !before) return text.replace(/\r?\n$/, '');
  // Models keep what follows the last line end as an empty line, and add lines below it. The file still ends as it did.
  const needsLineEnd = keptEnding || (before && !after);
  return needsLineEnd && text !== '' && !text.endsWith('\n') ? text + lineEnd : text;
}
