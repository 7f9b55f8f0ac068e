import { ANSWER_TOOL } from '../../answer/tool-mode.ts';
import type { MessageEntry, TranscriptEntry } from '../../transcript/entries.ts';

// A reply is all that follows one message of the user's, through any decisions, and `useChat` shows it as one message.
// The live stream and `chatMessages()` both go by these rules, which is what makes a reloaded page look the same.

/** Whether an entry is a message of the user's that has a reply of its own. One from `steer()` is a part of a reply. */
export function isQuestion(entry: TranscriptEntry): entry is MessageEntry & { role: 'user' } {
  return entry.type === 'message' && entry.role === 'user' && !entry.steered;
}

/** The id of the reply to the message with this key. Only a history that was imported can begin with a reply to none. */
export function replyId(questionKey = ''): string {
  return `${questionKey}:reply`;
}

/**
 * The key of the step that an entry of the model's came from, which is how its own key begins: `<step>:<index>`, with
 * `:image` after it for a picture. A call in a sub-agent counts with that sub-agent, and the user's words with no step.
 */
export function stepKeyOf(entry: TranscriptEntry): string | undefined {
  if (entry.type === 'message' && entry.role === 'user') return undefined;
  const key = entry.type === 'tool' ? (entry.parent ?? entry.key) : entry.key;
  return key.replace(/:\d+(:image)?$/, '');
}

export function isPaused(reply: readonly TranscriptEntry[]): boolean {
  return reply.some((entry) => entry.type === 'tool' && entry.state === 'awaiting_approval');
}

/** Whether a reply has come neither to an answer nor to a call that waits for the user. */
export function stopsShort(reply: readonly TranscriptEntry[]): boolean {
  const last = reply.findLast((entry) => stepKeyOf(entry) !== undefined);
  if (!last || isPaused(reply)) return false;
  const step = reply.filter((entry) => stepKeyOf(entry) === stepKeyOf(last));
  const calls = step.filter((entry) => entry.type === 'tool').filter(({ hosted }) => !hosted);
  // The model has yet to read the result of any call but the one that delivers a typed answer.
  if (calls.length > 0) return !calls.some(({ name, state }) => name === ANSWER_TOOL && state === 'done');
  const message = step.findLast((entry) => entry.type === 'message');
  return !message || message.incomplete === true;
}
