import { callIdOf, isNamedCall } from '../../protocol/calls.ts';
import type { InputItem, ReasoningItem } from '../../protocol/items.ts';
import { edited, withoutServerIds, withRequiredFields } from '../../protocol/replayable.ts';
import { aliasOf, MAX_CALL_ID_LENGTH, resultText } from './calls.ts';
import { type CallResult, type InputStep, type Omission, type ResponseStep, resultsOf, type Step } from './steps.ts';

export interface ReplayOptions {
  /** Whether the request lets the server look items up by id. */
  lookups: boolean;
  /** What to leave out of every step, besides what each has been marked with. */
  omit: readonly Omission[];
  report(step: Step, repair: string): void;
}

/** The calls of a step that the application answers, each with its result. */
type Results = Map<unknown, CallResult | undefined>;

/** A step that another follows is finished, so it is worked out once for each way of sending it. */
const finished = new WeakMap<ResponseStep, { lookups: boolean; omit: ResponseStep['omit']; items: InputItem[] }>();

/** The `input` that stands for the steps from `start` on. The steps themselves never change. */
export function replay(steps: readonly Step[], options: ReplayOptions, start = 0): InputItem[] {
  const input: InputItem[] = [];
  for (const [offset, step] of steps.slice(start).entries()) {
    const isLast = start + offset === steps.length - 1;
    const items =
      step.type === 'input' ? replayInput(step, isLast, options) : replayOnce(step, start + offset, isLast, options);
    for (const item of items) input.push(item);
  }
  return input;
}

/** What a server that holds a step's response still lacks. */
export function replayResults(step: ResponseStep, omit: readonly Omission[]): InputItem[] {
  const textOnly = omit.includes('media') || step.omit?.['*']?.includes('media');
  return textOnly ? resultsOf(step).map(withoutMedia) : resultsOf(step);
}

function replayInput({ items }: InputStep, isLast: boolean, { omit }: ReplayOptions): readonly InputItem[] {
  // A trigger is valid only as the last item of a request.
  const valid = isLast ? items : items.filter(({ type }) => type !== 'compaction_trigger');
  return omit.includes('reasoning') ? valid.map(withoutServerIds) : valid;
}

function replayOnce(step: ResponseStep, position: number, isLast: boolean, options: ReplayOptions): InputItem[] {
  if (isLast || options.omit.length > 0) return replayResponse(step, position, isLast, options);
  const known = finished.get(step);
  if (known?.lookups === options.lookups && known.omit === step.omit) return known.items;
  const items = replayResponse(step, position, isLast, options);
  finished.set(step, { lookups: options.lookups, omit: step.omit, items });
  return items;
}

function replayResponse(step: ResponseStep, position: number, isLast: boolean, options: ReplayOptions): InputItem[] {
  const omit = new Set([...options.omit, ...(step.omit?.['*'] ?? [])]);
  const report = (repair: string): void => options.report(step, repair);
  const results: Results = new Map(step.calls.map(({ index, result }) => [step.items[index], result]));

  const isWanted = (item: InputItem): boolean => {
    if (item.type === 'reasoning') return !omit.has('reasoning');
    // An imported compaction is all that is left of what it stands for. After a live one, the history is still here.
    if (item.type === 'compaction') return step.status === 'imported' || !omit.has('reasoning');
    if (item.type === 'additional_tools' && item.role !== 'developer') return false;
    if (item.type === 'computer_call' && results.get(item)?.isError) return false;
    const isHosted = item.type !== 'message' && !(results.has(item) && isNamedCall(item));
    if (!isHosted || !omit.has('hosted')) return true;
    // An approval without the call that it led to would have the server make that call again.
    return item.type === 'mcp_approval_request' && isLast;
  };
  const lookups = options.lookups && (step.stored === true || step.status === 'imported');
  const items = inServerOrder(withUsableReasoning(step.items.filter(isWanted), step, lookups, report), results);
  // An id ties an item to the reasoning before it, so ids go when that reasoning does.
  const withoutIds = omit.has('reasoning') || mayLackReasoning(items, step);

  const said: InputItem[] = [];
  const answers: InputItem[] = [];
  for (const [index, item] of items.entries()) {
    let sent = withRequiredFields(withoutIds ? withoutServerIds(item) : item, report);
    let answer = results.get(item)?.item;
    if (answer) {
      answer = withRequiredFields(omit.has('reasoning') ? withoutServerIds(answer) : answer, report);
      if (omit.has('media')) answer = withoutMedia(answer);
      if (omit.has('reasoning') && isNamedCall(sent) && callIdOf(sent).length > MAX_CALL_ID_LENGTH) {
        sent = { ...sent, call_id: aliasOf(sent.call_id, position, index) };
        answer = edited(answer, { call_id: sent.call_id });
      }
      answers.push(answer);
    }
    said.push(sent);
  }
  return said.concat(answers);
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

function withoutMedia(item: InputItem): InputItem {
  const hasParts = item.type === 'function_call_output' || item.type === 'custom_tool_call_output';
  return hasParts ? { ...item, output: resultText(item.output) } : item;
}
