import { asObjects, type JsonObject } from '../core/json.ts';
import type { Memory } from './memory.ts';
import { countTokens, type Reading } from './reading.ts';
import { typeOf } from './request.ts';

/** What `POST /responses/compact` gives: the user's messages, and then one item that only this kind of server reads. */
export function compactionOf({ history, tokens }: Reading, memory: Memory): JsonObject {
  const newId = memory.idSource(history);
  const id = newId('cmp');
  const sealed = { type: 'compaction', id, encrypted_content: memory.ciphertextFor(id) };
  const messages = history.filter((item) => typeOf(item) === 'message' && item.role === 'user');
  const written = countTokens([sealed]);
  return {
    id: newId('resp'),
    object: 'response.compaction',
    created_at: Math.floor(Date.now() / 1000),
    output: [...messages.map((message) => asStored(message, newId('msg'))), sealed],
    usage: {
      input_tokens: tokens,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: written,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: tokens + written,
    },
  };
}

function asStored({ content, role }: JsonObject, id: string): JsonObject {
  const parts = typeof content === 'string' ? [{ type: 'input_text', text: content }] : asObjects(content).map(inFull);
  return { type: 'message', id, status: 'completed', role, content: parts };
}

function inFull(part: JsonObject): JsonObject {
  return part.type === 'input_image' ? { image_url: null, ...part, detail: part.detail ?? 'auto' } : part;
}
