import type { JsonObject } from '../../core/json.ts';
import type { ToolNames } from '../tool-names.ts';
import { AssistantTurn, type PastCall } from './assistant-turn.ts';
import type { ChatMessage, ChatPart } from './chat-request.ts';
import { appendTurn, chatText, isText, toChatParts } from './content.ts';
import { invalid, type LeaveOut, quoted, required, unsupported } from './fields.ts';
import { identityOf, OFFERED_UNASKED, TOOL_LIST_ITEMS } from './tools.ts';

const NO_COMPACTION = 'Chat cannot compact a history, or read one that was. Send the items themselves.';

/** Items without which the request would mean something else. */
const UNSUPPORTED_ITEMS = new Map([
  ['item_reference', 'it is an item_reference, and the bridge stores nothing. Send the item itself.'],
  ['compaction', NO_COMPACTION],
  ['compaction_trigger', NO_COMPACTION],
  ['configuration_update', 'Chat has no configuration_update. Set reasoning and text on the request.'],
]);

interface PromptTurn {
  role: 'system' | 'user';
  parts: ChatPart[];
}

/** Turns input items into Chat messages. */
export class MessageList {
  readonly #names: ToolNames;
  readonly #leaveOut: LeaveOut;
  readonly #turns: (AssistantTurn | PromptTurn)[] = [];
  /** Some servers number calls from zero in every response, so an id can stand for several. */
  readonly #unanswered = new Map<string, PastCall[]>();
  #openTurn: AssistantTurn | undefined;

  constructor(instructions: string | undefined, names: ToolNames, leaveOut: LeaveOut) {
    this.#names = names;
    this.#leaveOut = leaveOut;
    if (instructions) this.#turns.push({ role: 'system', parts: [{ type: 'text', text: instructions }] });
  }

  add(item: JsonObject, path: string): void {
    const implied = item.role === undefined && item.id !== undefined ? 'item_reference' : 'message';
    const type = required('string', item.type ?? implied, `${path}.type`);
    const reason = UNSUPPORTED_ITEMS.get(type);
    if (reason) throw unsupported(path, reason);
    if (type === 'message') this.#addMessage(item, path);
    else if (type === 'reasoning') this.#assistant().addReasoning(item, path, this.#leaveOut);
    else if (type === 'function_call' || type === 'custom_tool_call') this.#addCall(item, path);
    else if (type === 'function_call_output' || type === 'custom_tool_call_output') this.#addResult(item, path);
    else if (OFFERED_UNASKED.some((tool) => type === `${tool}_call`)) {
      // What such a search found is in the items that follow it.
      this.#leaveOut(`Each ${quoted(type)} item`, 'Chat Completions has no such item. Put what matters in a message.');
    } else if (!TOOL_LIST_ITEMS.includes(type)) {
      throw unsupported(path, `the model would not see this ${quoted(type)} item. Put what matters in a message.`);
    }
  }

  messages(): ChatMessage[] {
    const messages: ChatMessage[] = [];
    for (const turn of this.#turns) {
      if (turn instanceof AssistantTurn) {
        for (const message of turn.messages()) messages.push(message);
        appendTurn(messages, 'user', turn.attachments());
      } else {
        appendTurn(messages, turn.role, turn.parts);
      }
    }
    return messages;
  }

  #addMessage(item: JsonObject, path: string): void {
    const { role } = item;
    if (role !== 'user' && role !== 'assistant' && role !== 'system' && role !== 'developer') {
      throw invalid(`${path}.role`, 'must be "user", "assistant", "system" or "developer".');
    }
    const parts = toChatParts(item.content, `${path}.content`);
    if (role === 'assistant') {
      if (!parts.every(isText)) throw unsupported(`${path}.content`, 'an assistant message can hold only text.');
      this.#assistant().texts.push(chatText(parts, ''));
      return;
    }
    this.#openTurn = undefined;
    if (role === 'user') {
      this.#turns.push({ role, parts });
    } else {
      // Few servers know the developer role, and only a user's message can hold media.
      const media = parts.filter((part) => !isText(part));
      this.#turns.push({ role: 'system', parts: parts.filter(isText) }, { role: 'user', parts: media });
    }
  }

  #addCall(item: JsonObject, path: string): void {
    const call: PastCall = {
      path,
      id: required('string', item.call_id, `${path}.call_id`),
      name: this.#names.toChat({ ...identityOf(item, path), custom: item.type === 'custom_tool_call' }),
      arguments:
        item.type === 'custom_tool_call'
          ? JSON.stringify({ input: required('string', item.input, `${path}.input`) })
          : required('string', item.arguments, `${path}.arguments`),
    };
    this.#assistant().calls.push(call);
    const waiting = this.#unanswered.get(call.id) ?? [];
    waiting.push(call);
    this.#unanswered.set(call.id, waiting);
  }

  #addResult(item: JsonObject, path: string): void {
    const id = required('string', item.call_id, `${path}.call_id`);
    const call = this.#unanswered.get(id)?.shift();
    if (!call) throw invalid(path, `answers call ${quoted(id)}, and no unanswered call before it has that call_id.`);
    call.result = toChatParts(item.output, `${path}.output`);
    this.#openTurn = undefined;
  }

  #assistant(): AssistantTurn {
    if (!this.#openTurn) {
      this.#openTurn = new AssistantTurn();
      this.#turns.push(this.#openTurn);
    }
    return this.#openTurn;
  }
}
