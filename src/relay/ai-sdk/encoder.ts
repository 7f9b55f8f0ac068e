import type { TurnStatus } from '../../core/turn-status.ts';
import type { TranscriptEntry } from '../../transcript/entries.ts';
import { isChange, type TurnChange, type TurnEnding, type TurnUpdate } from '../../transcript/updates.ts';
import { isPaused, isQuestion, replyId, stopsShort } from './reply.ts';
import { ReplyWriter } from './reply-writer.ts';
import type { Chunk } from './types.ts';

const FINISH_REASONS: Record<TurnStatus, string> = {
  completed: 'stop',
  incomplete: 'length',
  awaiting_approval: 'tool-calls',
  max_steps: 'tool-calls',
  // It is the one reason after which a page never posts by itself. `prepareStep` can stop a decision before it has taken
  // effect, and the page would otherwise send that verdict for ever.
  stopped: 'interrupted',
};

const OUT_OF_DATE = 'A part of this answer was taken back. Reload to see it as it stands.';

/** Makes the function that writes one turn as the stream that `useChat` reads. */
export function chatEncoder(page: { isFollower: boolean }): (update: TurnUpdate) => string {
  const encoder = new ChatEncoder(page);
  return (update) => encoder.encode(update);
}

/** Picks out of a turn's updates those that belong to its reply, and begins and ends that message. */
class ChatEncoder {
  readonly #isFollower: boolean;
  readonly #reply = new ReplyWriter((chunk) => this.#send(chunk));
  #frames = '';
  #messageId: string | undefined;
  /** Whether the entries that come now are the reply's. Before the user's message come the calls that it displaces. */
  #isReplying = false;
  /** The keys of entries that are in other messages. A stream builds one message, and fails on a call that it lacks. */
  readonly #elsewhere = new Set<string>();
  #hasStarted = false;
  /** Whether the page has marked the reply as incomplete after an earlier turn. */
  #isMarked = false;

  constructor({ isFollower }: { isFollower: boolean }) {
    this.#isFollower = isFollower;
  }

  encode(update: TurnUpdate): string {
    if (isChange(update)) this.#change(update);
    else if (update.type === 'continues') this.#continue(update.entries);
    else if (update.type === 'step') this.#isReplying = true;
    else if (update.type !== 'partial') this.#end(update);
    const frames = this.#frames;
    this.#frames = '';
    return frames;
  }

  #continue(entries: readonly TranscriptEntry[]): void {
    const asked = entries.findLastIndex(isQuestion);
    const earlier = entries.slice(asked + 1);
    // A page that resumes empties the message at `start`, and needs all of it again. The page that posted adds to the
    // message that it has, and would show that twice if `start` named another id.
    const hasThem = !this.#isFollower && earlier.length > 0;
    this.#messageId = hasThem ? undefined : replyId(entries[asked]?.key);
    this.#isReplying = true;
    this.#reply.restore(earlier);
    if (!hasThem) return;
    this.#frames = '';
    this.#hasStarted = false;
    this.#isMarked = stopsShort(earlier);
  }

  #change(change: TurnChange): void {
    const entry = change.type === 'entry' ? change.entry : undefined;
    const isAsking = entry && isQuestion(entry) && !this.#hasStarted && this.#reply.entries.length === 0;
    if (isAsking) {
      this.#messageId = replyId(entry.key);
      this.#isReplying = true;
    }
    if (entry && (isAsking || !this.#isReplying)) this.#elsewhere.add(entry.key);
    if (!entry || !this.#elsewhere.has(entry.key)) this.#reply.apply(change);
  }

  #end(ending: TurnEnding): void {
    this.#reply.end();
    const { entries, isOutOfDate } = this.#reply;
    // An id makes the page add the message, and a turn that failed before its first word should leave no empty one.
    if (ending.type === 'error' && entries.length === 0 && !this.#isFollower) this.#messageId = undefined;
    // Only `onFinish` hears of a finish reason, so the message itself has to say that it is no whole answer.
    const fellShort = ending.type === 'error' ? this.#hasStarted || entries.length > 0 : ending.status !== 'completed';
    const incomplete = (fellShort && !isPaused(entries)) || stopsShort(entries);
    if (incomplete || this.#isMarked) this.#send({ type: 'message-metadata', messageMetadata: { incomplete } });

    if (ending.type === 'error') this.#send({ type: 'error', errorText: ending.error.message });
    else if (isOutOfDate) this.#send({ type: 'error', errorText: OUT_OF_DATE });
    else {
      const isDeclined = ending.filtered || (ending.status === 'completed' && ending.refusal !== undefined);
      this.#send({ type: 'finish', finishReason: isDeclined ? 'content-filter' : FINISH_REASONS[ending.status] });
    }
    this.#frames += 'data: [DONE]\n\n';
  }

  #send(chunk: Chunk): void {
    if (!this.#hasStarted) {
      this.#hasStarted = true;
      this.#send({ type: 'start', messageId: this.#messageId });
    }
    this.#frames += `data: ${JSON.stringify(chunk)}\n\n`;
  }
}
