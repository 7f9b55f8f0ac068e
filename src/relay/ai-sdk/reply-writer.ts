import type { JsonValue } from '../../cards/types.ts';
import type { TranscriptEntry } from '../../transcript/entries.ts';
import type { TurnChange } from '../../transcript/updates.ts';
import { isPaused, stepKeyOf } from './reply.ts';
import { looksTheSame, StepWriter } from './step-writer.ts';
import { readable, resultChunks, toolChunks, toolPart } from './tool-parts.ts';
import type { Chunk } from './types.ts';

/** Writes the parts of one assistant message, step by step. */
export class ReplyWriter {
  /** Whether the page shows something that has been taken back. No chunk can change the text of an earlier step. */
  isOutOfDate = false;
  readonly #send: (chunk: Chunk) => void;
  readonly #inEarlierSteps = new Map<string, TranscriptEntry>();
  /** The keys of what earlier turns have put in the reply. This turn's `order` leaves them out, and they stay. */
  readonly #fromEarlierTurns = new Set<string>();
  #step: StepWriter;
  #stepKey: string | undefined;
  #owesFinishStep = false;

  constructor(send: (chunk: Chunk) => void) {
    this.#send = send;
    this.#step = new StepWriter(send);
  }

  get entries(): TranscriptEntry[] {
    return [...this.#inEarlierSteps.values(), ...this.#step.entries];
  }

  /** Writes what earlier turns have made of the reply. */
  restore(entries: readonly TranscriptEntry[]): void {
    for (const entry of entries) {
      this.#fromEarlierTurns.add(entry.key);
      this.#put(entry);
    }
    this.closeStep();
  }

  apply(change: TurnChange): void {
    if (change.type === 'entry') this.#put(change.entry);
    else if (change.type === 'order') this.#order(change.keys);
    else if (change.type === 'tool.progress') this.#progress(change.key, change.data);
    else if (this.#inEarlierSteps.has(change.key)) this.isOutOfDate = true;
    else this.#step.append(change.key, change.text);
  }

  closeStep(): void {
    this.#step.close();
    if (this.#owesFinishStep) this.#send({ type: 'finish-step' });
    this.#owesFinishStep = false;
  }

  /** Call it when the turn is over. */
  end(): void {
    const { entries } = this.#step;
    for (const entry of isPaused(entries) ? entries : []) {
      if (entry.type !== 'tool' || entry.state !== 'running') continue;
      for (const chunk of toolChunks(toolPart(entry, { isPaused: true }), undefined)) this.#send(chunk);
    }
    this.closeStep();
  }

  #put(entry: TranscriptEntry): void {
    const earlier = this.#inEarlierSteps.get(entry.key);
    if (!earlier) {
      const stepKey = stepKeyOf(entry);
      if (stepKey !== undefined && stepKey !== this.#stepKey && !this.#step.get(entry.key)) this.#beginStep(stepKey);
      this.#step.put(entry);
      return;
    }
    this.#inEarlierSteps.set(entry.key, entry);
    if (entry.type !== 'tool') this.isOutOfDate ||= !looksTheSame(entry, earlier);
    else for (const chunk of resultChunks(toolPart(entry, { isPaused: false }))) this.#send(chunk);
  }

  #beginStep(stepKey: string): void {
    const { entries } = this.#step;
    this.#stepKey = stepKey;
    // A step whose parts were all taken back has room for the next try.
    if (entries.length === 0 && this.#owesFinishStep) return;
    this.closeStep();
    for (const entry of entries) this.#inEarlierSteps.set(entry.key, entry);
    this.#step = new StepWriter(this.#send);
    this.#send({ type: 'start-step' });
    this.#owesFinishStep = true;
  }

  #order(keys: readonly string[]): void {
    const stays = (entry: TranscriptEntry): boolean =>
      this.#fromEarlierTurns.has(entry.type === 'tool' ? (entry.parent ?? entry.key) : entry.key);
    const kept = new Set(keys);
    for (const entry of this.#inEarlierSteps.values()) this.isOutOfDate ||= !stays(entry) && !kept.has(entry.key);
    const shown = this.#step.entries;
    const ordered = keys.flatMap((key) => this.#step.get(key) ?? []).filter((entry) => !stays(entry));
    const wanted = [...shown.filter(stays), ...ordered];
    if (shown.some((entry, index) => entry !== wanted[index])) this.#step.rewrite(wanted);
  }

  #progress(key: string, data: JsonValue): void {
    const entry = this.#step.get(key);
    if (entry?.type !== 'tool' || entry.state !== 'running') return;
    this.#send({ type: 'tool-output-available', toolCallId: key, output: readable(data), preliminary: true });
  }
}
