import { asList, asObject, isObject, type JsonObject } from '../../core/json.ts';
import { DraftPart } from './draft-part.ts';
import { IndexedList } from './indexed-list.ts';

export type PartListName = 'content' | 'summary';

/** An output item that is still being built. It copies what it changes, so events stay as delivered. */
export class DraftItem {
  /** `implied` by its deltas, `listed` in a running response's output, `announced` by its own event, then `closed`. */
  stage: 'implied' | 'listed' | 'announced' | 'closed';
  /** Whether a call's arguments have had their done event. */
  written = false;
  /** Where the server put it. Ollama and LiteLLM put several items in one place. */
  readonly place: number;
  /** The `output_index` of its events as they are delivered, which no other item has. */
  readonly index: number;
  readonly #maxItems: number;
  #fields: JsonObject;
  #parts: { [name in PartListName]?: IndexedList<DraftPart> } = {};
  #commands: IndexedList<unknown> | undefined;
  #results: IndexedList<unknown> | undefined;
  /** Kept until the next change, so that an item that did not change is the same object in every snapshot. */
  #snapshot: JsonObject | undefined;

  constructor(
    { place, index }: Pick<DraftItem, 'place' | 'index'>,
    fields: JsonObject,
    stage: DraftItem['stage'],
    maxItems: number,
  ) {
    this.place = place;
    this.index = index;
    this.#fields = { ...fields };
    this.stage = stage;
    this.#maxItems = maxItems;
  }

  get fields(): Readonly<JsonObject> {
    return this.#fields;
  }

  /** llama.cpp gives a function call no id, and names it in deltas by its `call_id`. */
  get id(): unknown {
    return this.#fields.id ?? this.#fields.call_id;
  }

  set(name: string, value: unknown): void {
    this.#snapshot = undefined;
    this.#fields[name] = value;
  }

  replace(fields: JsonObject, stage: DraftItem['stage']): void {
    this.#snapshot = this.#commands = this.#results = undefined;
    this.#parts = {};
    this.#fields = { ...fields };
    this.stage = stage;
  }

  /** The parts under `name`, for changing. */
  parts(name: PartListName): IndexedList<DraftPart> {
    this.#snapshot = undefined;
    this.#parts[name] ??= new IndexedList(
      asList(this.#fields[name])
        .filter(isObject)
        .map((part, index) => new DraftPart(index, part, this.stage === 'closed' ? 'closed' : 'implied')),
      this.#maxItems,
    );
    return this.#parts[name];
  }

  /** A shell call's commands, for changing. */
  commands(): IndexedList<unknown> {
    this.#snapshot = undefined;
    this.#commands ??= new IndexedList(asList(asObject(this.#fields.action).commands), this.#maxItems);
    return this.#commands;
  }

  /** A shell result's entries, one for each command, for changing. */
  results(): IndexedList<unknown> {
    this.#snapshot = undefined;
    this.#results ??= new IndexedList(asList(this.#fields.output), this.#maxItems);
    return this.#results;
  }

  snapshot(): JsonObject {
    if (this.#snapshot) return this.#snapshot;
    const item = { ...this.#fields };
    for (const [name, parts] of Object.entries(this.#parts)) item[name] = parts.values.map((part) => part.snapshot());
    if (this.#commands) item.action = { ...asObject(item.action), commands: [...this.#commands.values] };
    if (this.#results) item.output = [...this.#results.values];
    this.#snapshot = item;
    return item;
  }
}
