import type { ResponsesError } from '../../errors.ts';
import { speaksOfRateLimit } from '../../protocol/error-signs.ts';
import type { ChatPart, ChatRequest } from '../request/chat-request.ts';
import { callIdsFallback } from './call-ids.ts';
import type { Fallback } from './fallback.ts';
import { formatFallback } from './format.ts';
import { mediaFallback } from './media.ts';
import { reasoningFallback } from './reasoning.ts';
import { rolesFallback } from './roles.ts';

/** These say that the request is at fault. */
const INVALID = [400, 415, 422];
/** These say so only by their words: llama.cpp gives a 500 when a template objects, and OpenRouter a 404 for an image. */
const MAYBE_INVALID = [404, 500];
/** Many text-only servers name no media, and say only that a message's content has the wrong form. */
const ABOUT_CONTENT = /content(?![ _](?:policy|filter|management))|\b(?:messages|text|parts?|media|str)\b|modalit/i;
const NAME = /\w(?:[\w./:@-]*\w)?/g;

/**
 * Servers disagree on a few things: what one demands, another refuses. This is the request with the thing that a
 * rejection names put right, or `undefined` if no other form would help. `question` is never left out.
 */
export function fallbackFor(
  chat: ChatRequest,
  rejection: Pick<ResponsesError, 'status' | 'code' | 'param' | 'message' | 'contextOverflow'>,
  question: readonly ChatPart[],
): Fallback | undefined {
  // A failure under a 200 may have no status, and is then judged by its words alone.
  const { status = 500, code = '', param = '', message, contextOverflow } = rejection;
  if (contextOverflow || ![...INVALID, ...MAYBE_INVALID].includes(status)) return undefined;
  if (speaksOfRateLimit({ names: [code], status, message })) return undefined;
  // A model's own name, such as llama3.2-vision, says nothing of what went wrong.
  const words = `${param} ${message}`.replace(NAME, (name) => (name === chat.model ? '' : name));
  const mayBeMedia = INVALID.includes(status) && ABOUT_CONTENT.test(words);
  return (
    fieldFallback(chat, words) ??
    formatFallback(chat, words) ??
    callIdsFallback(chat, words) ??
    rolesFallback(chat, words) ??
    reasoningFallback(chat, words) ??
    mediaFallback(chat, words, { question, unnamed: mayBeMedia ? 'try' : 'give-up' })
  );
}

function fieldFallback(chat: ChatRequest, words: string): Fallback | undefined {
  const { max_tokens, ...withoutLimit } = chat;
  const { stream_options, ...withoutOptions } = chat;
  if (max_tokens && words.includes('max_completion_tokens')) {
    return { chat: { ...withoutLimit, max_completion_tokens: max_tokens } };
  }
  return stream_options && words.includes('stream_options') ? { chat: withoutOptions } : undefined;
}
