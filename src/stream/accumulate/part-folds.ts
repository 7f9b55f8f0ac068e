import { asIndex, asObject, isObject, type JsonObject } from '../../core/json.ts';
import type { RawEvent } from '../decode/decoder.ts';
import type { DraftItem, PartListName } from './draft-item.ts';
import type { DraftOutput } from './draft-output.ts';
import { DraftPart } from './draft-part.ts';
import { appended, type Fold, withOutputIndex } from './fold.ts';
import type { IndexedList } from './indexed-list.ts';
import { withCitations } from './item-fields.ts';

/** Where one kind of streamed text lives. */
interface PartKind {
  item: 'message' | 'reasoning';
  list: PartListName;
  indexName: 'content_index' | 'summary_index';
  field: 'text' | 'refusal';
  blank: JsonObject;
}

const CONTENT = { list: 'content', indexName: 'content_index' } as const;
const TEXT: PartKind = {
  ...CONTENT,
  item: 'message',
  field: 'text',
  blank: { type: 'output_text', text: '', annotations: [] },
};
const REFUSAL: PartKind = { ...CONTENT, item: 'message', field: 'refusal', blank: { type: 'refusal', refusal: '' } };
const THOUGHT: PartKind = { ...CONTENT, item: 'reasoning', field: 'text', blank: { type: 'reasoning_text', text: '' } };
const SUMMARY: PartKind = {
  item: 'reasoning',
  list: 'summary',
  indexName: 'summary_index',
  field: 'text',
  blank: { type: 'summary_text', text: '' },
};

/** The effects of the events that build the parts of a message or a reasoning item. */
export const PART_FOLDS: Record<string, Fold> = {
  'output_text.delta': append(TEXT),
  'output_text.done': write(TEXT),
  'output_text.annotation.added': annotate,
  'refusal.delta': append(REFUSAL),
  'refusal.done': write(REFUSAL),
  'reasoning_text.delta': append(THOUGHT),
  'reasoning_text.done': write(THOUGHT),
  'reasoning_summary_text.delta': append(SUMMARY),
  'reasoning_summary_text.done': write(SUMMARY),
  'content_part.added': put('announced'),
  'content_part.done': put('closed'),
  'reasoning_summary_part.added': put('announced', SUMMARY),
  'reasoning_summary_part.done': put('closed', SUMMARY),
  // Other servers' names for the same events.
  'content_part.delta': append(TEXT),
  'reasoning.delta': append(THOUGHT),
  'reasoning.done': write(THOUGHT),
  'reasoning_part.added': put('announced', THOUGHT),
  'reasoning_part.done': put('closed', THOUGHT),
};

function append(kind: PartKind): Fold {
  return (output, event, late) => {
    const item = output.locate(kind.item, event, late);
    const part = locatePart(item, kind, event);
    if (part.open || !late) {
      part.fields[kind.field] = appended(part.fields[kind.field], event.delta);
      part.addLogprobs(event.logprobs, false);
      output.run = { first: { ...event }, append: (delta) => (part.fields[kind.field] += delta) };
    }
    return withIndexes(event, item, kind, part);
  };
}

function write(kind: PartKind): Fold {
  return (output, event) => {
    const text = event[kind.field];
    const unused = asEcho(output, kind, event, text) ?? (text ? undefined : asItemless(output, kind, event));
    if (unused) return unused;
    const item = output.locate(kind.item, event);
    const part = repeatedPart(item, kind, event, text, isOpen) ?? locatePart(item, kind, event);
    // A blank text says only that the server kept no copy of its deltas.
    if (text) part.fields[kind.field] = text;
    part.addLogprobs(event.logprobs, true);
    if (part.open) part.stage = 'written';
    return withIndexes(event, item, kind, part);
  };
}

function annotate(output: DraftOutput, event: RawEvent): RawEvent {
  const other = output.misplacedIn(TEXT.item, event);
  const item = output.find(TEXT.item, event.output_index, event.item_id) ?? output.closedBefore(TEXT.item, event);
  // A citation is no output by itself. Some servers send one even for a link in the arguments of a call.
  if (other || !item) return passedOn(output, TEXT, event, other);
  // Citations can follow the text's done event, so the last part counts even when it is no longer open.
  const last = asIndex(event.content_index) === undefined ? item.parts('content').last : undefined;
  const part = last && holds(last, TEXT) ? last : locatePart(item, TEXT, event);
  if (isObject(event.annotation)) part.setAnnotation(event.annotation_index, event.annotation, output.maxItems);
  return withIndexes(event, item, TEXT, part);
}

