import type { RawEvent } from '../decode/decoder.ts';

/** The text that the latest delta went into. Nearly always the next one goes there too, and needs no search. */
export interface DeltaRun {
  /** A copy of the delta that began the run, since whoever has the event itself may change it. */
  first: RawEvent;
  append(delta: string): void;
}

/** Whether two events are of one type and name the same place. */
export function isSamePlace(a: RawEvent, b: RawEvent): boolean {
  return (
    a.type === b.type &&
    a.item_id === b.item_id &&
    a.output_index === b.output_index &&
    a.content_index === b.content_index &&
    a.summary_index === b.summary_index
  );
}
