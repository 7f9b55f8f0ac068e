import { ToolError } from '../../core/tool-error.ts';
import { BlockSearch } from './block-search.ts';
import { exact, folded, type Normalise, trimmed, withoutTrailingSpace } from './comparisons.ts';
import type { FileLines } from './file-lines.ts';
import { type Hunk, quoted } from './hunks.ts';

/**
 * The ways to compare a block with the file, strictest first. Every place and reading is tried in one round before the
 * next begins, so that a line that only looks the same never draws a hunk away from where it fits without folding.
 */
const ROUNDS = [[exact, withoutTrailingSpace, trimmed], [folded]];
const ANCHOR_COMPARISONS = [exact, trimmed, folded];

/** One way to read a hunk. */
interface Reading {
  lines: readonly string[];
  /** The place of its kept and removed lines among the blocks. */
  block: number;
}

/** Where a hunk's block may begin. */
interface Bounds {
  /** The hunks before it have used the lines up to this one. */
  cursor: number;
  /** The line after its anchors. */
  passed: number;
  /** The first of its anchors that the file lacks. */
  missing: string | undefined;
}

/** Finds the place in a file of each hunk of a diff. */
export class HunkFinder {
  readonly #file: FileLines;
  readonly #hunks: readonly Hunk[];
  /** Each hunk as it was written, and then without its gap if it has one. */
  readonly #readings: Reading[][];
  /** The kept and removed lines of each reading. */
  readonly #blocks: string[][] = [];
  /** Both are filled on first use, since most diffs match exactly. */
  readonly #searches = new Map<Normalise, BlockSearch>();
  readonly #anchorLines = new Map<Normalise, Map<string, number[]>>();

  constructor(file: FileLines, hunks: readonly Hunk[]) {
    this.#file = file;
    this.#hunks = hunks;
    this.#readings = hunks.map(({ lines, gap }) =>
      (gap > 0 ? [lines, lines.slice(0, -gap)] : [lines]).map((each) => this.#addReading(each)),
    );
  }

  /** The lines to apply for the hunk at `index`, and the line of the file at which they begin, from `cursor` on. */
  find(hunk: Hunk, index: number, cursor: number): { start: number; lines: readonly string[] } {
    const readings = this.#readings[index] ?? [];
    for (const round of ROUNDS) {
      for (const { lines, block } of readings) {
        const start = this.#match(hunk, block, this.#boundsOf(hunk, index, block, cursor), round);
        if (start !== undefined) return { start, lines };
      }
    }
    const reason = this.#whyNotFound(readings.at(-1)?.block ?? 0, index, cursor);
    throw new ToolError(`${nameOf(hunk)} does not fit the file. ${reason}`);
  }

  #addReading(lines: readonly string[]): Reading {
    const block = lines.filter((line) => line[0] !== '+').map((line) => line.slice(1));
    return { lines, block: this.#blocks.push(block) - 1 };
  }

  #match(hunk: Hunk, block: number, { cursor, passed, missing }: Bounds, round: Normalise[]): number | undefined {
    const from = Math.max(cursor, passed);
    const endsFile = hunk.atEnd || hunk.lacksLineEnd.before || hunk.lacksLineEnd.after;
    const atEnd = endsFile ? this.#matchAtEnd(block, from, round) : undefined;
    if (atEnd !== undefined) return atEnd;
    for (const comparison of round) {
      const search = this.#search(comparison);
      const start = search.first(block, from);
      if (start === undefined) continue;
      if (missing === undefined || search.last(block) === start || this.#isEmpty) return start;
      throw new ToolError(
        `${nameOf(hunk)} fits in more than one place, and its anchor ${quoted(missing)} is not in the file. After @@, copy a whole line from above the change, or add lines of context.`,
      );
    }
    // Models often repeat the anchor as the first line of the block.
    const isAtAnchor = passed > cursor && round.some((each) => this.#search(each).matchesAt(block, passed - 1));
    return isAtAnchor ? passed - 1 : undefined;
  }

  get #isEmpty(): boolean {
    return this.#file.count === 1 && this.#file.at(0) === '';
  }