function put(stage: 'announced' | 'closed', fixedKind?: PartKind): Fold {
  const closes = stage === 'closed';
  const continues = (last: DraftPart): boolean => (closes ? last.stage !== 'closed' : last.stage === 'implied');
  return (output, event) => {
    const fields = asObject(event.part);
    const kind = fixedKind ?? kindOf(fields, output, event);
    const text = fields[kind.field];
    // LiteLLM closes a message with a reasoning part.
    const other = output.misplacedIn(kind.item, event);
    if (other) return passedOn(output, kind, event, other);
    const unused =
      closes && (asEcho(output, kind, event, text) ?? (text ? undefined : asItemless(output, kind, event)));
    if (unused) return unused;

    const item = output.locate(kind.item, event);
    const parts = item.parts(kind.list);
    const repeated = closes ? repeatedPart(item, kind, event, text, continues) : undefined;
    const index = repeated?.index ?? indexFor(parts, kind, event, continues);
    const built = parts.get(index);
    // Neither an announcement that comes after the text nor a blank ending may erase it.
    if (built?.fields[kind.field] && !(closes && text)) {
      if (closes) built.stage = stage;
      return withIndexes(event, item, kind, built);
    }
    const part = parts.set(
      index,
      new DraftPart(index, built ? withCitations(fields, built.snapshot()) : fields, stage),
    );
    part.fields.type ??= kind.blank.type;
    if (part.fields.type === kind.blank.type) part.fields[kind.field] ??= '';
    return withIndexes(event, item, kind, part);
  };
}

/** A done event with its indexes, if it comes after its item has closed and only repeats a text of that item. */
function asEcho(output: DraftOutput, kind: PartKind, event: RawEvent, text: unknown): RawEvent | undefined {
  const item = output.closedBefore(kind.item, event);
  const part = item?.parts(kind.list).last;
  return item && part && part.fields[kind.field] === text ? withIndexes(event, item, kind, part) : undefined;
}

/** The event with its indexes, if there is no item for it. */
function asItemless(output: DraftOutput, kind: PartKind, event: RawEvent): RawEvent | undefined {
  return output.find(kind.item, event.output_index, event.item_id) ? undefined : passedOn(output, kind, event);
}

/** An event that changes nothing, with the indexes that its type promises. */
function passedOn(output: DraftOutput, kind: PartKind, event: RawEvent, item?: DraftItem): RawEvent {
  const output_index = item?.index ?? asIndex(event.output_index) ?? output.nextIndex;
  return { ...event, output_index, [kind.indexName]: asIndex(event[kind.indexName]) ?? 0 };
}

/** The last part, if a done event gives its very text under an index that no event has used. */
function repeatedPart(
  item: DraftItem,
  kind: PartKind,
  event: RawEvent,
  text: unknown,
  awaitsEvent: (last: DraftPart) => boolean,
): DraftPart | undefined {
  const parts = item.parts(kind.list);
  const last = parts.last;
  if (!text || !last || parts.get(asIndex(event[kind.indexName]) ?? -1)) return undefined;
  return (awaitsEvent(last) || item.stage === 'closed') && last.fields[kind.field] === text ? last : undefined;
}

function kindOf(part: JsonObject, output: DraftOutput, event: RawEvent): PartKind {
  if (part.type === 'refusal') return REFUSAL;
  if (part.type === 'reasoning_text') return THOUGHT;
  const { output_index: index, item_id: id } = event;
  const reasoning = output.find('reasoning', index, id);
  const meansReasoning = reasoning && id && reasoning.id === id && !output.find('message', index, id);
  return meansReasoning ? THOUGHT : TEXT;
}

function locatePart(item: DraftItem, kind: PartKind, event: RawEvent): DraftPart {
  const parts = item.parts(kind.list);
  const index = indexFor(parts, kind, event, isOpen);
  const part = parts.get(index);
  return part && holds(part, kind) ? part : parts.set(index, new DraftPart(index, kind.blank, 'implied'));
}

/** The server's index if it gave one; else the last part's, if that part `continues`; else the next. */
function indexFor(
  parts: IndexedList<DraftPart>,
  kind: PartKind,
  event: RawEvent,
  continues: (last: DraftPart) => boolean,
): number {
  const given = asIndex(event[kind.indexName]);
  const part = parts.get(given ?? parts.lastIndex);
  if (given === undefined)
    return part && holds(part, kind) && continues(part) ? part.index : Math.floor(parts.lastIndex) + 1;
  // Text and a refusal under one index are both kept: the later one goes just after the earlier.
  return part && !holds(part, kind) && (part.fields.text || part.fields.refusal) ? given + 0.5 : given;
}

function isOpen(part: DraftPart): boolean {
  return part.open;
}

function holds(part: DraftPart, kind: PartKind): boolean {
  return (part.fields.type === 'refusal') === (kind === REFUSAL);
}

function withIndexes(event: RawEvent, item: DraftItem, kind: PartKind, part: DraftPart): RawEvent {
  if (event[kind.indexName] === Math.floor(part.index)) return withOutputIndex(event, item.index);
  return { ...event, output_index: item.index, [kind.indexName]: part.index };
}
