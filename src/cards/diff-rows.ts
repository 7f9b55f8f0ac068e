import { structuredPatch } from 'diff';
import { type Row, rowsOf, type Tone } from './rows.ts';
import type { FileDiff } from './types.ts';

const CONTEXT_LINES = 3;
// Comparing takes up to lines × edits steps. Capping those, rather than time, draws the same card on every machine.
const MAX_EDITS = 1000;
const MAX_STEPS = 20_000_000;

const TONES: Record<string, Tone> = { '+': 'green', '-': 'red', '\\': 'dim' };
const GAP: Row = { text: '⋮', tone: 'dim' };

/** No line numbers are drawn, because a `FileDiff` may be any stretch of its file. */
export function* diffRows(diffs: readonly FileDiff[]): Generator<Row> {
  for (const [at, diff] of diffs.entries()) {
    yield diff.path === diffs[at - 1]?.path ? GAP : { text: diff.path, tone: 'cyan' };
    yield* changeRows(diff.oldText ?? '', diff.newText);
  }
}

function* changeRows(before: string, after: string): Generator<Row> {
  if (before === after) return yield { text: after === '' ? '(empty)' : '(no change)', tone: 'dim' };
  if (before === '' || after === '') return yield* replacementRows(before, after);
  const lines = before.split('\n').length + after.split('\n').length;
  const maxEditLength = Math.min(MAX_EDITS, Math.ceil(MAX_STEPS / lines));
  const patch = structuredPatch('', '', before, after, '', '', { context: CONTEXT_LINES, maxEditLength });
  if (!patch) {
    yield { text: '(too many changes to compare line by line)', tone: 'dim' };
    return yield* replacementRows(before, after);
  }
  // Line endings are drawn only when they are part of the change.
  const sameLastNewline = before.endsWith('\n') === after.endsWith('\n');
  const sameEndings = before.includes('\r\n') === after.includes('\r\n');
  for (const [at, hunk] of patch.hunks.entries()) {
    if (at > 0) yield GAP;
    for (const line of hunk.lines) {
      const mark = line.charAt(0);
      if (mark === '\\' && sameLastNewline) continue;
      yield { text: sameEndings ? line.replace(/\r$/, '') : line, tone: TONES[mark] };
    }
  }
}

function* replacementRows(before: string, after: string): Generator<Row> {
  yield* rowsOf(before, 'red', '-');
  yield* rowsOf(after, 'green', '+');
}
