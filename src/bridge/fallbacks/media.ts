import type { ChatMessage, ChatPart, ChatRequest } from '../request/chat-request.ts';
import { chatText, isText, partsOf } from '../request/content.ts';
import type { Fallback } from './fallback.ts';

type MediaType = Exclude<ChatPart['type'], 'text'>;

const MEDIA: Record<MediaType, { noun: string; named: RegExp }> = {
  image_url: { noun: 'An image', named: /image|(?<![a-z])vision|multi-?modal/i },
  file: { noun: 'A file', named: /\bfile|\bpdf\b/i },
  input_audio: { noun: 'Audio', named: /audio/i },
};

/**
 * Puts a note in the place of earlier media, which would otherwise fail every later request of its conversation. The
 * parts of `question` stay, since the user can take those back. When `words` name no kind of media,
 * `unnamed` says whether to try without all of them.
 */
export function mediaFallback(
  chat: ChatRequest,
  words: string,
  { question, unnamed }: { question: readonly ChatPart[]; unnamed: 'try' | 'give-up' },
): Fallback | undefined {
  const kept = new Set(question);
  const earlier = chat.messages.flatMap(partsOf).filter((part) => !isText(part) && !kept.has(part));
  const named = earlier.filter((part) => !isText(part) && MEDIA[part.type].named.test(words));
  const leftOut = new Set(named.length === 0 && unnamed === 'try' ? earlier : named);
  if (leftOut.size === 0) return undefined;

  const messages = chat.messages.map((message): ChatMessage => {
    if (!Array.isArray(message.content)) return message;
    const parts = message.content.map((part) => (!isText(part) && leftOut.has(part) ? noteFor(part.type) : part));
    return { ...message, content: parts.every(isText) ? chatText(parts) : parts };
  });
  const warning = 'Media in earlier messages or in tool results was left out: the server refuses the request with it.';
  return { chat: { ...chat, messages }, warning };
}

function noteFor(type: MediaType): ChatPart {
  return { type: 'text', text: `[${MEDIA[type].noun} was left out here, because this model could not read it.]` };
}
