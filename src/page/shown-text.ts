import { ResponsesError } from '../errors.ts';
import type { TranscriptEntry } from '../transcript/entries.ts';
import type { TurnUpdate } from '../transcript/updates.ts';

/** Picks the model's text out of a turn's updates, and knows whether any that it gave was taken back. */
export class ShownText {
  /** What has been given of each message, by its key. */
  readonly #given = new Map<string, string>();
  #lastKey: string | undefined;

  /** The text that an update adds, with a blank line between two messages. */
  next(update: TurnUpdate): string | undefined {
    if (update.type === 'text') return this.#add(update.key, update.text);
    if (update.type !== 'entry' || !isAnswer(update.entry)) return undefined;
    const { key, text } = update.entry;
    const given = this.#given.get(key) ?? '';
    this.#given.set(key, given);
    return text.startsWith(given) ? this.#add(key, text.slice(given.length)) : undefined;
  }

  /** Throws unless the text that was given is that of the entries. Servers trim a finished text, which changes no word. */
  check(entries: readonly TranscriptEntry[]): void {
    const words = (texts: Iterable<string>): string => [...texts].map((text) => text.trim()).join('');
    if (words(this.#given.values()) === words(entries.filter(isAnswer).map(({ text }) => text))) return;
    throw new ResponsesError('Some of the text that was shown has been taken back. Show the snapshot in its place.', {
      kind: 'protocol',
      code: 'text_mismatch',
    });
  }

  #add(key: string, text: string): string | undefined {
    const given = this.#given.get(key);
    if (given === undefined || text === '') return undefined;
    const gap = (this.#lastKey ?? key) === key ? '' : '\n\n';
    this.#given.set(key, given + text);
    this.#lastKey = key;
    return gap + text;
  }
}

function isAnswer(entry: TranscriptEntry): entry is Extract<TranscriptEntry, { type: 'message' }> {
  return entry.type === 'message' && entry.role === 'assistant';
}
