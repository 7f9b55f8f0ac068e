import { CHARACTERS_PER_TOKEN, TOKENS_PER_ATTACHMENT } from '../../client/pace/token-estimate.ts';
import type { JsonObject } from '../../core/json.ts';
import { sizeOf } from '../../core/json.ts';
import type { InputItem } from '../../protocol/items.ts';
import { mediaIn } from '../sending/omissions.ts';
import type { Segment } from '../sending/view.ts';

const MIN_MEDIA_SIZE = TOKENS_PER_ATTACHMENT * CHARACTERS_PER_TOKEN;
/** A long file costs more, though far less than its base64 suggests. */
const BASE64_PER_CHARACTER = 100;

export function mediaSize(part: JsonObject): number {
  return Math.max(MIN_MEDIA_SIZE, sizeOf(part) / BASE64_PER_CHARACTER);
}

/** Roughly how much of a model's window these items fill. */
export function sizeOfItems(items: readonly InputItem[]): number {
  let size = 0;
  for (const item of items) {
    size += item.type === 'image_generation_call' ? MIN_MEDIA_SIZE : sizeOf(item);
    for (const part of mediaIn(item)) size += mediaSize(part) - sizeOf(part);
  }
  return size;
}

/** A finished step gives the same list for every request, and nothing changes that list. */
const knownSizes = new WeakMap<readonly InputItem[], number>();

export function sizeOfView(view: readonly Segment[]): number {
  let sum = 0;
  for (const { items } of view) {
    const size = knownSizes.get(items) ?? sizeOfItems(items);
    knownSizes.set(items, size);
    sum += size;
  }
  return sum;
}
