import { type JsonInPieces, serialize } from '../../client/call/request-json.ts';
import type { ThreadRequest } from '../../client/respond/thread-request.ts';
import { asList, copyData, isSameJson } from '../../core/json.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import { JsonPiece, joinPieces } from './json-piece.ts';

/** Items that were first sent together, and their JSON without its brackets. */
interface Run {
  items: readonly unknown[];
  json: JsonPiece;
}

const COMMA = /* @__PURE__ */ new JsonPiece(',');
const END = /* @__PURE__ */ new JsonPiece(']}');

/**
 * The JSON of a history for as long as one turn lasts, since each step sends all that the one before it sent. Only the
 * thread's own items are kept. Nothing changes those, so the same object always has the same JSON.
 */
export class HistoryCache {
  /** Those of the latest request, by their first items. */
  #runs = new Map<unknown, Run>();

  /** What a `Responder` needs to send `params`, whose items are the thread's own, as are those of `paramsFor`. */
  request(params: ResponseParams, paramsFor: ThreadRequest['paramsFor']): ThreadRequest {
    /** The thread's item for each copy that middleware has been given. */
    const originals = new Map<unknown, InputItem>();
    /** The items of the latest request that may be kept. Without middleware, only a mend makes any others. */
    let ownItems = itemsOf(params);

    const lend = (own: ResponseParams): ResponseParams => {
      const copy = copyData(own);
      const copies = itemsOf(copy);
      for (const [index, item] of itemsOf(own).entries()) originals.set(copies[index], item);
      return copy;
    };
    const reclaim = (passed: ResponseParams): ResponseParams => {
      if (!Array.isArray(passed.input)) return passed;
      const unchanged: InputItem[] = [];
      const input = passed.input.map((item: InputItem) => {
        const original = originals.get(item);
        if (!original || !isSameJson(item, original)) return copyData(item);
        unchanged.push(original);
        return original;
      });
      ownItems = unchanged;
      return { ...passed, input };
    };
    return {
      lend,
      reclaim,
      paramsFor: (client) => lend(paramsFor(client)),
      serialize: (body) => this.#serialize(body, ownItems),
    };
  }

  /** Lets go of the JSON, so that an idle thread holds its history once. */
  clear(): void {
    this.#runs.clear();
  }

  #serialize(body: { input?: unknown }, ownItems: readonly unknown[]): string | JsonInPieces {
    const { input, ...fields } = body;
    if (!Array.isArray(input)) return serialize(body);
    const isOwn = membershipTest(ownItems, input);
    const runs = new Map<unknown, Run>();
    const pieces = [new JsonPiece(serialize({ ...fields, input: [] }).slice(0, -']}'.length))];
    for (let start = 0; start < input.length; ) {
      const run = this.#keptRunAt(input, start) ?? this.#newRunAt(input, start, isOwn);
      if (isOwn(start)) runs.set(input[start], run);
      if (start > 0) pieces.push(COMMA);
      pieces.push(run.json);
      start += run.items.length;
    }
    this.#runs = runs;
    return joinPieces([...pieces, END]);
  }

  #keptRunAt(input: readonly unknown[], start: number): Run | undefined {
    const run = this.#runs.get(input[start]);
    return run?.items.every((item, offset) => item === input[start + offset]) ? run : undefined;
  }

  /** A run ends where a kept one may begin, and never mixes the thread's items with others. */
  #newRunAt(input: readonly unknown[], start: number, isOwn: (index: number) => boolean): Run {
    let end = start + 1;
    while (end < input.length && isOwn(end) === isOwn(start) && !this.#runs.has(input[end])) end++;
    const items = input.slice(start, end);
    return { items, json: new JsonPiece(serialize(items).slice(1, -1)) };
  }
}

function itemsOf({ input }: ResponseParams): readonly InputItem[] {
  return asList(input) as readonly InputItem[];
}

/** Tests whether `input[index]` is among `items`. The two lists are nearly always the same, and then it needs no set. */
function membershipTest(items: readonly unknown[], input: readonly unknown[]): (index: number) => boolean {
  let set: Set<unknown> | undefined;
  return (index) => {
    if (input[index] === items[index]) return true;
    set ??= new Set(items);
    return set.has(input[index]);
  };
}
