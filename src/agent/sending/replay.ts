import { isSameJson } from '../../core/json.ts';
import { inFunctionForm, type TwoFormType, twoFormTypeOf } from '../../protocol/built-ins-as-functions.ts';
import { isNamedCall } from '../../protocol/calls.ts';
import type { InputItem, ReasoningItem } from '../../protocol/items.ts';
import { withoutServerIds, withRequiredFields } from '../../protocol/replayable.ts';
import {
  type CallResult,
  type InputStep,
  type Omission,
  type ResponseStep,
  resultsOf,
  type Step,
} from '../history/steps.ts';
import { withShortResult } from './item-text.ts';
import { withOmissions } from './omissions.ts';

export interface ReplayOptions {
  /** Whether the request lets the server look items up by id. */
  lookups: boolean;
  omissionsOf(step: Step): readonly Omission[];
  /** The built-in tools that the request offers only as functions. Their native items are sent in that form too. */
  asFunctions: readonly TwoFormType[];
  /** The application's cap on the length of every result. */
  maxResultLength: number;
  report(step: Step, repair: string): void;
}

/** Where a step stands in its history. */
export interface Place {
  position: number;
  isLast: boolean;
}

/** The calls of a step that the application answers, each with its result. */
type Results = Map<unknown, CallResult | undefined>;

/** How each step was last sent. One that another follows is `finished`, and is worked out once for each way of sending it. */
const replays = new WeakMap<Step, { way: string; items: readonly InputItem[]; finished: boolean }>();

/** The items that stand for a step in a request. The step itself never changes. */
export function replayStep(step: Step, place: Place, options: ReplayOptions): readonly InputItem[] {
  const way = `${options.lookups} ${maxLengthOf(step, options)} ${options.omissionsOf(step)} ${options.asFunctions}`;
  const known = replays.get(step);
  if (!place.isLast && known?.finished && known.way === way) return known.items;
  const replayed = step.type === 'input' ? replayInput(step, place, options) : replayResponse(step, place, options);
  const fresh = leaveOut(replayed, step, place, options);
  // `HistoryCache` knows an item by its identity, so equal items have to stay the same objects.
  const items = known && isSameJson(fresh, known.items) ? known.items : fresh;
  replays.set(step, { way, items, finished: !place.isLast });
  return items;
}

/** What a server that holds a step's response still lacks. */
export function replayResults(step: ResponseStep, place: Place, options: ReplayOptions): readonly InputItem[] {
  return leaveOut(resultsOf(step), step, place, options);
}

function maxLengthOf({ maxResultLength = Number.POSITIVE_INFINITY }: Step, options: ReplayOptions): number {
  return Math.min(maxResultLength, options.maxResultLength);
}

function leaveOut(
  items: readonly InputItem[],
  step: Step,
  { position }: Place,
  options: ReplayOptions,
): readonly InputItem[] {
  const maxLength = maxLengthOf(step, options);
  const shortened =
    maxLength === Number.POSITIVE_INFINITY ? items : items.map((item) => withShortResult(item, maxLength));
  return withOmissions(shortened, options.omissionsOf(step), position);
}

function replayInput(step: InputStep, { isLast }: Place, { omissionsOf }: ReplayOptions): readonly InputItem[] {
  // A trigger is valid only as the last item of a request.
  const valid = isLast ? step.items : step.items.filter(({ type }) => type !== 'compaction_trigger');
  return omissionsOf(step).includes('reasoning') ? valid.map(withoutServerIds) : valid;
}

