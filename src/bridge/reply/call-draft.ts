import type { ItemWriter } from '../../emit/item-writer.ts';
import { isObject, tryParseJson } from '../../protocol/json.ts';

/** A tool call whose fragments are still arriving. */
export class CallDraft {
  /** The server's id, which may be missing. */
  id = '';
  name = '';
  index: unknown;
  extra: unknown;
  /** Set once the call's item is open. */
  item?: { writer: ItemWriter; custom: boolean };
  closed = false;
  #arguments = '';
  #unsent = '';
  // Only brackets are followed, so that the end of a call is found even when a model's JSON is faulty inside.
  #depth = 0;
  #opened = false;
  #inString = false;
  #escaped = false;

  get arguments(): string {
    return this.#arguments;
  }

  /** Whether the arguments have come to their end. */
  get isWhole(): boolean {
    return this.#opened ? this.#depth === 0 : this.#arguments === 'null';
  }

  /** Some gateways open every call with `{}`, and then send the real arguments. */
  get isPlaceholder(): boolean {
    return this.#arguments === '{}' && this.#unsent === '{}';
  }

  addArguments(text: string): void {
    if (this.isPlaceholder) {
      if (!text.trim()) return;
      this.#arguments = '';
      this.#unsent = '';
    }
    this.#arguments += text;
    this.#unsent += text;
    for (const character of text) this.#follow(character);
  }

  /** Emits the arguments that are new. A custom tool's input waits for the end, since it must be unwrapped. */
  flush(): void {
    if (!this.item || this.item.custom || (this.isPlaceholder && !this.closed)) return;
    this.item.writer.append('function_call_arguments', this.#unsent);
    this.#unsent = '';
  }

  close(status: 'completed' | 'incomplete'): void {
    if (!this.item || this.closed) return;
    this.closed = true;
    const { writer, custom } = this.item;
    if (custom) writer.append('custom_tool_call_input', unwrapInput(this.#arguments));
    else if (status === 'completed' && !this.#arguments.trim()) this.#unsent += '{}';
    this.flush();
    writer.close({ status });
  }

  #follow(character: string): void {
    if (this.#escaped) this.#escaped = false;
    else if (character === '"') this.#inString = !this.#inString;
    else if (this.#inString) this.#escaped = character === '\\';
    else if (character === '}') this.#depth--;
    else if (character === '{') {
      this.#depth++;
      this.#opened = true;
    }
  }
}

/** A model that ignores the `{ input }` wrapper has written the input itself. */
function unwrapInput(text: string): string {
  const value = tryParseJson(text);
  const input = isObject(value) ? value.input : value;
  return typeof input === 'string' ? input : text;
}
