import type { KnownEvent } from '../protocol/events.ts';
import type { WireResponse } from '../protocol/response.ts';
import { ResponseEmitter } from './emitter.ts';
import type { SplitText } from './whole-item.ts';

interface EventsOfOptions {
  /** Cuts a text into deltas. Default: one delta for each text. */
  split?: SplitText;
}

/**
 * The events that a server would have streamed for `response`. They end with the terminal event for its status; a
 * queued, running or cancelled response has none, so its events end as a cut stream does.
 */
export function eventsOf(response: WireResponse, options: EventsOfOptions = {}): KnownEvent[] {
  const events: KnownEvent[] = [];
  const emitter = new ResponseEmitter(response, (event) => events.push(event));
  // Ollama sends `output: null` when the token limit cuts a call.
  for (const item of response.output ?? []) emitter.add(item, options.split);
  emitter.finish(response);
  return events;
}
