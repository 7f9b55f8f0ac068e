import type { ChatMessage, ChatRequest } from './chat-request.ts';
import { appendTurn, partsOf } from './content.ts';

const REASONING_FIELDS = ['reasoning_content', 'reasoning_details', 'reasoning'] as const;

/** A request in a form that the server may take, with what that form loses. */
export interface Fallback {
  chat: ChatRequest;
  warning?: string;
}

/**
 * Servers disagree on a few things that the bridge chooses by itself: what one demands, another refuses. Given the
 * words of a rejection, this is the request with the thing that they name put right, or `undefined` if they name none.
 */
export function fallbackFor(chat: ChatRequest, rejection: string): Fallback | undefined {
  const { max_tokens, ...withoutLimit } = chat;
  const { stream_options, ...withoutOptions } = chat;
  if (max_tokens && rejection.includes('max_completion_tokens')) {
    return { chat: { ...withoutLimit, max_completion_tokens: max_tokens } };
  }
  if (stream_options && rejection.includes('stream_options')) return { chat: withoutOptions };
  if (/reasoning_content.*(?:must be passed back|is missing)/.test(rejection)) return withBlankReasoning(chat);
  const hasLateSystem = chat.messages.findLastIndex(({ role }) => role === 'system') > 0;
  if (hasLateSystem && /system (?:message|role)|role\W+system|alternate/i.test(rejection))
    return withOneSystemMessage(chat);
  return withoutReasoning(chat, rejection);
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

function withoutReasoning(chat: ChatRequest, rejection: string): Fallback | undefined {
  // "reasoning" is also a plain word, so it counts only when quoted or at the end of a path.
  const isNamed = (field: string): boolean =>
    field === 'reasoning' ? /['"`.]reasoning\b/.test(rejection) : rejection.includes(field);
  const field = REASONING_FIELDS.find((each) => isNamed(each) && chat.messages.some((message) => each in message));
  if (!field) return undefined;
  const messages = chat.messages.map(({ [field]: _refused, ...message }): ChatMessage => message);
  return { chat: { ...chat, messages }, warning: `Earlier reasoning was left out: the server refuses ${field}.` };
}

/** DeepSeek and Kimi want reasoning even for a turn that had none, and are reported to refuse an empty one. */
function withBlankReasoning(chat: ChatRequest): Fallback | undefined {
  const lacksIt = (message: ChatMessage): boolean => message.role === 'assistant' && !message.reasoning_content;
  if (!chat.messages.some(lacksIt)) return undefined;
  const messages = chat.messages.map((each) => (lacksIt(each) ? { ...each, reasoning_content: ' ' } : each));
  return { chat: { ...chat, messages } };
}
