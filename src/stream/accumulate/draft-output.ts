import type { JsonObject } from '../../core/json.ts';
import { asIndex } from '../../core/json.ts';
import { limitError } from '../../core/limits.ts';
import type { DeltaRun } from './delta-run.ts';
import { DraftItem } from './draft-item.ts';
import { finalOutput } from './final-output.ts';
import { isOtherCall, streamedFields, withOmitted } from './item-fields.ts';
import { readLists, SnapshotList, type TextListSnapshot } from './snapshot-list.ts';

/** How many calls are searched for the one that a done event means. */
const MAX_PARALLEL_CALLS = 128;

const BLANK_ITEMS: Record<string, JsonObject> = {
  message: { role: 'assistant', status: 'in_progress', content: [] },
  reasoning: { summary: [] },
  function_call: { status: 'in_progress', call_id: '', name: '', arguments: '' },
  custom_tool_call: { status: 'in_progress', call_id: '', name: '', input: '' },
};

/** The items of a response that is still being built. Its job is to tell which item an event means. */
export class DraftOutput {
  readonly maxItems: number;
  /** Set by the fold of a delta. It holds until any other event is added or a snapshot is taken. */
  run: DeltaRun | undefined;
  readonly #items: DraftItem[] = [];
  readonly #snapshots = new SnapshotList(this.#items, (item) => item.leaf());
  readonly #byPlace = new Map<number, DraftItem>();
  readonly #indexes = new Set<number>();
  readonly #byId = new Map<unknown, DraftItem>();
  /** Newest last. Closed items are dropped when they come to the top. */
  readonly #openByType = new Map<unknown, DraftItem[]>();
  #nextIndex = 0;
  #lastPlace = -1;
  #isSorted = true;

  constructor(maxItems: number) {
    this.maxItems = maxItems;
  }

  get nextIndex(): number {
    return this.#nextIndex;
  }

  /** The item of this type that an event refers to, if there is one. */
  find(type: unknown, outputIndex: unknown, id: unknown): DraftItem | undefined {
    const index = asIndex(outputIndex);
    const indexed = index === undefined ? undefined : this.#byPlace.get(index);
    const placed = indexed?.fields.type === type ? indexed : undefined;
    if (placed && placed.id === id) return placed;
    const known = this.#byId.get(id);
    const named = known?.fields.type === type ? known : undefined;
    if (index === undefined) return named ?? this.#lastOpen(type);
    // Some servers give several items one index, and then only the id tells them apart.
    if (named?.place === index) return named;
    // Others change the id on every event, so a strange id means a new item only once the old one has closed.
    if (placed && !(placed.stage === 'closed' && id && placed.id)) return placed;
    return named?.stage === 'closed' ? undefined : named;
  }

  /** The item of another type that an event names, which shows that the event is out of place there. */
  misplacedIn(type: string, { output_index: outputIndex, item_id: id }: JsonObject): DraftItem | undefined {
    const found = this.find(type, outputIndex, id);
    if (found && (!id || found.id === id)) return undefined;
    const named = id ? this.#byId.get(id) : this.#byPlace.get(asIndex(outputIndex) ?? -1);
    return named?.fields.type === type ? undefined : named;
  }

  /** The item that an event refers to, made up if the server never announced it. */
  locate(type: string, event: JsonObject, late = false): DraftItem {
    const { output_index: index, item_id: id } = event;
    return (
      this.find(type, index, id) ??
      (late ? this.closedBefore(type, event) : undefined) ??
      this.#add(index, { type, ...(id ? { id } : {}), ...BLANK_ITEMS[type] }, 'implied')
    );
  }

  /** For an event that finds no item: the closed one that it may trail, rather than begin a new one. */
  closedBefore(type: string, { output_index: outputIndex, item_id: id }: JsonObject): DraftItem | undefined {
    if (this.find(type, outputIndex, id)) return undefined;
    const item = this.#byPlace.get(asIndex(outputIndex) ?? this.#lastPlace);
    return item?.fields.type === type ? item : undefined;
  }

  /** The call whose `field` a done event ends. Where the event names no call, the value tells parallel ones apart. */
  locateCall(type: string, field: string, event: JsonObject): DraftItem {
    const hasValue = (item: DraftItem): boolean => item.fields[field] === event[field];
    const closed = this.closedBefore(type, event);
    if (closed && hasValue(closed)) return closed;
    const anonymous = event.output_index == null && !event.item_id;
    const recent = anonymous ? this.#openByType.get(type)?.slice(-MAX_PARALLEL_CALLS) : undefined;
    const unwritten = recent?.filter((item) => item.stage !== 'closed' && !item.written);
    const call = unwritten?.find(hasValue) ?? unwritten?.at(-1) ?? this.locate(type, event);
    call.written = true;
    return call;
  }

