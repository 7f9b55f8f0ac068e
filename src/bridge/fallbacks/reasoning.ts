import type { ChatMessage, ChatRequest } from '../request/chat-request.ts';
import type { Fallback } from './fallback.ts';

const REASONING_FIELDS = ['reasoning_content', 'reasoning_details', 'reasoning'] as const;

/** Some servers demand the reasoning of earlier turns, and others refuse it. */
export function reasoningFallback(chat: ChatRequest, words: string): Fallback | undefined {
  const demandsIt = /reasoning_content.*(?:must be passed back|is missing)/.test(words);
  return demandsIt ? withBlankReasoning(chat) : withoutReasoning(chat, words);
}

function withoutReasoning(chat: ChatRequest, words: string): Fallback | undefined {
  // "reasoning" is also a plain word, so it counts only when quoted or at the end of a path.
  const isNamed = (field: string): boolean =>
    field === 'reasoning' ? /['"`.]reasoning\b/.test(words) : words.includes(field);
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
