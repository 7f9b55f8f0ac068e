import type { JsonObject } from '../../core/json.ts';
import { asObject } from '../../core/json.ts';
import { bridgeError, invalidReply } from '../failures.ts';
import type { Conversion } from '../request/convert-request.ts';
import { quoted } from '../request/fields.ts';
import type { ToolIdentity, ToolNames } from '../tool-names.ts';
import { CallDraft } from './call-draft.ts';
import { newId } from './new-id.ts';
import type { Output } from './output.ts';
import { asString } from './values.ts';

/** No tool's name is near this long, and fragments of one cost time in proportion to it. */
const MAX_NAME_LENGTH = 1024;

interface Fragment {
  index: number | undefined;
  id: string;
  name: string;
  arguments: string;
}

/** Joins fragments into whole calls. No one field can be trusted to say which call a fragment belongs to. */
export class ToolCalls {
  readonly #output: Output;
  readonly #names: ToolNames;
  readonly #choice: unknown;
  readonly #ruledOut: ReadonlySet<string>;
  readonly #calls: CallDraft[] = [];
  readonly #byIndex = new Map<number, CallDraft>();
  readonly #byId = new Map<string, CallDraft>();
  readonly #usedIds = new Set<string>();
  /** Calls that may only be the server repeating the name of the one before. */
  readonly #echoes = new Set<CallDraft>();
  /** The call that the model wrote to last, unless it has written text since. */
  #latest: CallDraft | undefined;

  constructor(output: Output, { names, ruledOut, chat }: Conversion) {
    this.#output = output;
    this.#names = names;
    this.#choice = chat.tool_choice;
    this.#ruledOut = ruledOut;
  }

  get isEmpty(): boolean {
    return this.#calls.length === 0;
  }

  /** Whether some call's arguments have begun and not ended. */
  get hasUnfinished(): boolean {
    return this.#calls.some((call) => call.isHalfWritten);
  }

  /** Whether the model's last words are a call with `{}`, which is also what vLLM writes for arguments that never came. */
  get endsInPlaceholder(): boolean {
    return this.#latest?.isPlaceholder ?? false;
  }

  /** Takes one entry of `tool_calls`. `isWhole` says that it is a call of its own, as in a reply that is not streamed. */
  add(entry: JsonObject, isWhole: boolean): void {
    const fragment = readFragment(entry);
    if (!fragment.id && !fragment.name && !fragment.arguments && entry.extra_content == null) return;
    const current = isWhole ? undefined : this.#find(fragment);
    if (current && repeats(fragment, current)) return;
    const call = current && !this.#beginsAnother(fragment, current) ? current : this.#begin(fragment, current);
    if (call.closed) {
      if (!fragment.arguments.trim()) return;
      throw invalidReply('The server added to a tool call whose arguments had ended.');
    }
    if (!call.id && fragment.id) {
      call.id = fragment.id;
      this.#byId.set(call.id, call);
    }
    call.extra ??= entry.extra_content;
    if (!call.item) call.name = joinName(call.name, fragment.name);
    if (fragment.arguments.trim() || call !== current) this.#latest = call;
    call.addArguments(fragment.arguments);
    if (!call.item && this.#isNamed(call)) this.#open(call);
    call.flush();
  }

  /** The model has gone on to text, so no cut can have fallen in a call whose arguments have ended. */
  noteText(): void {
    this.#latest = undefined;
  }

  /**
   * Ends every call. In a reply that was cut, the one being written is `incomplete` even if it parses: vLLM writes `{}`
   * for arguments that never came, and a script can be cut just after a closing brace.
   */
  finish(reply: 'completed' | 'incomplete'): void {
    const cutShort = reply === 'incomplete';
    for (const call of this.#calls) {
      if (this.#isEcho(call) || (cutShort && !call.name)) continue;
      if (!call.name) throw invalidReply('The server sent a tool call with no name.');
      if (!call.item) this.#open(call);
      call.close(cutShort && (!call.isWhole || call === this.#latest) ? 'incomplete' : 'completed');
    }
  }

  #find({ id, index }: Fragment): CallDraft | undefined {
    const named = this.#byId.get(id);
    if (index === undefined) return named ?? this.#calls.at(-1);
    return named?.index === index ? named : this.#byIndex.get(index);
  }

  #beginsAnother({ id, name, arguments: text }: Fragment, current: CallDraft): boolean {
    // Some servers put a fresh id on every fragment, but none begins a call without naming it.
    if (!name || !current.name) return false;
    if (id && current.id) {
      const hasOwnArguments = text.trim() !== '' && !current.isPlaceholder;
      return id !== current.id || (current.isWhole && (name !== current.name || hasOwnArguments));
    }
    if (current.isWhole) return true;
    return name !== current.name && this.#isKnown(name) && this.#isKnown(current.name);
  }

  #begin({ index, name, id }: Fragment, before: CallDraft | undefined): CallDraft {
    this.#output.countItem();
    const previous = this.#calls.at(-1);
    if (previous?.name && !this.#isEcho(previous)) {
      if (!previous.item) this.#open(previous);
      // Servers may interleave calls, so one stays open until its arguments are known to have ended.
      if (previous.isWhole) previous.close('completed');
    }
    const call = new CallDraft();
    call.index = index;
    this.#calls.push(call);
    if (index !== undefined) this.#byIndex.set(index, call);
    if (before?.name === name && !id) this.#echoes.add(call);
    return call;
  }

  /** Whether the name is whole, so that the call can be announced. */
  #isNamed(call: CallDraft): boolean {
    if (!call.name || this.#isEcho(call)) return false;
    const known = this.#isKnown(call.name);
    if (known && call.arguments) return true;
    return (known || call.arguments !== '') && !this.#names.couldContinue(call.name);
  }

  #isKnown(name: string): boolean {
    return this.#names.fromChat(name) !== undefined;
  }

