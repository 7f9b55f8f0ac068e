import { asIndex, asList, type JsonObject } from '../../core/json.ts';
import { IndexedList } from './indexed-list.ts';
import { withList } from './snapshot-list.ts';

/** A content or summary part that is still being built. It copies what it changes, so events stay as delivered. */
export class DraftPart {
  /** `implied` by its deltas, `announced` by its own event, `written` at its text's done event, then `closed`. */
  stage: 'implied' | 'announced' | 'written' | 'closed';
  readonly index: number;
  readonly fields: JsonObject;
  #logprobs: unknown[] | undefined;
  #annotations: IndexedList<unknown> | undefined;

  constructor(index: number, fields: JsonObject, stage: DraftPart['stage']) {
    this.index = index;
    this.fields = { ...fields };
    this.stage = stage;
  }

  get open(): boolean {
    return this.stage === 'implied' || this.stage === 'announced';
  }

  addLogprobs(logprobs: unknown, replace: boolean): void {
    if (!Array.isArray(logprobs) || logprobs.length === 0) return;
    if (replace) this.#logprobs = [];
    this.#logprobs ??= [...asList(this.fields.logprobs)];
    for (const logprob of logprobs) this.#logprobs.push(logprob);
  }

  setAnnotation(index: unknown, annotation: unknown, maxItems: number): void {
    this.#annotations ??= new IndexedList(asList(this.fields.annotations), maxItems);
    this.#annotations.set(asIndex(index) ?? this.#annotations.lastIndex + 1, annotation);
  }

  snapshot(): JsonObject {
    const part = { ...this.fields };
    const logprobs = this.#logprobs;
    if (logprobs) {
      // The array is only ever added to, so its length says what it held at this moment.
      const { length } = logprobs;
      withList(part, 'logprobs', { length, read: () => logprobs.slice(0, length) });
    }
    return this.#annotations ? withList(part, 'annotations', this.#annotations.snapshot()) : part;
  }
}
