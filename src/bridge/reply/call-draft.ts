import type { CallItem } from './call-item.ts';

/** A tool call whose fragments are still arriving. */
export class CallDraft {
  /** The server's id, which may be missing. */
  id = '';
  name = '';
  index: number | undefined;
  extra: unknown;
  /** Set once the call's item is open. */
  item?: CallItem;
  /** Whether the tool takes free text, so that no arguments mean an empty text rather than `{}`. */
  takesText = false;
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

  /** Whether the arguments began as JSON, and stop inside it. */
  get isHalfWritten(): boolean {
    const first = this.#arguments.trimStart()[0];
    return (first === '{' && this.#depth > 0) || ((first === '{' || first === '"') && this.#inString);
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

  /** Emits the arguments that are new. */
  flush(): void {
    if (!this.item || (this.isPlaceholder && !this.closed)) return;
    this.item.addArguments(this.#unsent);
    this.#unsent = '';
  }

  close(status: 'completed' | 'incomplete'): void {
    if (!this.item || this.closed) return;
    this.closed = true;
    if (!this.takesText && status === 'completed' && !this.#arguments.trim()) this.#unsent += '{}';
    this.flush();
    this.item.end(status);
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
