import type { RawEvent } from '../decode/decoder.ts';

/** The text that the latest delta went into. Nearly always the next one goes there too, and needs no search. */
export interface DeltaRun {
  /** A copy of the delta that began the run, since whoever has the event itself may change it. */
  first: RawEvent;
  append(delta: string): void;
}

/** Whether an event is a delta for the same place, and so plain that the check of the first holds for it too. */
export function continuesRun(event: RawEvent, { first }: DeltaRun): event is RawEvent & { delta: string } {
  const { logprobs } = event;
  return (
    event.type === first.type &&
    event.item_id === first.item_id &&
    event.output_index === first.output_index &&
    event.content_index === first.content_index &&
    event.summary_index === first.summary_index &&
    typeof event.delta === 'string' &&
    typeof (event.obfuscation ?? '') === 'string' &&
    (logprobs == null || (Array.isArray(logprobs) && logprobs.length === 0))
  );
}
