import type { JsonObject } from '../../core/json.ts';
import { TOOL_SEARCH, type ToolNames } from '../tool-names.ts';
import { AssistantTurn, type PastCall } from './assistant-turn.ts';
import type { ChatMessage, ChatPart } from './chat-request.ts';
import { appendTurn, chatText, isText, toChatParts } from './content.ts';
import { identityOf, invalid, type LeaveOut, optional, quoted, required, unsupported } from './fields.ts';
import { DISPENSABLE, namesFound, TOOL_LIST_ITEMS } from './tools.ts';

const NO_REFERENCES =
  'it is an item_reference, and the bridge stores nothing. Send the item itself, as clients do with store: false (in the AI SDK, providerOptions: { openai: { store: false } }).';
const NO_COMPACTION = 'Chat cannot compact a history, or read one that was. Send the items themselves.';

/** Items without which the request would mean something else. */
const UNSUPPORTED_ITEMS = new Map([
  ['item_reference', NO_REFERENCES],
  ['compaction', NO_COMPACTION],
  ['compaction_trigger', NO_COMPACTION],
]);

/** Items that change the request's tools or settings, and say nothing to the model. */
const SETTING_ITEMS = [...TOOL_LIST_ITEMS, 'configuration_update'];

interface PromptTurn {
  role: 'system' | 'user';
  parts: ChatPart[];
}

/** Turns input items into Chat messages. */
export class MessageList {
  /** The parts of the user's last message, unless the model has written since. */
  question: ChatPart[] = [];
  readonly #names: ToolNames;
  readonly #leaveOut: LeaveOut;
  readonly #turns: (AssistantTurn | PromptTurn)[] = [];
  /** Some servers number calls from zero in every response, so an id can stand for several. */
  readonly #unanswered = new Map<string, PastCall[]>();
  /** The call that each id last stood for, and the turn that made it. */
  readonly #made = new Map<string, { call: PastCall; turn: AssistantTurn }>();
  #openTurn: AssistantTurn | undefined;
  #latestTurn: AssistantTurn | undefined;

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
    else if (type === 'agent_message') this.#addAgentMessage(item, path);
    else if (type === 'reasoning') this.#assistant().addReasoning(item, path, this.#leaveOut);
    else if (type === 'function_call' || type === 'custom_tool_call') this.#addCall(item, path);
    else if (type === 'function_call_output' || type === 'custom_tool_call_output') this.#addResult(item, path);
    else if (type === 'tool_search_call' && item.execution === 'client') this.#addSearch(item, path);
    else if (type === 'tool_search_output') this.#addSearchResult(item, path);
    else if (DISPENSABLE.some((tool) => type === `${tool}_call`)) {
      // What such a search found is in the items that follow it.
      this.#leaveOut(`Each ${quoted(type)} item`, 'Chat Completions has no such item. Put what matters in a message.');
    } else if (!SETTING_ITEMS.includes(type)) {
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
    const parts = toChatParts(item.content, `${path}.content`, this.#leaveOut);
    if (role === 'assistant') {
      if (!parts.every(isText)) throw unsupported(`${path}.content`, 'an assistant message can hold only text.');
      this.#assistant().texts.push(chatText(parts, ''));
      return;
    }
    this.#openTurn = undefined;
    if (role === 'user') {
      this.#turns.push({ role, parts });
      this.question = parts;
    } else {
      // Few servers know the developer role, and only a user's message can hold media.
      const media = parts.filter((part) => !isText(part));
      this.#turns.push({ role: 'system', parts: parts.filter(isText) }, { role: 'user', parts: media });
    }
  }

  /** What one of the Codex CLI's agents tells another. Its parts are pieces of one text. */
  #addAgentMessage(item: JsonObject, path: string): void {
    const parts = toChatParts(item.content, `${path}.content`, this.#leaveOut);
    const author = optional('string', item.author, `${path}.author`) ?? 'another agent';
    const recipient = optional('string', item.recipient, `${path}.recipient`) ?? 'you';
    const media = parts.filter((part) => !isText(part));
    this.#addReport(`Message from ${author} to ${recipient}:\n${chatText(parts, '')}`, media);
  }

  #addCall(item: JsonObject, path: string): void {
    const kind = item.type === 'custom_tool_call' ? 'custom' : undefined;
    this.#awaitResult({
      path,
      id: required('string', item.call_id, `${path}.call_id`),
      name: this.#names.toChat({ ...identityOf(item, path), kind }),
      arguments: kind
        ? JSON.stringify({ input: required('string', item.input, `${path}.input`) })
        : required('string', item.arguments, `${path}.arguments`),
    });
  }

  #addSearch(item: JsonObject, path: string): void {
    this.#awaitResult({
      path,
      id: required('string', item.call_id, `${path}.call_id`),
      name: this.#names.toChat(TOOL_SEARCH),
      arguments: typeof item.arguments === 'string' ? item.arguments : JSON.stringify(item.arguments ?? {}),
    });
  }

  #awaitResult(call: PastCall): void {
    const turn = this.#assistant();
    turn.calls.push(call);
    this.#made.set(call.id, { call, turn });
    const waiting = this.#unanswered.get(call.id) ?? [];
    waiting.push(call);
    this.#unanswered.set(call.id, waiting);
  }

  /** The Codex CLI also sends more output for a script that is still running, and named results that answer no call. */
  #addResult(item: JsonObject, path: string): void {
    const id = optional('string', item.call_id, `${path}.call_id`) ?? '';
    const parts = toChatParts(item.output, `${path}.output`, this.#leaveOut);
    if (this.#answer(id, parts)) return;
    const made = this.#made.get(id);
    if (made && made.turn === this.#latestTurn) {
      for (const part of parts) made.call.result?.push(part);
    } else if (made) {
      // The model has written since, without this output, so it goes where it arrived.
      this.#addReport(`More output from ${made.call.name} (${id}):`, parts);
    } else if (item.name) {
      this.#addReport(`Output from ${this.#names.toChat(identityOf(item, path))}:`, parts);
    } else {
      const call = quoted(required('string', item.call_id, `${path}.call_id`));
      throw invalid(path, `answers call ${call}, and no call before it has that call_id.`);
    }
  }

  /** A search that the server ran has no call here. What it found is on offer all the same. */
  #addSearchResult(item: JsonObject, path: string): void {
    const found = namesFound(item, path, this.#names, this.#leaveOut);
    const text = found.length > 0 ? `These tools can now be called: ${found.join(', ')}` : 'No tools were found.';
    this.#answer(optional('string', item.call_id, `${path}.call_id`) ?? '', [{ type: 'text', text }]);
  }

  /** Gives the result to the call that waits for it, and says whether there was one. */
  #answer(id: string, result: ChatPart[]): boolean {
    const call = this.#unanswered.get(id)?.shift();
    if (!call) return false;
    call.result = result;
    this.#openTurn = undefined;
    return true;
  }

  /** Chat has no role for what neither the user nor a call gave, so it goes as the user's, under a heading. */
  #addReport(heading: string, parts: ChatPart[]): void {
    this.#openTurn = undefined;
    this.#turns.push({ role: 'user', parts: [{ type: 'text', text: heading }, ...parts] });
  }

  #assistant(): AssistantTurn {
    if (!this.#openTurn) {
      this.#openTurn = new AssistantTurn();
      this.#latestTurn = this.#openTurn;
      this.#turns.push(this.#openTurn);
      this.question = [];
    }
    return this.#openTurn;
  }
}
