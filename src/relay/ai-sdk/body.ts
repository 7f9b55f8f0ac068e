import { isObject, type JsonObject } from '../../core/json.ts';
import { ResponsesError } from '../../errors.ts';
import { isMessageKey, MESSAGE_KEY_RULE } from '../../transcript/message-key.ts';

/** What a post of `useChat` asks for. Nothing in `parts` has been checked yet. */
export type ChatRequest =
  | { type: 'message' | 'edit' | 'regeneration'; id: string; parts: JsonObject[] }
  | { type: 'decision'; parts: JsonObject[] };

/** Finds the one message that a post is about. All the others are the page's own copy of the history, and are not read. */
export function readChatBody(body: unknown): ChatRequest {
  if (!isObject(body) || !Array.isArray(body.messages)) {
    throw bodyError('The body has no list of messages. Pass chatTurn() the parsed JSON that useChat posts.');
  }
  const { messages, trigger = 'submit-message', messageId } = body;
  if (trigger !== 'submit-message' && trigger !== 'regenerate-message') {
    throw bodyError("The body's trigger must be submit-message or regenerate-message.");
  }
  // A regeneration names the reply that the page has dropped. Any other post can name an earlier message with verdicts.
  const namesOne = trigger === 'submit-message' && typeof messageId === 'string';
  const isNamed = (message: unknown): boolean => namesOne && isObject(message) && message.id === messageId;
  // A page that posts only its last message leaves out a verdict in an earlier one, and that last message is no request.
  if (namesOne && messages.length > 0 && !messages.some(isNamed)) {
    throw bodyError('This is about an earlier message. Reload to see what came of it.', 'already_claimed');
  }
  const message: unknown = messages.findLast(isNamed) ?? messages.at(-1);
  if (!isObject(message) || !Array.isArray(message.parts) || !message.parts.every(isObject)) {
    throw bodyError('The body must end with a message that has an id, a role and a list of parts.');
  }
  const { id, role, parts } = message;
  if (role === 'assistant' && trigger === 'submit-message') return { type: 'decision', parts };
  if (role !== 'user' || message !== messages.at(-1)) {
    throw bodyError("The body must end with the user's message that is to be answered.");
  }
  if (!isMessageKey(id)) throw bodyError(`The id of a message must be ${MESSAGE_KEY_RULE}.`);
  if (trigger === 'regenerate-message') return { type: 'regeneration', id, parts };
  return { type: isNamed(message) ? 'edit' : 'message', id, parts };
}

/** The error for a post that cannot be acted on. Its message quotes nothing, so that it can be shown in the page. */
export function bodyError(
  message: string,
  code: 'invalid_body' | 'message_too_large' | 'already_sent' | 'already_claimed' = 'invalid_body',
): ResponsesError {
  return new ResponsesError(message, { kind: 'usage', code });
}
