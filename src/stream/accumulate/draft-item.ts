import { asList, asObject, isObject, type JsonObject } from '../../core/json.ts';
import type { OutputItem } from '../../protocol/items.ts';
import { outputText, outputTextOfPart } from '../../protocol/output.ts';
import { DraftPart } from './draft-part.ts';
import { IndexedList } from './indexed-list.ts';
import { type Leaf, withList } from './snapshot-list.ts';

export type PartListName = 'content' | 'summary';

type ItemLeaf = Leaf & { value: JsonObject };

/** The output that an item belongs to. */
interface Owner {
  readonly maxItems: number;
  /** Called at the first change after a snapshot. */
  noteChange(item: DraftItem): void;
}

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
  /** Where it stands in the output's list. */
  position = 0;
  readonly #owner: Owner;
  #fields: JsonObject;
  #parts: { [name in PartListName]?: IndexedList<DraftPart> } = {};
  #commands: IndexedList<unknown> | undefined;
  #results: IndexedList<unknown> | undefined;
  /** Kept until the next change, so that an item that did not change is the same object in every snapshot. */
  #leaf: ItemLeaf | undefined;

  constructor(
    { place, index }: Pick<DraftItem, 'place' | 'index'>,
    fields: JsonObject,
    stage: DraftItem['stage'],
    owner: Owner,
  ) {
    this.place = place;
    this.index = index;
    this.#fields = { ...fields };
    this.stage = stage;
    this.#owner = owner;
  }

  get fields(): Readonly<JsonObject> {
    return this.#fields;
  }

  /** llama.cpp gives a function call no id, and names it in deltas by its `call_id`. */
  get id(): unknown {
    return this.#fields.id ?? this.#fields.call_id;
  }

  set(name: string, value: unknown): void {
    this.#change();
    this.#fields[name] = value;
  }

  replace(fields: JsonObject, stage: DraftItem['stage']): void {
    this.#change();
    this.#commands = this.#results = undefined;
    this.#parts = {};
    this.#fields = { ...fields };
    this.stage = stage;
  }

  /** The parts under `name`, for changing. */
  parts(name: PartListName): IndexedList<DraftPart> {
    this.#change();
    this.#parts[name] ??= new IndexedList(
      asList(this.#fields[name])
        .filter(isObject)
        .map((part, index) => new DraftPart(index, part, this.stage === 'closed' ? 'closed' : 'implied')),
      this.#owner.maxItems,
    );
    return this.#parts[name];
  }

  /** A shell call's commands, for changing. */
  commands(): IndexedList<unknown> {
    this.#change();
    this.#commands ??= new IndexedList(asList(asObject(this.#fields.action).commands), this.#owner.maxItems);
    return this.#commands;
  }

  /** A shell result's entries, one for each command, for changing. */
  results(): IndexedList<unknown> {
    this.#change();
    this.#results ??= new IndexedList(asList(this.#fields.output), this.#owner.maxItems);
    return this.#results;
  }

  snapshot(): JsonObject {
    return this.leaf().value;
  }

  /** The snapshot, with what it adds to `output_text`. */
  leaf(): ItemLeaf {
    if (this.#leaf) return this.#leaf;
    const value = { ...this.#fields };
    let text: string | undefined;
    for (const [name, parts] of Object.entries(this.#parts)) {
      const list = parts.snapshot((part) => ({ value: part.snapshot(), text: outputTextOfPart(part.fields) }));
      withList(value, name, list);
      if (name === 'content') text = value.type === 'message' ? list.text : '';
    }
    if (this.#commands) value.action = withList({ ...asObject(value.action) }, 'commands', this.#commands.snapshot());
    if (this.#results) withList(value, 'output', this.#results.snapshot());
    // `outputText` takes no field on trust.
    this.#leaf = { value, text: text ?? outputText([value as unknown as OutputItem]) };
    return this.#leaf;
  }

  #change(): void {
    if (this.#leaf) this.#owner.noteChange(this);
    this.#leaf = undefined;
  }
}
