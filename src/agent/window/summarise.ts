import { asObject } from '../../core/json.ts';
import { ResponsesError } from '../../errors.ts';
import type { InputItem } from '../../protocol/items.ts';
import { resultText, wellFormed } from '../history/calls.ts';
import { describeItem, keepEnds } from '../sending/item-text.ts';
import { blameOf } from '../sending/rejections.ts';

const SUMMARY_OPENING = 'This is a summary of the earlier part of our conversation:\n\n';
const DEFAULT_INSTRUCTIONS =
  'Summarise the conversation below for an assistant that has to carry it on without seeing it. Keep what the user wants, the facts and figures, what was decided, which tools were used with what outcome, and what is still to do. Write the summary alone.';

/** A history that is far longer than the window loses its middle, rather than cost a request for every windowful. */
const MAX_PIECES = 8;
const MIN_PIECE_LENGTH = 400;

/** Asks the model, and gives its text. */
type Ask = (instructions: string, text: string) => Promise<string>;

interface SummaryOptions {
  instructions: string | undefined;
  /** How much text one request is thought to have room for. It is halved if that proves too much. */
  room: number;
  /** How long the summary should be. */
  length: number;
  /** Runs before an excerpt stands in for the summary, with the server's rejection if there was one. It may throw. */
  onExcerpt(rejection?: ResponsesError): void;
}

/** Has the model summarise items, a piece at a time if they do not fit one request. */
export async function summarise(items: readonly InputItem[], ask: Ask, options: SummaryOptions): Promise<InputItem> {
  const { instructions = DEFAULT_INSTRUCTIONS, length } = options;
  const request = `${instructions} Use at most ${Math.max(30, Math.round(length / 7))} words.`;
  const lines = items.map(describeItem).filter(Boolean);
  for (let room = Math.max(options.room, MIN_PIECE_LENGTH); ; room /= 2) {
    const transcript = transcriptOf(lines, Math.floor(room));
    let rejection: ResponsesError | undefined;
    try {
      const summary = await summariseInPieces(transcript, Math.floor(room), (text) => ask(request, text));
      if (summary) return summaryMessage(summary);
    } catch (error) {
      if (!(error instanceof ResponsesError)) throw error;
      if (error.contextOverflow && room / 2 >= MIN_PIECE_LENGTH) continue;
      if (!error.contextOverflow && !['policy', 'history'].includes(blameOf(error))) throw error;
      rejection = error;
    }
    // The thread has to go on even if the model cannot be brought to summarise it.
    options.onExcerpt(rejection);
    return summaryMessage(keepEnds(transcript, length));
  }
}

/** The same summary in half the space, or `undefined` if it is hardly longer than its opening already. */
export function halved(summary: InputItem): InputItem | undefined {
  const text = resultText(asObject(summary).content).slice(SUMMARY_OPENING.length);
  return text.length > 100 ? summaryMessage(keepEnds(text, Math.floor(text.length / 2))) : undefined;
}

/** Large results are cut first, so that one of them does not crowd out all that was said. */
function transcriptOf(lines: readonly string[], room: number): string {
  const text = lines
    .map((line) => (line.startsWith('Result of') ? keepEnds(line, Math.floor(room / 4)) : line))
    .join('\n\n');
  return keepEnds(text, (room * MAX_PIECES * 3) / 4);
}

/** Each request holds the summary so far, in up to a quarter of its room, and the next piece. */
async function summariseInPieces(
  transcript: string,
  room: number,
  ask: (text: string) => Promise<string>,
): Promise<string> {
  let summary = '';
  for (let start = 0; start < transcript.length; ) {
    const soFar = summary && `${keepEnds(summary, Math.floor(room / 4))}\n\nThe conversation went on:\n\n`;
    const end = start + room - soFar.length;
    summary = (await ask(soFar + transcript.slice(start, end))).trim() || summary;
    start = end;
  }
  return summary;
}

function summaryMessage(text: string): InputItem {
  return { type: 'message', role: 'user', content: SUMMARY_OPENING + wellFormed(text) };
}
