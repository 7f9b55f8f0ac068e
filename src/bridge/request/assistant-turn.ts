import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { type ReasoningState, unpackState } from '../reasoning-state.ts';
import type { ChatCall, ChatMessage, ChatPart } from './chat-request.ts';
import { chatText, isText } from './content.ts';
import { invalid, type LeaveOut, objectsIn, optional, quoted } from './fields.ts';

/** A call in the history, with its result once that has been found. */
export interface PastCall {
  id: string;
  name: string;
  arguments: string;
  path: string;
  result?: ChatPart[];
}

/** A run of the model's items. Chat wants it as one message, followed at once by the results of its calls. */
export class AssistantTurn {
  readonly texts: string[] = [];
  readonly calls: PastCall[] = [];
  #reasoning = '';
  #reasoningField: ReasoningState['field'];
  readonly #details: unknown[] = [];
  readonly #callExtras = new Map<string, unknown>();

  addReasoning(item: JsonObject, path: string, leaveOut: LeaveOut): void {
    const textIn = (list: string): string =>
      objectsIn(item[list], `${path}.${list}`)
        .map(([part, partPath]) => optional('string', part.text, `${partPath}.text`))
        .join('');
    const encrypted = optional('string', item.encrypted_content, `${path}.encrypted_content`);
    const state = encrypted ? unpackState(encrypted) : {};
    const text = textIn('content') || state?.text || textIn('summary');
    if (!state && !text) leaveOut('Encrypted reasoning', 'only the server that wrote it can read it.');
    this.#reasoning += text;
    if (state?.field) this.#reasoningField = state.field;
    for (const detail of state?.details ?? []) this.#details.push(detail);
    for (const [id, extra] of Object.entries(state?.callExtras ?? {})) this.#callExtras.set(id, extra);
  }

  /** The assistant's message and its tool messages. Reasoning that led to nothing has no place in Chat. */
  messages(): ChatMessage[] {
    const content = this.texts.filter(Boolean).join('\n\n');
    if (!content && this.calls.length === 0) return [];
    const message: ChatMessage = {
      role: 'assistant',
      content: content || null,
      ...this.#reasoningFields(content),
      ...(this.#details.length > 0 && { reasoning_details: this.#details }),
      ...(this.calls.length > 0 && { tool_calls: this.calls.map((call) => this.#toChatCall(call)) }),
    };
    return [message, ...this.calls.map(toToolMessage)];
  }

  /** Images and files in the results. A tool message holds only text, so they follow as the user's. */
  attachments(): ChatPart[] {
    return this.calls.flatMap(({ id, name, result = [] }): ChatPart[] => {
      const media = result.filter((part) => !isText(part));
      return media.length > 0 ? [{ type: 'text', text: `Attached to the result of ${name} (${id}):` }, ...media] : [];
    });
  }

  /** Reasoning goes back where it came, since that is where the model's template looks for it. */
  #reasoningFields(content: string): Partial<ChatMessage> {
    if (!this.#reasoning) return {};
    if (this.#reasoningField !== 'content') return { [this.#reasoningField ?? 'reasoning_content']: this.#reasoning };
    return { content: `<think>\n${this.#reasoning.trimEnd()}\n</think>\n\n${content}` };
  }

  #toChatCall({ id, name, arguments: text }: PastCall): ChatCall {
    const extra_content = this.#callExtras.get(id);
    return { id, type: 'function', function: { name, arguments: asJsonObject(text) }, extra_content };
  }
}

function toToolMessage({ id, path, result }: PastCall): ChatMessage {
  if (!result) throw invalid(path, `is call ${quoted(id)}, and no tool output was found for it. Answer every call.`);
  const note: ChatPart[] = result.every(isText) ? [] : [{ type: 'text', text: '[Attachments follow.]' }];
  return { role: 'tool', tool_call_id: id, content: chatText([...result, ...note], '\n') };
}

/** Servers parse past arguments to fill their templates, so one broken call would fail every later request. */
function asJsonObject(text: string): string {
  const value = tryParseJson(text);
  if (isObject(value)) return text;
  return value === null || !text.trim() ? '{}' : JSON.stringify({ invalid_arguments: text });
}
