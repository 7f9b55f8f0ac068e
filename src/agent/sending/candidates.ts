import type { JsonObject } from '../../core/json.ts';
import type { ResponsesError } from '../../errors.ts';
import { isNamedCall, isNamedResult } from '../../protocol/calls.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { History } from '../history/history.ts';
import type { Omission, Step } from '../history/steps.ts';
import { itemsWithResults } from '../history/steps.ts';
import { mediaIn } from './omissions.ts';
import { hintsIn, pointerOf } from './rejections.ts';
import type { Segment } from './view.ts';

/** Something to leave out, and the steps to leave it out of. */
export type Candidate = [omission: Omission, steps: readonly Step[]];

/** Without one of these fields an item would mean something else. */
const ESSENTIAL = /^(?:type|id|call_id|role|content|output|name|arguments|input|summary|encrypted_content)$/;

interface Situation {
  history: History;
  /** Where the messages that the turn is to answer begin. */
  askedFrom: number;
  server: string;
  /** Where the items of the rejected request came from. */
  view: readonly Segment[];
  /** What earlier tries have left out already. */
  tried: readonly Omission[];
}

/**
 * What might make a server take a history that it has rejected: the likeliest first, and then the least loss first.
 * The turn's own messages are never touched, since an answer made without them would pass for a success.
 */
export function candidatesFor(error: ResponsesError, situation: Situation): Candidate[] {
  const { history, askedFrom, server, view } = situation;
  const newest = history.steps.findLast(({ type }) => type === 'input');
  const asked = new Set(
    history.steps.filter((step, index) => step === newest || (step.type === 'input' && index >= askedFrom)),
  );
  const earlier = history.steps.filter((step) => !asked.has(step));
  const unaccepted = history.unaccepted.filter((step) => !asked.has(step));
  const pointed = pointedAt(error, view);
  if (pointed && asked.has(pointed.step) && error.param) return [];

  const foreign = earlier.filter((step) => step.type === 'response' && step.server !== server);
  const isNamed = ({ image_url, file_url, file_id }: JsonObject): boolean =>
    [image_url, file_url, file_id].some(
      (link) => typeof link === 'string' && link !== '' && error.message.includes(link),
    );
  const named = earlier.filter((step) => itemsWithResults(step).flatMap(mediaIn).some(isNamed));
  const general: Candidate[] = [
    ['content', earlier.filter(({ withheld }) => withheld)],
    ['names', earlier],
    ['reasoning', foreign],
    ['reasoning', earlier],
    ['hosted', earlier],
    ['media', named],
    ['media', unaccepted],
    ['media', earlier],
    ['calls', earlier],
    ['content', unaccepted],
  ];
  const hints = hintsIn(error);
  const specific = pointed && !asked.has(pointed.step) ? forItem(pointed, earlier, situation.tried) : [];
  return [...specific, ...general.filter(([omission]) => hints.includes(omission)), ...general];
}

interface Pointed {
  step: Step;
  item: InputItem;
  /** The item's own field, if the rejection is about that and nothing inside it. */
  field: string | undefined;
}

function pointedAt(error: ResponsesError, view: readonly Segment[]): Pointed | undefined {
  const pointer = pointerOf(error);
  const source = pointer && view.flatMap(({ step, items }) => items.map((item) => ({ step, item })))[pointer.index];
  return source && { ...source, field: pointer.isLeaf ? pointer.field : undefined };
}

/** Only the step at fault loses anything. If another was at fault in the same way before, all that are alike do. */
function forItem({ step, item, field }: Pointed, earlier: readonly Step[], tried: readonly Omission[]): Candidate[] {
  const outputOnly: Candidate[] =
    field && field !== 'status' && !ESSENTIAL.test(field) ? [[`${item.type}.${field}`, earlier]] : [];
  return [
    ...outputOnly,
    ...remediesFor(item, field).map((omission): Candidate => [omission, tried.includes(omission) ? earlier : [step]]),
  ];
}

function remediesFor(item: InputItem, field: string | undefined): Omission[] {
  if (item.type === 'reasoning' || item.type === 'compaction') return ['reasoning'];
  if (item.type !== 'message' && !isNamedCall(item) && !isNamedResult(item)) return ['hosted'];
  if (field === 'name' || field === 'call_id') return ['names', 'calls'];
  if (isNamedCall(item)) return ['reasoning', 'calls'];
  if (field === 'id' || field === 'status' || (item.type === 'message' && item.role === 'assistant'))
    return ['reasoning'];
  return ['media', 'content'];
}