function replayResponse(step: ResponseStep, { isLast }: Place, options: ReplayOptions): InputItem[] {
  const omit = new Set(options.omissionsOf(step));
  const report = (repair: string): void => options.report(step, repair);
  const results: Results = new Map(step.calls.map(({ index, result }) => [step.items[index], result]));

  // A server that has rejected the items of built-in tools can still be told of our commands and patches.
  const changesForm = (item: InputItem): boolean => {
    const type = results.has(item) ? twoFormTypeOf(item) : undefined;
    return type !== undefined && (omit.has('hosted') || options.asFunctions.includes(type));
  };
  // Reasoning is tied to the id of the call that it led to, which the function form lacks.
  const keepsReasoning = !omit.has('reasoning') && !step.items.some(changesForm);

  const isWanted = (item: InputItem): boolean => {
    if (item.type === 'reasoning') return keepsReasoning;
    // An imported compaction is all that is left of what it stands for, so only the plainest history goes without it.
    if (item.type === 'compaction') return !omit.has(step.status === 'imported' ? 'calls' : 'reasoning');
    if (item.type === 'additional_tools' && item.role !== 'developer') return false;
    if (item.type === 'computer_call' && results.get(item)?.isError) return false;
    const isHosted = item.type !== 'message' && !(results.has(item) && isNamedCall(item)) && !changesForm(item);
    if (!isHosted || !omit.has('hosted')) return true;
    // An approval without the call that it led to would have the server make that call again.
    return item.type === 'mcp_approval_request' && isLast;
  };
  const lookups = options.lookups && (step.stored === true || step.status === 'imported');
  const items = inServerOrder(withUsableReasoning(step.items.filter(isWanted), step, lookups, report), results);
  // An id ties an item to the reasoning before it, so ids go when that reasoning does.
  const withoutIds = omit.has('reasoning') || mayLackReasoning(items, step);

  const said = items
    .map((item) => (changesForm(item) ? inFunctionForm(item) : item))
    .map((item) => withRequiredFields(withoutIds ? withoutServerIds(item) : item, report));
  const answers = items.flatMap((item) => {
    const answer = results.get(item)?.item;
    return answer && changesForm(item) ? inFunctionForm(answer) : (answer ?? []);
  });
  return said.concat(
    answers.map((item) => withRequiredFields(omit.has('reasoning') ? withoutServerIds(item) : item, report)),
  );
}

function isReasoning(item: InputItem): item is ReasoningItem {
  return item.type === 'reasoning';
}

/** Whether the items to be sent lack reasoning that the response had, or may have had before the thread saw it. */
function mayLackReasoning(sent: InputItem[], { items, status }: ResponseStep): boolean {
  if ((status === 'imported' || status === 'interrupted') && !sent.some(isReasoning)) return true;
  const kept = new Set(sent);
  const lastAnswer = items.findLastIndex((item) => !isReasoning(item));
  return items.some((item, index) => isReasoning(item) && index < lastAnswer && !kept.has(item));
}

/** Leaves out reasoning that the server could not read, and reasoning that led to nothing. */
function withUsableReasoning(
  items: InputItem[],
  step: ResponseStep,
  lookups: boolean,
  report: (repair: string) => void,
): InputItem[] {
  const readable = items.filter(
    (item) => !isReasoning(item) || item.encrypted_content || item.content?.length || (lookups && item.id),
  );
  if (readable.length < items.length) report('reasoning that is neither stored nor encrypted was left out');
  const end = readable.findLastIndex((item) => !isReasoning(item)) + 1;
  if (end === readable.length) return readable;
  const answer = readable.slice(0, end);
  // OpenRouter lists Gemini's reasoning after what it led to.
  if (step.status === 'completed' && end > 0 && !answer.some(isReasoning)) return [...readable.slice(end), ...answer];
  report('reasoning that nothing followed was left out');
  return answer;
}

/** DeepSeek refuses a message between a call and its result. Sealed reasoning is bound to its place, so it stays. */
function inServerOrder(items: InputItem[], results: Results): InputItem[] {
  const firstCall = items.findIndex((item) => results.has(item));
  if (firstCall < 0 || items.findLastIndex(({ type }) => type === 'message') < firstCall) return items;
  if (items.some((item) => isReasoning(item) && !item.content?.length)) return items;
  return [...items.filter((item) => !results.has(item)), ...items.filter((item) => results.has(item))];
}
