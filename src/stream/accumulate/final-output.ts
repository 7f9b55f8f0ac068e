import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import type { DraftItem } from './draft-item.ts';
import { withOmitted, writtenIn } from './item-fields.ts';

/** What an item has in common with itself elsewhere in the stream. `undefined` where the item lacks that sign. */
type Sign = (item: JsonObject) => string | undefined;

const sameCallId: Sign = ({ type, call_id: id }) => (isWord(id) ? `${type} ${id}` : undefined);
const sameId: Sign = ({ type, id }) => (isWord(id) ? `${type} ${id}` : undefined);
const sameTool: Sign = ({ type, name }) => `${type} ${isWord(name) ? name : ''}`;
const sameWords: Sign = (item) => `${sameTool(item)} ${withoutSpaces(writtenIn(item))}`;

/** Surest first. Ids alone will not do: vLLM, LiteLLM and Copilot give an item new ones in the terminal event. */
const SIGNS = [sameCallId, sameId, sameWords, sameTool];

/** The terminal event's items in its order, with whatever was streamed and is missing there put back in its place. */
export function finalOutput(listed: JsonObject[], drafts: DraftItem[]): JsonObject[] {
  const draftOf = pairUp(listed, drafts);
  const paired = new Set(draftOf);
  const output = listed.map((item, position) => {
    const draft = draftOf[position];
    return draft ? withOmitted(item, draft.snapshot()) : item;
  });
  if (drafts.every((draft) => paired.has(draft))) return output;

  const isLost = lostTest(output, drafts);
  const lostBefore = new Map<DraftItem | undefined, JsonObject[]>();
  let lost: JsonObject[] = [];
  for (const draft of drafts) {
    if (paired.has(draft)) {
      lostBefore.set(draft, lost);
      lost = [];
    } else if (isLost(draft)) lost.push(asLeft(draft));
  }
  const merged = output.flatMap((item, position) => [...(lostBefore.get(draftOf[position]) ?? []), item]);
  // Items that were never streamed came later than those that were, but for the reasoning that led to them.
  const lastPaired = draftOf.findLastIndex(Boolean);
  const tail = output.findIndex((item, position) => position > lastPaired && item.type !== 'reasoning');
  const cut = merged.length - (tail < 0 ? 0 : output.length - tail);
  return [...merged.slice(0, cut), ...lost, ...merged.slice(cut)];
}

/** The draft of each listed item, if it was streamed. Among items that share a sign, order decides. */
function pairUp(listed: JsonObject[], drafts: DraftItem[]): (DraftItem | undefined)[] {
  const draftOf = listed.map((): DraftItem | undefined => undefined);
  const unpaired = new Set(drafts.toReversed());
  for (const sign of SIGNS) {
    if (unpaired.size === 0) break;
    const bySign = new Map<string | undefined, DraftItem[]>();
    for (const draft of unpaired) {
      const key = sign(draft.snapshot());
      if (key !== undefined && !bySign.get(key)?.push(draft)) bySign.set(key, [draft]);
    }
    for (const [position, item] of listed.entries()) {
      const draft = draftOf[position] ? undefined : bySign.get(sign(item))?.pop();
      if (draft && unpaired.delete(draft)) draftOf[position] = draft;
    }
  }
  return draftOf;
}

/** Tells an item that the terminal event lost from one that it has in another form, which would then be there twice. */
function lostTest(output: JsonObject[], drafts: DraftItem[]): (draft: DraftItem) => boolean {
  const callIds = new Set(output.map(sameCallId));
  const ids = new Set(output.map(({ id }) => id).filter(isWord));
  const words = new Set(output.map(sameWords));
  const streamed = drafts.map((draft) => draft.snapshot());
  const joinedTypes = ['message', 'reasoning'].filter((type) => {
    const text = textOfType(type, streamed);
    return text && textOfType(type, output).includes(text);
  });
  return (draft) => {
    const item = draft.snapshot();
    const hasListedId = isWord(item.id) && ids.has(item.id);
    if (writtenIn(item) && joinedTypes.some((type) => type === item.type)) return false;
    if (isWord(item.call_id) && callIds.has(sameCallId(item))) return false;
    // Deltas alone make no call, since they name no tool.
    if (draft.stage === 'implied' && (hasListedId || !writtenIn(item) || !('content' in item || 'summary' in item)))
      return false;
    return !words.has(sameWords(item)) || (draft.stage === 'closed' && !hasListedId);
  };
}

/** A call that the server neither finished nor listed must not pass for one that is ready to run. */
function asLeft(draft: DraftItem): JsonObject {
  const item = draft.snapshot();
  const isWhole = draft.stage === 'closed' || draft.written || hasWholeArguments(item);
  return 'call_id' in item && !isWhole ? { ...item, status: 'incomplete' } : item;
}

function hasWholeArguments(item: JsonObject): boolean {
  return item.type === 'function_call' && isObject(tryParseJson(writtenIn(item)));
}

function textOfType(type: string, items: JsonObject[]): string {
  return items.map((item) => (item.type === type ? withoutSpaces(writtenIn(item)) : '')).join('');
}

/** Servers trim texts and write arguments out again before they list them. */
function withoutSpaces(text: string): string {
  return text.replace(/\s+/g, '');
}

function isWord(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}
