// No summary takes in a system or developer message. So one that is too large for the window fails every later turn, and
// it can get into the history unnoticed: its own request may have met a rate limit, or it may have been imported.
import { ResponsesError } from '../../errors.ts';
import type { InputItem } from '../../protocol/items.ts';
import { ResponseStream } from '../../stream/response-stream.ts';
import { History } from '../history/history.ts';
import type { Step } from '../history/steps.ts';
import { isPinned } from '../sending/item-text.ts';
import type { CompactorScope } from './compactor.ts';
import { sizeOfItems } from './size.ts';

const SHORT_QUESTION: Step = { type: 'input', items: [{ type: 'message', role: 'user', content: 'Say only "OK".' }] };

/**
 * After an overflow that nothing could mend: the instructions from before the newest input that no server has accepted,
 * and that leave no room for any message. A guess could cost a thread its rules, so the server is asked.
 */
export async function oversizedInstructions(scope: CompactorScope): Promise<InputItem[]> {
  const { steps, data } = scope.history;
  const newestFrom = data.unansweredFrom ?? steps.length;
  const earlier = steps.slice(0, newestFrom);
  // An imported response shows nothing, and an interrupted one may have been made of an input that the server had cut.
  const accepted = earlier.findLastIndex(
    (step) => step.type === 'response' && (step.status === 'completed' || step.status === 'incomplete'),
  );
  const suspects = earlier
    .slice(accepted + 1)
    .flatMap(instructionsIn)
    .sort((a, b) => sizeOfItems([b]) - sizeOfItems([a]));
  // If these leave no room, then neither does a message that is larger still, and that has to be shortened first.
  if (sizeOfItems(suspects) <= sizeOfItems(steps.slice(newestFrom).flatMap(({ items }) => items))) return [];

  // The largest go first. Their number doubles, so that many small ones do not cost a request each.
  for (let count = 0; ; count = Math.max(1, count * 2)) {
    const leftOut = suspects.slice(0, count);
    const outcome = await tryWithout(leftOut, earlier, scope);
    if (outcome === 'fits') return leftOut;
    if (outcome === 'unknown' || count >= suspects.length) return [];
  }
}

function instructionsIn(step: Step): InputItem[] {
  return step.type === 'input' ? step.items.filter(isPinned) : [];
}

/** Sends the smallest request that the thread could make if it lacked `leftOut`. The answer is not kept. */
async function tryWithout(
  leftOut: readonly InputItem[],
  steps: readonly Step[],
  { history, planner, responder, options, countUsage }: CompactorScope,
): Promise<'fits' | 'overflows' | 'unknown'> {
  const instructions = steps.map((step): Step => {
    const items = instructionsIn(step).filter((item) => !leftOut.includes(item));
    return { type: 'input', items, ...(step.omit && { omit: step.omit }) };
  });
  const bare = new History({ id: history.id, steps: [...instructions, { ...SHORT_QUESTION }], claims: [] });
  const { background: _, ...params } = options.params;
  // The tools take up room, so they are sent. A hosted one must not act on a request that the application never made.
  if (params.tools?.length) params.tool_choice = 'none';
  const { request } = planner.plan(bare, { ...options, params });
  try {
    const stream = new ResponseStream((stage) => responder.stream(request, stage), responder.settings.signal);
    countUsage((await stream.final()).usage);
    return 'fits';
  } catch (error) {
    if (!(error instanceof ResponsesError)) throw error;
    countUsage(error.partial?.usage);
    return error.contextOverflow ? 'overflows' : 'unknown';
  }
}
