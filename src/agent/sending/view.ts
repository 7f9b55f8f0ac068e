import { resultsByCall } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { Step, Summary } from '../history/steps.ts';
import { isPinned } from './item-text.ts';
import { withOmissions } from './omissions.ts';
import type { ReplayOptions } from './replay.ts';
import { replayStep } from './replay.ts';

/** Items of a request, and the step that they come from. */
export interface Segment {
  step: Step;
  position: number;
  items: readonly InputItem[];
  /** Whether the items are the step's summary, and so stand for all before it too. */
  isSummary?: boolean;
}

/** Whether only the server that wrote a summary can read it. */
export function isSealed({ items }: Summary): boolean {
  return items.some(({ type }) => type === 'compaction');
}

/**
 * What the model is shown of a history: everything since the latest summary that this server takes. With
 * `sealed: false`, summaries that only a server can read are passed over.
 */
export function viewOf(steps: readonly Step[], options: ReplayOptions, { sealed = true } = {}): Segment[] {
  const segmentAt = (step: Step, position: number): Segment => {
    return { step, position, items: replayStep(step, { position, isLast: position === steps.length - 1 }, options) };
  };
  const takesSealed = (step: Step): boolean => sealed && !options.omissionsOf(step).includes('reasoning');
  const summaryOf = (step: Step): Summary | undefined =>
    step.summary && (!isSealed(step.summary) || takesSealed(step)) ? step.summary : undefined;
  const position = steps.findLastIndex((step) => summaryOf(step) || (compactsItself(step) && takesSealed(step)));
  const step = steps[position];
  if (!step) return steps.map(segmentAt);

  const summary = summaryOf(step);
  const kept = steps.slice(0, position + 1).flatMap((each, index) => {
    if (each.type !== 'input') return [];
    const segment = segmentAt(each, index);
    const items = index === summary?.keeps ? segment.items : segment.items.filter(isPinned);
    return items.length > 0 ? [{ ...segment, items }] : [];
  });
  const standIn = summary
    ? {
        step,
        position,
        items: withOmissions(
          summary.items,
          options.omissionsOf(step).filter((each) => each !== 'content'),
          position,
        ),
        isSummary: true,
      }
    : { step, position, items: fromCompaction(segmentAt(step, position).items) };
  const later = steps.slice(position + 1).map((each, offset) => segmentAt(each, position + 1 + offset));
  return [...kept, standIn, ...later];
}

export function inputOf(view: readonly Segment[]): InputItem[] {
  return view.flatMap(({ items }) => items);
}

/** Whether the server condensed the history while it wrote this response. An imported history is sent as it was given. */
function compactsItself(step: Step): boolean {
  return step.type === 'response' && step.status !== 'imported' && step.items.some(({ type }) => type === 'compaction');
}

/** The compaction item stands for all that came before it. A call there stays all the same, since its result follows. */
function fromCompaction(items: readonly InputItem[]): readonly InputItem[] {
  const start = items.findLastIndex(({ type }) => type === 'compaction');
  const results = resultsByCall(items);
  const partsACall = items.slice(0, start).some((item) => items.indexOf(results.get(item) ?? item) > start);
  return partsACall ? items : items.slice(start);
}