  announce(outputIndex: unknown, item: JsonObject): DraftItem {
    const id = item.id ?? item.call_id;
    const draft = this.find(item.type, outputIndex, id);
    if (draft?.stage === 'implied')
      return this.#update(draft, { ...item, ...streamedFields(draft.snapshot()) }, 'announced');
    if (draft?.stage === 'listed') return this.#update(draft, item, 'announced');
    const samePlace = outputIndex == null ? item.call_id && draft?.stage === 'announced' : draft?.place === outputIndex;
    const repeated = draft && samePlace && draft.id === id && !isOtherCall(draft.fields, item);
    return repeated ? draft : this.#add(outputIndex, item, 'announced');
  }

  close(outputIndex: unknown, item: JsonObject): DraftItem {
    const found = this.find(item.type, outputIndex, item.id ?? item.call_id);
    const sameCall = this.#byId.get(item.call_id);
    const draft = found && isOtherCall(found.fields, item) && outputIndex !== found.place ? sameCall : found;
    if (!draft || draft.fields.type !== item.type) return this.#add(outputIndex, item, 'closed');
    if (draft.stage === 'closed' && isOtherCall(draft.fields, item)) return this.#add(outputIndex, item, 'closed');
    return this.#update(draft, withOmitted(item, draft.snapshot()), 'closed');
  }

  /** Starts from the output of a running response, unless there are items already. */
  seed(output: JsonObject[]): void {
    if (this.#items.length === 0) for (const item of output) this.#add(undefined, item, 'listed');
  }

  /** Gives `status` to the items that the server left running when the response ended. */
  settle(status: string): void {
    for (const item of this.#items) {
      if (item.stage !== 'closed' && item.fields.status === 'in_progress') item.set('status', status);
    }
  }

  /** The whole output, given the items that the terminal event lists. */
  finish(listed: JsonObject[]): JsonObject[] {
    const items = this.#sorted();
    const output = listed.length === 0 ? items.map((item) => item.snapshot()) : finalOutput(listed, items);
    readLists(output);
    return output;
  }

  /** The items so far, and their `output_text`. */
  snapshot(): TextListSnapshot {
    // A run adds to a text without a word to the snapshots, which is safe only while they know it to have changed.
    this.run = undefined;
    this.#sorted();
    return this.#snapshots.take();
  }

  noteChange(item: DraftItem): void {
    this.#snapshots.noteChange(item.position);
  }

  #sorted(): DraftItem[] {
    if (this.#isSorted) return this.#items;
    this.#isSorted = true;
    for (const [position, item] of this.#items.sort((a, b) => a.place - b.place).entries()) {
      if (item.position !== position) this.#snapshots.noteMove(position);
      item.position = position;
    }
    return this.#items;
  }

  #add(outputIndex: unknown, fields: JsonObject, stage: DraftItem['stage']): DraftItem {
    if (this.#items.length >= this.maxItems) throw limitError('The number of output items', 'maxItems', this.maxItems);
    const place = asIndex(outputIndex) ?? this.#lastPlace + 1;
    const index = this.#indexes.has(place) ? this.#nextIndex : place;
    const item = new DraftItem({ place, index }, fields, stage, this);
    if (place < this.#lastPlace) this.#isSorted = false;
    this.#lastPlace = Math.max(this.#lastPlace, place);
    this.#nextIndex = Math.max(this.#nextIndex, index + 1);
    this.#indexes.add(index);
    item.position = this.#items.push(item) - 1;
    this.#byPlace.set(place, item);
    const open = this.#openByType.get(fields.type);
    if (open) open.push(item);
    else this.#openByType.set(fields.type, [item]);
    return this.#register(item);
  }

  #update(item: DraftItem, fields: JsonObject, stage: DraftItem['stage']): DraftItem {
    item.replace(fields, stage);
    return this.#register(item);
  }

  #register(item: DraftItem): DraftItem {
    if (item.fields.call_id) this.#byId.set(item.fields.call_id, item);
    if (item.fields.id) this.#byId.set(item.fields.id, item);
    return item;
  }

  #lastOpen(type: unknown): DraftItem | undefined {
    const open = this.#openByType.get(type);
    while (open?.at(-1)?.stage === 'closed') open.pop();
    return open?.at(-1);
  }
}