  /**
   * An anchor behind the cursor leaves the cursor where it is, and the block then shows the place. A hunk that only
   * adds lines has no block, so it goes below the next occurrence of its anchors, if they match as well there.
   */
  #boundsOf({ anchors }: Hunk, index: number, block: number, cursor: number): Bounds {
    const first = this.#passAnchors(anchors, 0);
    // A hunk that repeats an anchor of the one before goes on in the same function or class.
    const goesOn = this.#hunks[index - 1]?.anchors.includes(anchors.at(-1) ?? '');
    if (first.passed >= cursor || this.#blocks[block]?.length || goesOn) return { cursor, ...first };
    // The last line that the hunk before has used can be the anchor, too.
    const next = this.#passAnchors(anchors, cursor - 1);
    return { cursor, ...(next.missing === undefined && next.looseness <= first.looseness ? next : first) };
  }

  /** Looks for each anchor below the one before it. `looseness` is the place of the loosest comparison that it took. */
  #passAnchors(anchors: readonly string[], from: number): Omit<Bounds, 'cursor'> & { looseness: number } {
    let passed = from;
    let missing: string | undefined;
    let looseness = 0;
    for (const anchor of anchors) {
      let line: number | undefined;
      const place = ANCHOR_COMPARISONS.findIndex((comparison) => {
        line = this.#findAnchor(anchor, passed, comparison);
        return line !== undefined;
      });
      looseness = Math.max(looseness, place);
      if (line === undefined) missing ??= anchor;
      else passed = line + 1;
    }
    return { passed, missing, looseness };
  }

  #findAnchor(anchor: string, from: number, normalise: Normalise): number | undefined {
    let places = this.#anchorLines.get(normalise);
    if (!places) {
      places = new Map(this.#hunks.flatMap(({ anchors }) => anchors).map((each) => [normalise(each), []]));
      for (let line = 0; line < this.#file.count; line++) places.get(normalise(this.#file.at(line)))?.push(line);
      this.#anchorLines.set(normalise, places);
    }
    return firstFrom(places.get(normalise(anchor)) ?? [], from);
  }

  /** The file ends before the empty line that follows its last line end, unless the block takes that line in. */
  #matchAtEnd(block: number, from: number, round: Normalise[]): number | undefined {
    const { count } = this.#file;
    const ends = this.#file.at(count - 1) === '' ? [count - 1, count] : [count];
    const starts = ends.map((end) => end - (this.#blocks[block]?.length ?? 0)).filter((start) => start >= from);
    for (const comparison of round) {
      const start = starts.find((each) => this.#search(comparison).matchesAt(block, each));
      if (start !== undefined) return start;
    }
    return undefined;
  }

  #search(comparison: Normalise): BlockSearch {
    const search = this.#searches.get(comparison) ?? new BlockSearch(this.#file, this.#blocks, comparison);
    this.#searches.set(comparison, search);
    return search;
  }

  #whyNotFound(block: number, index: number, cursor: number): string {
    const search = this.#search(folded);
    const last = search.last(block);
    if (last >= cursor)
      return `Its lines are at line ${last + 1}, above its anchor. After @@, put a line from above them.`;
    if (last >= 0) {
      return `Its lines are at line ${last + 1}, which an earlier hunk has passed. Put the hunks in the order of the file, and join those that overlap.`;
    }
    const stranger = this.#blocks[block]?.[search.strangerIn(block)];
    if (stranger?.startsWith('-- ') && index === 0) return 'Leave out the --- and +++ lines: this diff has no header.';
    const fault =
      stranger === undefined
        ? 'Its kept and removed lines do not follow one another there.'
        : `The file has no line ${quoted(stranger)}.`;
    return `${fault} Read the file again, and copy the kept and removed lines exactly, leaving none out.`;
  }
}

function nameOf({ line }: Hunk): string {
  return `The hunk at line ${line} of the diff`;
}

/** The first of some ascending numbers that is at least `least`. */
function firstFrom(numbers: readonly number[], least: number): number | undefined {
  let low = 0;
  for (let high = numbers.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((numbers[middle] ?? least) < least) low = middle + 1;
    else high = middle;
  }
  return numbers[low];
}
