import { asObject } from '../../core/json.ts';
import type { ChatMessage, ChatRequest } from '../request/chat-request.ts';
import type { Fallback } from './fallback.ts';

const NAMES_FORMAT = /response[_ ]format|json[_ ]schema/i;
const LACKS_IT = /unavailable|not (?:\w+ )?(?:available|support)|n't support|unsupported|unknown variant|json_object/i;
/** A fault in the schema is the caller's to mend, and leaving the schema unenforced would hide it. */
const BLAMES_SCHEMA = /invalid (?:json )?schema|json_schema\.schema|keyword|\bin context=/i;

/** A server that has only `json_object`, as DeepSeek has, is told the schema in words. */
export function formatFallback(chat: ChatRequest, words: string): Fallback | undefined {
  const { type, json_schema } = asObject(chat.response_format);
  if (type !== 'json_schema' || !NAMES_FORMAT.test(words) || !LACKS_IT.test(words) || BLAMES_SCHEMA.test(words)) {
    return undefined;
  }
  const { description, schema } = asObject(json_schema);
  const purpose = typeof description === 'string' ? `\n${description}` : '';
  const rule = `When you answer, write only JSON that fits this schema: ${JSON.stringify(schema)}${purpose}`;
  const [first, ...rest] = chat.messages;
  const messages: ChatMessage[] =
    first?.role === 'system'
      ? [{ role: 'system', content: `${first.content}\n\n${rule}` }, ...rest]
      : [{ role: 'system', content: rule }, ...chat.messages];
  return {
    chat: { ...chat, messages, response_format: { type: 'json_object' } },
    warning:
      'The model was shown the schema of text.format but not held to it: the server lacks json_schema. Check the answer.',
  };
}
