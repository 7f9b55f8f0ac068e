import { asObject } from '../../core/json.ts';
import { usageError } from '../../errors.ts';

/** An id often comes from a URL, and every key in Redis repeats it. */
const MAX_PART_LENGTH = 1000;

/** Names a chat, which has one live turn at a time. */
export interface TurnName {
  /** Whose chat it is. Take it from your own session, never from the request's URL or body. */
  owner: string;
  /** Which of that owner's chats it is. */
  id: string;
}

/** One string for a name, which no other name gives. Throws a `usage` error if a part is missing. */
export function keyOf(name: TurnName): string {
  const parts = (['owner', 'id'] as const).map((field) => {
    const part = asObject(name)[field];
    if (typeof part !== 'string' || part.trim() === '') {
      throw usageError(
        `A live turn is named by { owner, id }, and ${field} must be a string that is not empty. With both, guessing an id shows nobody another's chat.`,
      );
    }
    if (part.length > MAX_PART_LENGTH) {
      throw usageError(`The ${field} of a live turn has over ${MAX_PART_LENGTH} characters. Use a shorter one.`);
    }
    return part;
  });
  return JSON.stringify(parts);
}
