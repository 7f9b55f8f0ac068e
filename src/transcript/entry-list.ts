import type { TranscriptEntry } from './entries.ts';
import type { TurnChange } from './updates.ts';

/** The entries that a turn's changes have come to. It never alters an entry or a list that it has given out. */
export class EntryList {
  #byKey = new Map<string, TranscriptEntry>();
  #list: TranscriptEntry[] | undefined;

  /** The same list until the next change. */
  get all(): TranscriptEntry[] {
    this.#list ??= [...this.#byKey.values()];
    return this.#list;
  }

  get(key: string): TranscriptEntry | undefined {
    return this.#byKey.get(key);
  }

  apply(change: TurnChange): void {
    if (change.type === 'order') {
      const kept = change.keys.flatMap((key) => this.#byKey.get(key) ?? []);
      this.#byKey = new Map(kept.map((entry) => [entry.key, entry]));
    } else {
      const entry = this.#changed(change);
      if (!entry) return;
      this.#byKey.set(entry.key, entry);
    }
    this.#list = undefined;
  }

  #changed(change: Exclude<TurnChange, { type: 'order' }>): TranscriptEntry | undefined {
    if (change.type === 'entry') return change.entry;
    const entry = this.#byKey.get(change.key);
    if (entry?.type === 'tool') return change.type === 'text' ? undefined : { ...entry, progress: change.data };
    return entry && change.type === 'text' ? { ...entry, text: entry.text + change.text } : undefined;
  }
}
