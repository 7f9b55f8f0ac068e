import { ResponsesError } from '../errors.ts';
import { wasFiltered } from '../protocol/endings.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { type Entry, ResponseEnd } from './sequence.ts';
import { TextTracker } from './text-tracker.ts';

/** The two halves of a loop over `text()`. */
export interface TextSelector {
  /** The text that an entry adds, with a blank line between the texts of two responses. */
  select(entry: Entry): string | undefined;
  /** Throws if what was shown is not what the model wrote. It waits for the end so that a turn's later steps still run. */
  checkEnd(): void;
}

export function textSelector(): TextSelector {
  let tracker = new TextTracker();
  let lastSpeaker: TextTracker | undefined;
  let openedId: string | undefined;
  let misquoted: ModelResponse | undefined;

  const finish = ({ response, streamed }: ResponseEnd): string => {
    const rest = tracker.finish(response);
    // Text that a middleware has changed, or a content filter has taken back, was shown as the model wrote it.
    if (rest === undefined && !wasFiltered(streamed) && tracker.finish(streamed) === undefined) misquoted ??= response;
    tracker = new TextTracker();
    openedId = undefined;
    return rest ?? '';
  };

  return {
    select(entry) {
      const speaker = tracker;
      const text = entry instanceof ResponseEnd ? finish(entry) : speaker.next(entry);
      if (text !== '') {
        const gap = lastSpeaker && lastSpeaker !== speaker ? '\n\n' : '';
        lastSpeaker = speaker;
        return gap + text;
      }
      if (entry instanceof ResponseEnd || entry.type !== 'response.created') return undefined;
      // A relay passes on one response after another with no ending between them.
      if (openedId !== undefined && openedId !== entry.response.id) tracker = new TextTracker();
      openedId = entry.response.id;
      return undefined;
    },
    checkEnd() {
      if (!misquoted) return;
      throw new ResponsesError(
        'The text that was shown is not the text of the response: a piece was lost, came too late or was changed. Replace it with the text of final().',
        { kind: 'protocol', code: 'text_mismatch', partial: misquoted },
      );
    },
  };
}
