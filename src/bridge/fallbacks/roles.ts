import type { ChatMessage, ChatRequest } from '../request/chat-request.ts';
import { appendTurn, partsOf } from '../request/content.ts';
import type { Fallback } from './fallback.ts';

/** Mistral's validator names the two roles, and its chat templates say that roles must alternate. */
const USER_AFTER_TOOL = /role\W+user\W+after\W+(?:role\W+)?tool|alternate/i;
const LATE_SYSTEM = /system (?:message|role)|role\W+system|alternate/i;

/** Chat templates differ in the orders of roles that they take. */
export function rolesFallback(chat: ChatRequest, words: string): Fallback | undefined {
  const hasLateSystem = chat.messages.findLastIndex(({ role }) => role === 'system') > 0;
  if (hasLateSystem && LATE_SYSTEM.test(words)) return withOneSystemMessage(chat);
  return USER_AFTER_TOOL.test(words) ? withReplyToResults(chat) : undefined;
}

/** Many chat templates take a system message only at the start. */
function withOneSystemMessage(chat: ChatRequest): Fallback {
  const messages: ChatMessage[] = [];
  for (const [index, message] of chat.messages.entries()) {
    if (message.role === 'user') appendTurn(messages, 'user', partsOf(message));
    else if (message.role !== 'system' || index === 0) messages.push(message);
    else appendTurn(messages, 'user', [{ type: 'text', text: `<system>\n${message.content}\n</system>` }]);
  }
  const warning = 'Later system and developer messages went as user text: the server takes them only at the start.';
  return { chat: { ...chat, messages }, warning };
}

/** The message between the two has words, since Mistral refuses an empty one. */
function withReplyToResults(chat: ChatRequest): Fallback | undefined {
  const messages = chat.messages.flatMap((message, index): ChatMessage[] =>
    message.role === 'user' && chat.messages[index - 1]?.role === 'tool'
      ? [{ role: 'assistant', content: 'I have the results.' }, message]
      : [message],
  );
  return messages.length > chat.messages.length ? { chat: { ...chat, messages } } : undefined;
}
