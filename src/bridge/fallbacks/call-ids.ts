import type { ChatMessage, ChatRequest } from '../request/chat-request.ts';
import type { Fallback } from './fallback.ts';

/** The first wording is that of Mistral's API and validator, and the second that of its chat templates. */
const WANTS_NINE = /must be a-z, A-Z, 0-9, with a length of 9|tool call ids should be alphanumeric/i;
const NINE_CHARACTERS = /^[a-zA-Z0-9]{9}$/;

/**
 * Mistral takes only call ids of nine letters or digits. The others are numbered in order, so a longer history gives its
 * calls the same ids again and the server's prompt cache holds. No reply refers to an earlier id, so none is turned back.
 */
export function callIdsFallback(chat: ChatRequest, words: string): Fallback | undefined {
  if (!WANTS_NINE.test(words)) return undefined;
  const ids = new Set(chat.messages.flatMap(idsIn));
  const renamed = new Map<string, string>();
  let count = 0;
  const unusedId = (): string => {
    let id: string;
    do id = `call${(++count).toString(36).padStart(5, '0')}`;
    while (ids.has(id));
    return id;
  };
  for (const id of ids) if (!NINE_CHARACTERS.test(id)) renamed.set(id, unusedId());
  if (renamed.size === 0) return undefined;

  const sentAs = (id: string): string => renamed.get(id) ?? id;
  const messages = chat.messages.map((message): ChatMessage => {
    const { tool_calls: calls, tool_call_id: answered } = message;
    if (calls) return { ...message, tool_calls: calls.map((call) => ({ ...call, id: sentAs(call.id) })) };
    return answered === undefined ? message : { ...message, tool_call_id: sentAs(answered) };
  });
  return { chat: { ...chat, messages } };
}

function idsIn({ tool_calls: calls = [], tool_call_id: answered }: ChatMessage): string[] {
  return answered === undefined ? calls.map(({ id }) => id) : [answered];
}
