import { sizeOf } from '../../core/json.ts';
import { DEFAULT_LIMITS, type Limits, limitError } from '../../core/limits.ts';
import type { RawEvent } from '../decode/decoder.ts';

/** Joining a delta to a text takes this much memory however short the delta is, here and again in `text()`. */
const DELTA_WEIGHT = 96;
/** Each value in a logprob takes this much memory, which is far more than the characters that it is written in. */
const LOGPROB_VALUE_WEIGHT = 16;

/** Holds a stream's output to `maxBodySize`. */
export class OutputMeter {
  readonly #maxSize: number;
  /** A low limit is meant for the length of the text, and is no reason to refuse a short one that comes in pieces. */
  readonly #maxWeight: number;
  #deltaSize = 0;
  #deltaOverhead = 0;
  /** By type of event, because the same text comes again in a done event, in a part and in an item. */
  readonly #otherSizes = new Map<string, number>();

  constructor({ maxBodySize }: Limits) {
    this.#maxSize = maxBodySize;
    this.#maxWeight = Math.max(maxBodySize, DEFAULT_LIMITS.maxBodySize);
  }

  /** Throws a `limit` error if the event makes the output too large. */
  count(event: RawEvent): void {
    const { type, delta, logprobs } = event;
    let size = 0;
    if (typeof delta === 'string') {
      this.#deltaSize += delta.length;
      this.#deltaOverhead += DELTA_WEIGHT;
      if (Array.isArray(logprobs) && logprobs.length > 0) {
        this.#deltaSize += sizeOf(logprobs);
        this.#deltaOverhead += sizeOf(logprobs, LOGPROB_VALUE_WEIGHT);
      }
      size = this.#deltaSize;
      if (size + this.#deltaOverhead > this.#maxWeight)
        throw limitError('The memory that the deltas and their logprobs take', 'maxBodySize', this.#maxWeight);
    } else if (type !== 'response.image_generation_call.partial_image') {
      // A preview is not kept, so it does not count.
      size = (this.#otherSizes.get(type) ?? 0) + sizeOf(event);
      this.#otherSizes.set(type, size);
    }
    if (size > this.#maxSize) throw limitError('The streamed output', 'maxBodySize', this.#maxSize);
  }
}
