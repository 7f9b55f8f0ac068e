import type { JsonValue } from '../cards/types.ts';
import type { TurnStatus } from '../core/turn-status.ts';
import type { ErrorKind } from '../errors.ts';
import type { TranscriptEntry } from './entries.ts';
import type { Patch } from './patch.ts';

// A turn reaches a page as a list of these, in every protocol. They hold only what a page may see, and are plain JSON,
// so that they can be kept for a page that comes later.

/** A change to what a page shows of a turn. */
export type TurnChange =
  /** Takes the place of the entry that has the same key, or else comes last. */
  | { type: 'entry'; entry: TranscriptEntry }
  /** Adds to the text of a message, or of a summary of reasoning. */
  | { type: 'text'; key: string; text: string }
  /** Puts the entries in this order. Any that it leaves out have been taken back. */
  | { type: 'order'; keys: string[] }
  /** A running tool has reported how it is going. */
  | { type: 'tool.progress'; key: string; name: string; data: JsonValue };

/** All that a page learns of a failure. */
export interface FailureOutline {
  kind: ErrorKind;
  message: string;
  code?: string | undefined;
  retryable: boolean;
  retry_after_ms?: number | undefined;
}

/** The last update of a turn, and the only sign that it has finished. */
export type TurnEnding =
  /** `status` is that of the turn, and `pending` has the keys of the entries that wait for a decision. */
  | {
      type: 'end';
      status: TurnStatus;
      text: string;
      refusal?: string | undefined;
      pending: string[];
      /** Whether it was the server's content filter that left the turn `incomplete`. */
      filtered?: true | undefined;
    }
  | { type: 'error'; error: FailureOutline };

export type TurnUpdate =
  | TurnChange
  /**
   * Comes first in a turn that brings no new message, such as a decision's. It has the transcript from the message that
   * the turn goes on answering, for a page that shows a whole reply as one thing.
   */
  | { type: 'continues'; entries: TranscriptEntry[] }
  /** The model is asked for the next response. It does not come again when a request is only repeated. */
  | { type: 'step' }
  /** The typed answer has grown. */
  | { type: 'partial'; patch: Patch }
  | TurnEnding;

export function isEnding(update: TurnUpdate | undefined): update is TurnEnding {
  return update?.type === 'end' || update?.type === 'error';
}

export function isChange(update: TurnUpdate): update is TurnChange {
  return (
    update.type === 'text' || update.type === 'entry' || update.type === 'order' || update.type === 'tool.progress'
  );
}
