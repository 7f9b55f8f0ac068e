import { isSameJson } from '../../core/json.ts';
import type { MessageEntry, ReasoningEntry, ToolEntry, TranscriptEntry } from '../../transcript/entries.ts';
import { citationsField, fileParts, sourceParts, steeringPart } from './text-parts.ts';
import { isBeingWritten, toolChunks, toolPart } from './tool-parts.ts';
import type { Chunk } from './types.ts';

type Written = MessageEntry | ReasoningEntry;

const PART_TYPES = { message: 'text', reasoning: 'reasoning' };

/**
 * Writes the newest step of a reply. `useChat` can add a part, add to an open text and update a call. For any other
 * change, the step is discarded with `reset-step` and written again.
 */
export class StepWriter {
  readonly #send: (chunk: Chunk) => void;
  /** In the order of their parts. */
  readonly #entries = new Map<string, TranscriptEntry>();
  /** The keys of the texts that can still grow. */
  readonly #open = new Set<string>();
  /** The ids of the sources that have parts. */
  readonly #cited = new Set<string>();
  /** Set once a text has changed after its end. Ending texts early again would rewrite the step for every delta. */
  #keepsTextsOpen = false;

  constructor(send: (chunk: Chunk) => void) {
    this.#send = send;
  }

  get entries(): TranscriptEntry[] {
    return [...this.#entries.values()];
  }

  get(key: string): TranscriptEntry | undefined {
    return this.#entries.get(key);
  }

  /** Shows an entry, in the place of any that has its key. */
  put(entry: TranscriptEntry): void {
    const shown = this.#entries.get(entry.key);
    if (!shown) this.#insert(entry);
    else if (entry.type === 'tool' && shown.type === 'tool' && entry.name === shown.name) this.#putCall(entry, shown);
    else if (entry.type !== 'tool' && shown.type === entry.type) this.#putText(entry, shown);
    else this.#replace(entry);
  }

  append(key: string, delta: string): void {
    const shown = this.#entries.get(key);
    if (!shown || shown.type === 'tool') return;
    const entry = { ...shown, text: shown.text + delta };
    if (this.#open.has(key)) this.#grow(entry, delta);
    else this.#putText(entry, shown);
  }

  /** Makes the step hold just these entries, in this order. */
  rewrite(entries: readonly TranscriptEntry[]): void {
    this.#send({ type: 'reset-step' });
    for (const each of [this.#entries, this.#open, this.#cited]) each.clear();
    for (const entry of entries) this.#add(entry);
  }

  /** Ends every text, and lists the sources. A server can name those as late as its last event. */
  close(): void {
    this.#endTexts(() => true);
    for (const part of sourceParts(this.entries)) {
      if (!this.#cited.has(part.sourceId)) this.#send(part);
      this.#cited.add(part.sourceId);
    }
  }

  #insert(entry: TranscriptEntry): void {
    const parent = entry.type === 'tool' ? entry.parent : undefined;
    const entries = parent === undefined ? [] : this.entries;
    // The calls of a sub-agent follow it, though they come after the step's other calls.
    const place = entries.findLastIndex((each) => each.key === parent || ('parent' in each && each.parent === parent));
    if (place === -1 || place === entries.length - 1) this.#add(entry);
    else this.rewrite(entries.toSpliced(place + 1, 0, entry));
  }

  #add(entry: TranscriptEntry): void {
    // Or a page would say "Thinking…" all through the answer.
    if (!this.#keepsTextsOpen) this.#endTexts(({ type }) => type === 'reasoning');
    if (entry.type === 'tool') this.#putCall(entry, undefined);
    else if (entry.type === 'message' && entry.role === 'user') {
      this.close();
      this.#send(steeringPart(entry));
    } else if (entry.type === 'message' && entry.attachments) {
      for (const part of fileParts(entry)) this.#send(part);
    } else {
      this.#send({ type: `${PART_TYPES[entry.type]}-start`, id: chunkId(entry) });
      this.#open.add(entry.key);
      this.#grow(entry, entry.text);
    }
    this.#entries.set(entry.key, entry);
  }

  #putCall(entry: ToolEntry, shown: ToolEntry | undefined): void {
    // To ask again would wipe out a verdict that the user has given meanwhile.
    if (entry.state === 'awaiting_approval' && shown?.state === entry.state) return;
    // A call gets its input when the response has ended, so the texts before it are whole while it runs.
    if (!entry.hosted && !isBeingWritten(entry) && !this.#keepsTextsOpen && this.#open.size > 0) {
      const keys = [...this.#entries.keys(), entry.key];
      this.#endTexts(({ key }) => keys.indexOf(key) < keys.indexOf(entry.key));
    }
    const live = { isPaused: false };
    for (const chunk of toolChunks(toolPart(entry, live), shown && toolPart(shown, live))) this.#send(chunk);
    this.#entries.set(entry.key, entry);
  }

  #putText(entry: Written, shown: Written): void {
    const isOpen = this.#open.has(entry.key);
    if (isOpen && entry.text.startsWith(shown.text)) this.#grow(entry, entry.text.slice(shown.text.length));
    else if (looksTheSame(entry, shown)) this.#entries.set(entry.key, entry);
    else {
      this.#keepsTextsOpen ||= !isOpen;
      this.#replace(entry);
    }
  }

  #replace(entry: TranscriptEntry): void {
    this.rewrite(this.entries.map((each) => (each.key === entry.key ? entry : each)));
  }

  #grow(entry: Written, delta: string): void {
    this.#entries.set(entry.key, entry);
    if (delta !== '') this.#send({ type: `${PART_TYPES[entry.type]}-delta`, id: chunkId(entry), delta });
  }

  #endTexts(isWhole: (entry: Written) => boolean): void {
    for (const key of this.#open) {
      const entry = this.#entries.get(key);
      if (!entry || entry.type === 'tool' || !isWhole(entry)) continue;
      this.#send({ type: `${PART_TYPES[entry.type]}-end`, id: chunkId(entry), ...citationsField(entry) });
      this.#open.delete(key);
    }
  }
}

/**
 * Every delta repeats its id, so that of a text is only its place in the step. `useChat` keeps the id of a reasoning part,
 * which therefore has to be the key that a reloaded page gets.
 */
function chunkId({ type, key }: Written): string {
  return type === 'reasoning' ? key : key.slice(key.lastIndexOf(':') + 1);
}

/** Whether two entries make the same parts. The marks of a message are in none. */
export function looksTheSame(a: TranscriptEntry, b: TranscriptEntry): boolean {
  const unmarked = { incomplete: true, refused: true };
  return isSameJson({ ...a, ...unmarked }, { ...b, ...unmarked });
}
