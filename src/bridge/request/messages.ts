import type { JsonObject } from '../../protocol/json.ts';
import type { ToolNames } from '../tool-names.ts';
import { AssistantTurn, type PastCall } from './assistant-turn.ts';
import type { ChatMessage, ChatPart } from './chat-request.ts';
import { isText, textOf, toChatParts } from './content.ts';
import { invalid, type LeaveOut, quoted, required, unsupported } from './fields.ts';
import { identityOf, TOOL_LIST_ITEMS } from './tools.ts';

const NO_COMPACTION = 'Chat cannot compact a history, or read one that was. Send the items themselves.';

/** Items without which the request would mean something else. */
const REFUSED_ITEMS = new Map([
  ['item_reference', 'it is an item_reference, and the bridge stores nothing. Send the item itself.'],
  ['compaction', NO_COMPACTION],
  ['compaction_trigger', NO_COMPACTION],
  ['configuration_update', 'Chat has no configuration_update. Set reasoning and text on the request.'],
]);

/** Turns input items into the strictest form that chat templates ask for: one system message, then alternating turns. */
export class MessageList {
  readonly #names: ToolNames;
  readonly #leaveOut: LeaveOut;
  readonly #system: string[] = [];
  readonly #turns: (AssistantTurn | ChatPart[])[] = [];
  /** Some servers number calls from zero in every response, so an id can stand for several. */
  readonly #unanswered = new Map<string, PastCall[]>();
  #openTurn: AssistantTurn | undefined;

  constructor(instructions: string | undefined, names: ToolNames, leaveOut: LeaveOut) {
    this.#names = names;
    this.#leaveOut = leaveOut;
    if (instructions) this.#system.push(instructions);
  }

  add(item: JsonObject, path: string): void {
    const implied = item.role === undefined && item.id !== undefined ? 'item_reference' : 'message';
    const type = required('string', item.type ?? implied, `${path}.type`);
    const refusal = REFUSED_ITEMS.get(type);
    if (refusal) throw unsupported(path, refusal);
    if (type === 'message') this.#addMessage(item, path);
    else if (type === 'reasoning') this.#assistant().addReasoning(item, path, this.#leaveOut);
    else if (type === 'function_call' || type === 'custom_tool_call') this.#addCall(item, path);
    else if (type === 'function_call_output' || type === 'custom_tool_call_output') this.#addResult(item, path);
    else if (!TOOL_LIST_ITEMS.includes(type)) {
      this.#leaveOut(`Each ${quoted(type)} item`, 'Chat Completions has no such item. Put what matters in a message.');
    }
  }

  messages(): ChatMessage[] {
    const messages: ChatMessage[] = [];
    if (this.#system.length > 0) messages.push({ role: 'system', content: this.#system.join('\n\n') });
    let parts: ChatPart[] = [];
    const endUserTurn = (): void => {
      // A string suits every server; a list of parts only those that take media.
      if (parts.length > 0) messages.push({ role: 'user', content: parts.every(isText) ? textOf(parts) : parts });
    };
    for (const turn of this.#turns) {
      if (Array.isArray(turn)) {
        for (const part of turn) parts.push(part);
        continue;
      }
      const said = turn.messages();
      if (said.length === 0) continue;
      endUserTurn();
      for (const message of said) messages.push(message);
      parts = turn.attachments();
    }
    endUserTurn();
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
      this.#assistant().texts.push(textOf(parts, ''));
    } else if (role === 'user') {
      this.#addUserTurn(parts);
    } else if (this.#turns.length === 0 && parts.every(isText)) {
      this.#system.push(textOf(parts));
    } else {
      // Many templates refuse a system message that is not first, and some drop it without a word.
      const text = `<${role}>\n${textOf(parts)}\n</${role}>`;
      this.#addUserTurn([{ type: 'text', text }, ...parts.filter((part) => !isText(part))]);
    }
  }

  #addUserTurn(parts: ChatPart[]): void {
    this.#openTurn = undefined;
    this.#turns.push(parts);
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
    if (!this.#unanswered.get(call.id)?.push(call)) this.#unanswered.set(call.id, [call]);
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
