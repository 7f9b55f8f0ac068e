import { asList, type JsonObject } from '../core/json.ts';
import type { OutputItem } from '../protocol/items.ts';

/** Emits the event `response.<name>`. */
export type SendEvent = (name: string, payload: JsonObject) => void;

/** Where a kind of text is kept: in a field of the item, or of a part in one of the item's lists. */
interface TextPlace {
  field: string;
  part?: { list: 'content' | 'summary'; blank: JsonObject };
}

/** Every text that grows by deltas, under the name that its events have. */
export const TEXT_PLACES = {
  output_text: {
    field: 'text',
    part: { list: 'content', blank: { type: 'output_text', text: '', annotations: [], logprobs: [] } },
  },
  refusal: { field: 'refusal', part: { list: 'content', blank: { type: 'refusal', refusal: '' } } },
  reasoning_text: { field: 'text', part: { list: 'content', blank: { type: 'reasoning_text', text: '' } } },
  reasoning_summary_text: { field: 'text', part: { list: 'summary', blank: { type: 'summary_text', text: '' } } },
  function_call_arguments: { field: 'arguments' },
  custom_tool_call_input: { field: 'input' },
  mcp_call_arguments: { field: 'arguments' },
  code_interpreter_call_code: { field: 'code' },
} satisfies Record<string, TextPlace>;

export type TextKind = keyof typeof TEXT_PLACES;

const PART_EVENTS = { content: 'content_part', summary: 'reasoning_summary_part' };

/** The text that an item is writing now. */
interface OpenText {
  kind: TextKind;
  /** The part that holds it, as it was announced. */
  part?: JsonObject;
  /** `content_index` or `summary_index`, if it is in a part. */
  position: JsonObject;
  text: string;
  logprobs: unknown[];
}

/** Emits the events of one output item. It replaces values and never changes them, since emitted events share them. */
export class ItemWriter {
  #item: JsonObject;
  #open?: OpenText;
  #closed = false;
  readonly #index: number;
  readonly #send: SendEvent;

  constructor(item: OutputItem, index: number, send: SendEvent) {
    this.#item = { ...item };
    this.#index = index;
    this.#send = send;
    send('output_item.added', { output_index: index, item });
  }

  /** The item without the text that is still open. */
  get item(): OutputItem {
    // It began as an output item, and has only had its own fields filled in.
    return this.#item as unknown as OutputItem;
  }

  /** The item with the text that is still open. */
  get itemSoFar(): OutputItem {
    if (!this.#open) return this.item;
    const { kind, part, text, logprobs } = this.#open;
    const place: TextPlace = TEXT_PLACES[kind];
    const value = { [place.field]: text, ...(kind === 'output_text' && { logprobs: [...logprobs] }) };
    const list = place.part?.list;
    return { ...this.item, ...(list ? { [list]: [...asList(this.#item[list]), { ...part, ...value }] } : value) };
  }

  /** Emits an event about this item. */
  send(name: string, payload?: JsonObject): void {
    const { id } = this.#item;
    this.#send(name, { ...(typeof id === 'string' && { item_id: id }), output_index: this.#index, ...payload });
  }

  /** Emits an event that has no `item_id`, as those of a shell's commands have none. */
  sendByIndex(name: string, payload: JsonObject): void {
    this.#send(name, { output_index: this.#index, ...payload });
  }

  /** Adds text. A kind other than the last one ends that text and begins a new part. */
  append(kind: TextKind, delta: string, logprobs: readonly unknown[] = []): void {
    const open = this.#open?.kind === kind ? this.#open : this.beginText(kind);
    if (delta === '' && logprobs.length === 0) return;
    open.text += delta;
    for (const logprob of logprobs) open.logprobs.push(logprob);
    this.send(`${kind}.delta`, { ...open.position, delta, ...(kind === 'output_text' && { logprobs }) });
  }

  /** Begins a text, in `blank` if its part is not to be the usual one. */
  beginText(kind: TextKind, blank?: JsonObject): OpenText {
    this.endText();
    const place: TextPlace = TEXT_PLACES[kind];
    const part = blank ?? place.part?.blank;
    const position = place.part ? this.#announcePart(place.part.list, part) : {};
    this.#open = { kind, part, position, text: '', logprobs: [] };
    return this.#open;
  }

  /** Ends the open text, if any. `whole` is its finished part, where the caller has it already. */
  endText(whole?: JsonObject): void {
    if (!this.#open) return;
    const { kind, part, position, text, logprobs } = this.#open;
    const place: TextPlace = TEXT_PLACES[kind];
    const value = { [place.field]: text, ...(kind === 'output_text' && { logprobs }) };
    this.#open = undefined;
    this.send(`${kind}.done`, {
      ...position,
      ...value,
      ...(kind === 'function_call_arguments' && { name: this.#item.name }),
    });
    if (place.part) this.#finishPart(place.part.list, position, whole ?? { ...part, ...value });
    else this.#item = { ...this.#item, ...value };
  }

  /** Adds a part that has no deltas. */
  addPart(list: 'content' | 'summary', part: JsonObject): void {
    this.endText();
    this.#finishPart(list, this.#announcePart(list, part), part);
  }

  /** Ends the item, with `fields` laid over what was written. Closing it again does nothing. */
  close(fields?: JsonObject): void {
    if (this.#closed) return;
    this.endText();
    this.#closed = true;
    this.#item = { ...this.#item, ...(this.#item.status === 'in_progress' && { status: 'completed' }), ...fields };
    this.#send('output_item.done', { output_index: this.#index, item: this.#item });
  }

  /** Ends a call that was cut, with no event: the Codex CLI runs every call that is `done`, whatever its status. */
  abandon(fields?: JsonObject): void {
    if (this.#closed) return;
    this.#item = { ...this.itemSoFar, ...fields, status: 'incomplete' };
    this.#open = undefined;
    this.#closed = true;
  }

  #announcePart(list: 'content' | 'summary', part: unknown): JsonObject {
    const position = { [`${list}_index`]: asList(this.#item[list]).length };
    this.send(`${PART_EVENTS[list]}.added`, { ...position, part });
    return position;
  }

  #finishPart(list: 'content' | 'summary', position: JsonObject, part: JsonObject): void {
    this.#item = { ...this.#item, [list]: [...asList(this.#item[list]), part] };
    this.send(`${PART_EVENTS[list]}.done`, { ...position, part });
  }
}
