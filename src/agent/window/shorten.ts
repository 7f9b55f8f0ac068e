import type { History } from '../history/history.ts';
import { EVERY_TARGET } from '../history/steps.ts';
import { resultLength } from '../sending/item-text.ts';
import { mediaIn } from '../sending/omissions.ts';
import type { Segment } from '../sending/view.ts';
import { mediaSize, sizeOfView } from './size.ts';

/** A result keeps at least this much, which is enough to tell what it was. */
const MIN_RESULT_LENGTH = 500;

/**
 * Brings a view towards `target` by cutting its largest tool results and leaving out its largest old media. Nothing is
 * cut to less than a quarter of the target: a history that is still too long then needs a summary. Returns the saving.
 */
export function shorten(history: History, view: readonly Segment[], target: number): number {
  const newest = view.findLast(({ step }) => step.type === 'input');
  const pieces = view
    .filter((segment) => segment !== newest && !segment.isSummary)
    .map(({ step, items }) => ({
      step,
      results: items.map(resultLength),
      // The model has yet to see what its latest calls returned.
      media: step === history.openStep ? [] : items.flatMap(mediaIn).map(mediaSize),
    }));
  const dropsMedia = (media: number[], cap: number): boolean => media.some((size) => size > cap);
  const savingAt = (cap: number): number =>
    sum(
      pieces.map(
        ({ results, media }) =>
          sum(results.map((length) => Math.max(0, length - cap))) + (dropsMedia(media, cap) ? sum(media) : 0),
      ),
    );

  const size = sizeOfView(view);
  const floor = Math.max(MIN_RESULT_LENGTH, Math.floor(target / 4));
  let cap = Math.max(floor, Math.floor(target));
  while (cap > floor && size - savingAt(cap) > target) cap = Math.max(floor, Math.floor(cap * 0.9));
  // Pictures are all of about one size, so a long history of them has no largest one to cut.
  const mediaCap = size - savingAt(cap) > target ? 0 : cap;

  let saving = 0;
  for (const { step, results, media } of pieces) {
    const excess = sum(results.map((length) => Math.max(0, length - cap)));
    if (excess > 0) history.reshape(step, { maxResultLength: cap });
    saving += excess;
    if (!dropsMedia(media, mediaCap)) continue;
    history.omit([step], EVERY_TARGET, 'media');
    history.reshape(step, {});
    saving += sum(media);
  }
  return saving;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
