import type { RawEvent } from './decoder.ts';
import type { DraftOutput } from './draft-output.ts';
import { asIndex } from './indexed-list.ts';

/**
 * Applies one checked event to the output, and returns it with any missing index filled in (as a copy).
 * `late` marks an event numbered below one already seen: a finished value has its delta already.
 */
export type Fold = (output: DraftOutput, event: RawEvent, late: boolean) => RawEvent;

export function withOutputIndex(event: RawEvent, index: number): RawEvent {
  const given = event.output_index;
  // Some servers write 0 on every delta, which would tell the user of the wrong item. What is no index stays as sent.
  return given === index || (given != null && asIndex(given) === undefined) ? event : { ...event, output_index: index };
}

export function appended(text: unknown, delta: unknown): string {
  return (typeof text === 'string' ? text : '') + (typeof delta === 'string' ? delta : '');
}
