import type { JsonValue } from '../../cards/types.ts';
import { isObject } from '../../core/json.ts';
import { messageForModel } from '../../core/tool-error.ts';
import { ResponsesError } from '../../errors.ts';
import type { InputPart } from '../../protocol/content.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../../schema/json-value.ts';
import { errorText, partsOf, type ToolOutput, wellFormed } from '../history/calls.ts';

/** OpenAI refuses a longer result, and with it every later request of the thread. */
export const MAX_OUTPUT_LENGTH = 10_485_760;
const MAX_SEARCH_META_BYTES = 65_536;

const UNUSABLE_RESULT = 'unusable_result';

export function unusableResult(message: string): ResponsesError {
  return new ResponsesError(message, { kind: 'usage', code: UNUSABLE_RESULT });
}

/** Whether an error is our own complaint about a value, which says nothing of what the value holds. */
export function isUnusableResult(error: unknown): error is ResponsesError {
  return error instanceof ResponsesError && error.code === UNUSABLE_RESULT;
}

/** What the model reads for a tool's value. Throws for a value that cannot be sent. */
export function toolOutput(value: unknown): ToolOutput {
  const parts = partsOf(Array.isArray(value) ? value : [value]);
  if (!parts) return sendableText(typeof value === 'string' ? value : (jsonText(value) ?? 'Done.'));
  const copy: InputPart[] = JSON.parse(JSON.stringify(shallow(parts), asJson));
  let length = 0;
  return copy.map((part) => {
    if (part.type !== 'input_text') return part;
    if (typeof part.text !== 'string')
      throw unusableResult('A part of the type input_text needs a string as its text.');
    const text = sendableText(part.text, length);
    length += text.length;
    return { ...part, text };
  });
}

/** `before` is the length of the result's earlier text, which counts against the same limit. */
function sendableText(text: string, before = 0): string {
  const length = before + text.length;
  if (length <= MAX_OUTPUT_LENGTH) return wellFormed(text);
  throw unusableResult(`It has ${length} characters, and the limit is ${MAX_OUTPUT_LENGTH}. Return less.`);
}

/** As `JSON.stringify`, but it loses nothing in silence and shows no error's message. */
export function jsonText(value: unknown): string | undefined {
  try {
    return JSON.stringify(value, asJson);
  } catch (error) {
    const isCycle = error instanceof TypeError && /circular|cyclic/.test(error.message);
    throw isCycle ? unusableResult('It is circular, which JSON cannot be. Return a part of it.') : error;
  }
}

/** Left to itself, JSON would show a map, a set, an error or a promise as empty, and bytes as a list of numbers. */
function asJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (ArrayBuffer.isView(original) || original instanceof ArrayBuffer) {
    throw unusableResult('It holds raw bytes. Decode them to text, or wrap them with imagePart() or filePart().');
  }
  // Its `toJSON` and its own fields can hold the whole request that failed, with the credentials.
  const error = [original, value].find(isError);
  if (error) return errorText(messageForModel(error) ?? 'The reason is withheld.');
  if (isObject(value) && typeof value.then === 'function') {
    throw unusableResult('It holds a promise. Await it in execute, with Promise.all() for a list.');
  }
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (isObject(value) && isOpaque(value)) {
    throw unusableResult(
      `It holds a ${tagOf(value)}, whose content JSON cannot show. Read it in execute, and return that.`,
    );
  }
  return typeof value === 'bigint' ? String(value) : value;
}

/** Whether an object keeps its content out of JSON's sight, as a `Response`, a `Blob`, an iterator or a stream does. */
function isOpaque(value: object): boolean {
  if (Symbol.asyncIterator in value) return true;
  return !/^(Object|Number|Boolean)$/.test(tagOf(value)) && Object.keys(value).length === 0;
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/** The tag also finds an error from another realm, such as those that Node's own modules throw under Jest. */
export function isError(value: unknown): boolean {
  return value instanceof Error || (isObject(value) && tagOf(value) === 'Error');
}

/** The tag also finds the `Response` of a `fetch` that is not the global one, such as undici's. */
export function isWebResponse(value: unknown): value is Response {
  return tagOf(value) === 'Response';
}

/** A copy of a card's metadata. Throws for anything that would come back different from a save. */
export function toolMeta(meta: unknown): JsonValue | undefined {
  return meta === undefined ? undefined : withinSearchBudget(shallow(JSON.parse(JSON.stringify(meta, refuseLoss))));
}

/** A save that nests without bound could not be opened again. */
function shallow<T>(value: T): T {
  if (!nestsDeeperThan(MAX_JSON_DEPTH, value)) return value;
  throw unusableResult(`It nests deeper than ${MAX_JSON_DEPTH} levels. Return something flatter.`);
}

function refuseLoss(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  const survives =
    typeof original === 'object'
      ? original === null || Array.isArray(original) || tagOf(original) === 'Object'
      : ['string', 'boolean'].includes(typeof original) ||
        Number.isFinite(original) ||
        (original === undefined && !Array.isArray(this));
  if (survives) return value;
  throw unusableResult(
    `presentationMeta gave a value that JSON cannot hold${key && ` under "${key}"`}. Use plain JSON.`,
  );
}

/** A search can find any number of hits, so its metadata keeps only the first that fit, and at least one. */
function withinSearchBudget(meta: JsonValue): JsonValue {
  if (!isObject(meta) || (meta.shape !== 'matches' && meta.shape !== 'paths')) return meta;
  const field = meta.shape === 'matches' ? 'files' : 'paths';
  const hits = meta[field];
  if (!Array.isArray(hits)) return meta;
  const bytesOf = (value: unknown): number => new TextEncoder().encode(JSON.stringify(value)).length;
  let bytes = bytesOf({ ...meta, [field]: [], truncated: false });
  const firstOver = hits.findIndex((hit, index) => {
    bytes += bytesOf(hit) + 1;
    return index > 0 && bytes > MAX_SEARCH_META_BYTES;
  });
  return firstOver < 0 ? meta : { ...meta, [field]: hits.slice(0, firstOver), truncated: true };
}
