import { asList, asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { isCallersMessage } from '../../protocol/check.ts';

/** The texts of a call that earlier events give, which a finished item may leave out. */
const CALL_FIELDS = ['arguments', 'input', 'code', 'name', 'call_id'];
const PART_LISTS = ['content', 'summary'];

/**
 * Gives the model's message the parts that its type promises. Some servers write it as Chat Completions does: with a
 * string where its parts belong, or with `null` for no text.
 */
export function withParts(item: JsonObject): JsonObject {
  const { type, content } = item;
  if (type !== 'message' || isCallersMessage(item)) return item;
  if (typeof content === 'string')
    return { ...item, content: content ? [{ type: 'output_text', text: content, annotations: [] }] : [] };
  if (content == null) return { ...item, content: [] };
  if (!hasTextlessPart(item)) return item;
  return { ...item, content: asObjects(content).map((part) => (isTextless(part) ? { ...part, text: '' } : part)) };
}

/** Whether a message has a text part whose `text` is null or missing. */
export function hasTextlessPart(item: JsonObject): boolean {
  return item.type === 'message' && asList(item.content).some(isTextless);
}

function isTextless(part: unknown): boolean {
  return isObject(part) && part.type === 'output_text' && part.text == null;
}

/** What the model wrote in an item: its text, its reasoning, or the input of its call. */
export function writtenIn(item: JsonObject): string {
  if (item.type !== 'message' && item.type !== 'reasoning') return asText(item.arguments ?? item.input ?? item.code);
  return textOfParts(asObjects(item.content)) || textOfParts(asObjects(item.summary));
}

/** The fields of an item that its deltas have built. */
export function streamedFields(streamed: JsonObject): JsonObject {
  const names = [...PART_LISTS, ...CALL_FIELDS].filter((name) => !isEmpty(streamed[name]));
  return Object.fromEntries(names.map((name) => [name, streamed[name]]));
}

/** A finished item, with what it leaves out or leaves blank taken from the same item as it was streamed. */
export function withOmitted(item: JsonObject, streamed: JsonObject): JsonObject {
  const filled = { ...item };
  for (const name of CALL_FIELDS) if (!item[name] && streamed[name]) filled[name] = streamed[name];
  for (const [name, field] of [
    ['operation', 'diff'],
    ['action', 'commands'],
  ] as const) {
    const value = asObject(streamed[name])[field];
    if (isEmpty(asObject(item[name])[field]) && !isEmpty(value))
      filled[name] = { ...asObject(item[name] ?? streamed[name]), [field]: value };
  }
  if (item.type !== 'message' && item.type !== 'reasoning') return filled;
  const isBlank = !writtenIn(item);
  for (const name of PART_LISTS) {
    const [given, built] = [asObjects(item[name]), asObjects(streamed[name])];
    // LiteLLM streams reasoning as a summary and ends with it as content. Filling the summary would say it twice.
    if (textOfParts(built) && (isBlank || given.length > 0)) filled[name] = withStreamedParts(given, built);
  }
  return filled;
}

function withStreamedParts(given: JsonObject[], streamed: JsonObject[]): JsonObject[] {
  const givenLength = textOfParts(given).length;
  if (givenLength === 0) return streamed;
  const givenTexts = new Set(given.map(textOfPart));
  // A server that has joined or rewritten the parts has the last word. One that has only left some out does not.
  const lacksSome =
    givenLength < textOfParts(streamed).length &&
    given.every((part, index) => !textOfPart(part) || textOfPart(part) === textOfPart(streamed[index] ?? {}));
  const parts = given.map((part, index) => {
    const built = streamed[index];
    if (!built) return part;
    if (textOfPart(part) === textOfPart(built)) return withCitations(part, built);
    return lacksSome && !givenTexts.has(textOfPart(built)) ? built : part;
  });
  const rest = lacksSome ? streamed.slice(given.length) : [];
  return parts.concat(rest.filter((part) => textOfPart(part) && !givenTexts.has(textOfPart(part))));
}

/** A finished part, with the citations that were streamed for it if it lists none. */
export function withCitations(part: JsonObject, { annotations }: JsonObject): JsonObject {
  return isEmpty(part.annotations) && !isEmpty(annotations) ? { ...part, annotations } : part;
}

export function isOtherCall(a: Readonly<JsonObject>, b: Readonly<JsonObject>): boolean {
  return Boolean(a.call_id && b.call_id) && a.call_id !== b.call_id;
}

function textOfParts(parts: JsonObject[]): string {
  return parts.reduce((text, part) => text + textOfPart(part), '');
}

function textOfPart(part: JsonObject): string {
  return asText(part.text) || asText(part.refusal);
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function isEmpty(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}