  #isEcho(call: CallDraft): boolean {
    return this.#echoes.has(call) && !call.arguments;
  }

  #open(call: CallDraft): void {
    const known = this.#names.fromChat(call.name);
    this.#checkAllowed(known ? this.#names.toChat(known) : call.name);
    const callId = call.id && !this.#usedIds.has(call.id) ? call.id : newId('call');
    this.#usedIds.add(callId);
    if (call.extra != null) this.#output.addCallExtra(callId, call.extra);
    const tool: ToolIdentity = known ?? { name: call.name };
    call.takesText = tool.kind === 'custom';
    call.item = this.#output.openCall(tool, callId);
  }

  /** Ollama ignores `tool_choice`, and llama.cpp ignores one that names a tool. A caller runs whatever call it is handed. */
  #checkAllowed(name: string): void {
    const named = asObject(asObject(this.#choice).function).name;
    if (this.#choice !== 'none' && !this.#ruledOut.has(name) && (named === undefined || named === name)) return;
    const message = `The server ignored tool_choice, and the model called ${quoted(name)}. Send only the tools that it may call.`;
    throw bridgeError(400, 'tool_choice_ignored', message);
  }
}

function readFragment(entry: JsonObject): Fragment {
  const { name, arguments: given } = asObject(entry.function);
  const id = asString(entry.id);
  return {
    index: typeof entry.index === 'number' ? entry.index : undefined,
    // Mistral writes a missing id as "null".
    id: id === 'null' ? '' : id,
    name: asString(name),
    arguments: given == null || typeof given === 'string' ? asString(given) : JSON.stringify(given),
  };
}

/** Some servers end a call by sending all of it again. With a name and no id, it is a second call like the first. */
function repeats(fragment: Fragment, call: CallDraft): boolean {
  const sameCall = fragment.id ? fragment.id === call.id : !fragment.name;
  return sameCall && call.name !== '' && call.isWhole && fragment.arguments === call.arguments;
}

/** A name comes once, in pieces, or again with every fragment. */
function joinName(start: string, fragment: string): string {
  const name = fragment.startsWith(start) ? fragment : start + fragment;
  if (name.length <= MAX_NAME_LENGTH) return name;
  throw invalidReply(`The server sent a tool name of over ${MAX_NAME_LENGTH} characters.`);
}
