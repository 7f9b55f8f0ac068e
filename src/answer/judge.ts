import type { FunctionCall, InputItem } from '../protocol/items.ts';
import { functionCalls } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { Invalid } from '../schema/prepare.ts';
import type { AnswerPlan } from './plan.ts';
import { assertAnswered, parseAnswerJson, readTextAnswer } from './read.ts';
import { answerToolNotCalledError, decodeArguments, isAnswerCall } from './tool-mode.ts';

/** What a response comes to. It has an answer, or invalid calls that the model can correct, or both. */
export interface Judgement<Output> {
  /** The valid answer, and in tool mode the call that delivered it. */
  answer?: { value: Output; call?: FunctionCall };
  /** The calls to the answer tool that came before any valid one, with their faults. */
  invalid: Map<FunctionCall, Invalid>;
}

/**
 * Judges the response to a request for a value. It throws `refused`, `incomplete`, `invalid_output` or `limit` when
 * there is neither a value nor anything to correct. A thread passes its own copy of the output as `items`.
 */
export async function judgeAnswer<Output>(
  response: ModelResponse,
  { mode, schema }: AnswerPlan<Output>,
  items: readonly InputItem[] = response.output,
): Promise<Judgement<Output>> {
  assertAnswered(response);
  const invalid = new Map<FunctionCall, Invalid>();
  for (const call of mode === 'tool' ? items.filter(isAnswerCall) : []) {
    assertWhole(response, call);
    const decoded = await decodeArguments(call.arguments, schema);
    if (!decoded.issues) return { answer: { value: decoded.value, call }, invalid };
    invalid.set(call, decoded);
  }
  if (invalid.size > 0) return { invalid };

  for (const call of functionCalls(response)) assertWhole(response, call);
  if (mode === 'tool') throw answerToolNotCalledError(response);
  return { answer: { value: await readTextAnswer(response, schema) }, invalid };
}

/** Arguments that were cut off get no correction, since the same limit would cut that too. */
function assertWhole(response: ModelResponse, call: FunctionCall): void {
  parseAnswerJson(response, call.arguments ?? '');
}
