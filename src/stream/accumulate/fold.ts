import type { RawEvent } from '../decode/decoder.ts';
import type { DraftOutput } from './draft-output.ts';

/**
 * Applies one checked event to the output, and returns it with any missing index filled in (as a copy).
 * `late` marks an event numbered below one already seen: a finished value has its delta already.
 */
export type Fold = (output: DraftOutput, event: RawEvent, late: boolean) => RawEvent;

/** Readers tell items apart by this index, so one that is missing, wrong or no number is replaced. */
export function withOutputIndex(event: RawEvent, index: number): RawEvent {
  return event.output_index === index ? event : { ...event, output_index: index };
}

export function appended(text: unknown, delta: unknown): string {
  return (typeof text === 'string' ? text : '') + (typeof delta === 'string' ? delta : '');
}
