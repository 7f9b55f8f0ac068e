import type { ChatMessage, ChatRequest } from './chat-request.ts';

const REASONING_FIELDS = ['reasoning_content', 'reasoning_details', 'reasoning'] as const;

/**
 * Servers disagree on a few fields that the bridge chooses by itself: what one demands, another refuses. Given the
 * words of a refusal, this is the request without the field that they name, or `undefined` if they name none.
 * Each fallback removes its own cause, so none applies twice.
 */
export function fallbackFor(chat: ChatRequest, refusal: string): { chat: ChatRequest; warning?: string } | undefined {
  const words = new Set(refusal.split(/\W+/));
  if ('max_tokens' in chat && words.has('max_completion_tokens')) {
    const { max_tokens, ...rest } = chat;
    return { chat: { ...rest, max_completion_tokens: max_tokens } };
  }
  if ('stream_options' in chat && words.has('stream_options')) {
    const { stream_options: _refused, ...rest } = chat;
    return { chat: rest };
  }
  // "reasoning" is also a plain word, so it counts only when quoted or at the end of a path.
  const named = (field: string): boolean =>
    field === 'reasoning' ? /['"`.]reasoning\b/.test(refusal) : words.has(field);
  const field = REASONING_FIELDS.find((each) => named(each) && chat.messages.some((message) => each in message));
  if (!field) return undefined;
  const messages = chat.messages.map(({ ...message }): ChatMessage => {
    delete message[field];
    return message;
  });
  return { chat: { ...chat, messages }, warning: `Earlier reasoning was left out: the server refuses ${field}.` };
}
