import { type Entry, ResponseEnd } from './sequence.ts';
import { TextTracker } from './text-tracker.ts';

/** A function that gives the text that each entry adds, with a blank line between the texts of two responses. */
export function textSelector(): (entry: Entry) => string | undefined {
  let tracker = new TextTracker();
  let lastSpeaker: TextTracker | undefined;
  return (entry) => {
    const speaker = tracker;
    if (entry instanceof ResponseEnd) tracker = new TextTracker();
    const text = entry instanceof ResponseEnd ? speaker.finish(entry.response) : speaker.next(entry);
    if (text === '') return undefined;
    const gap = lastSpeaker && lastSpeaker !== speaker ? '\n\n' : '';
    lastSpeaker = speaker;
    return gap + text;
  };
}
