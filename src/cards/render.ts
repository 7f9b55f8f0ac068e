import { usageError } from '../errors.ts';
import { escapeWhole } from './escape-controls.ts';
import { layoutOf } from './layout.ts';
import { type Row, rowsOf, type Tone } from './rows.ts';
import type { ToolCard } from './types.ts';

/** The options of `renderCard`. */
export interface RenderOptions {
  /** Whether to use colour. By default, when standard output is a terminal and `NO_COLOR` is unset or empty. */
  color?: boolean | undefined;
  /**
   * The most lines to draw of the title, and of the body. `Infinity` cuts nothing, long lines included. By default a
   * card with a result is cut at 40, and a card without one is whole, since someone may be about to approve it.
   */
  maxLines?: number | undefined;
  /** Marks the call as failed. A view has no field for that. */
  isError?: boolean | undefined;
  /** What the model read, for a generic result without `content` and a diff result without diffs. */
  rawOutput?: string | undefined;
}

const MAX_RESULT_LINES = 40;
const MAX_LINE_LENGTH = 500;
const CODES: Record<Tone, number> = { bold: 1, dim: 2, red: 31, green: 32, cyan: 36 };

/** A card as text for a terminal, with no final newline. Nothing in the card can act as a control sequence. */
export function renderCard(card: ToolCard, options: RenderOptions = {}): string {
  const { color = wantsColor(), maxLines = card.result ? MAX_RESULT_LINES : Infinity, isError, rawOutput } = options;
  if (!(maxLines >= 1)) throw usageError(`maxLines is ${maxLines}. Pass 1 or more, or Infinity to cut nothing.`);
  const { title, body, footer = isError ? FAILED : undefined } = layoutOf(card, rawOutput);

  const paint = (text: string, tone?: Tone): string => (color && tone ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : text);
  // Every line starts with the frame, so a newline in the text cannot begin a fake card or prompt.
  const draw = (frame: string, { text, tone }: Row): string => {
    const line = escapeWhole(maxLines === Infinity ? text : shortened(text)).replaceAll('\n', '␊');
    return line === '' ? paint(frame, 'dim') : `${paint(frame, 'dim')} ${paint(line, tone)}`;
  };
  return [
    ...firstRows(rowsOf(title || ' ', 'bold'), maxLines).map((row, at) => draw(at === 0 ? '┌' : '│', row)),
    ...firstRows(body, maxLines).map((row) => draw('│', row)),
    draw('└', footer ?? { text: '' }),
  ].join('\n');
}

const FAILED: Row = { text: 'failed', tone: 'red' };

function wantsColor(): boolean {
  if (typeof process === 'undefined') return false;
  return process.stdout?.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

function firstRows(rows: Iterable<Row>, maxLines: number): Row[] {
  const shown: Row[] = [];
  for (const row of rows) {
    if (shown.length >= maxLines) return [...shown, { text: '… more lines not shown', tone: 'dim' }];
    shown.push(row);
  }
  return shown;
}

function shortened(line: string): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const kept = line.slice(0, MAX_LINE_LENGTH).replace(/\p{Surrogate}$/u, '');
  return `${kept}… (${line.length - kept.length} more characters)`;
}
