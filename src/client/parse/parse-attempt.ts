import { judgeAnswer } from '../../answer/judge.ts';
import { AnswerPartials } from '../../answer/partials.ts';
import type { AnswerPlan } from '../../answer/plan.ts';
import { planAnswer } from '../../answer/plan.ts';
import { answerError } from '../../answer/read.ts';
import { ANSWER_TOOL, invalidArgumentsResult, isAnswerCall } from '../../answer/tool-mode.ts';
import { usageError } from '../../errors.ts';
import type { InputItem } from '../../protocol/items.ts';
import { withoutServerIds, withRequiredFields } from '../../protocol/replayable.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { formatIssues } from '../../schema/json-value.ts';
import type { PreparedSchema } from '../../schema/prepare.ts';
import type { AnswerMode, InferInput, InferOutput, Schema } from '../../schema/types.ts';
import { withHttp } from '../../stream/accumulate/model-response.ts';
import type { ParsedResponse, ParseParams } from './types.ts';

/** One request for a value, and how to read its response. */
export interface ParseAttempt<Output, Input> {
  request: ResponseParams;
  partials: () => AnswerPartials<Input>;
  /** Gives the value, or the attempt that asks for a better one. Throws when there will be none. */
  judge(response: ModelResponse): Promise<Verdict<Output, Input>>;
}

type Verdict<Output, Input> =
  { parsed: ParsedResponse<Output> } | { parsed?: undefined; correction: ParseAttempt<Output, Input> };

export function firstAttempt<S extends Schema>(params: ParseParams<S>): ParseAttempt<InferOutput<S>, InferInput<S>> {
  const { schema, mode, strict, maxCorrections = 2, ...request } = params;
  if (!Number.isInteger(maxCorrections) || maxCorrections < 0) {
    throw usageError('maxCorrections must be a whole number, 0 or more.');
  }
  if (request.text?.format) {
    throw usageError('text.format is made from `schema`. Leave it out, and pass the schema itself: parse({ schema }).');
  }
  if (mode === 'tool' && request.conversation) {
    throw usageError(
      `Tool mode would leave the conversation with an unanswered ${ANSWER_TOOL} call, which breaks its next request. Use mode: 'text', or a Thread.`,
    );
  }
  return attemptOf(planAnswer(request, { schema, mode, strict }), maxCorrections);
}

function attemptOf<Output, Input>(
  plan: AnswerPlan<Output, Input>,
  correctionsLeft: number,
): ParseAttempt<Output, Input> {
  const { params, schema, mode } = plan;
  async function judge(response: ModelResponse): Promise<Verdict<Output, Input>> {
    const { answer, invalid } = await judgeAnswer(response, plan);
    if (answer) return { parsed: withValue(response, answer.value) };
    const last = [...invalid.values()].at(-1);
    if (last && correctionsLeft === 0) {
      const message = `The arguments of ${ANSWER_TOOL} do not match the schema, and no corrections are left. ${formatIssues(last.issues, 5)}. Explain the rule in the prompt, or raise maxCorrections.`;
      throw answerError(response, message, { kind: 'invalid_output', ...last });
    }
    const results = [...invalid].map(
      ([{ call_id }, faults]): InputItem => ({
        type: 'function_call_output',
        call_id,
        output: invalidArgumentsResult(faults),
      }),
    );
    const input = [...inputItems(params.input), ...replayable(response), ...results];
    return { correction: attemptOf({ ...plan, params: { ...params, input } }, correctionsLeft - 1) };
  }
  return { request: params, partials: partialsOf(schema, mode), judge };
}

// A finished stream keeps this function. Made inside `attemptOf`, it would keep the request alive with it.
function partialsOf<Input>(schema: PreparedSchema<unknown, Input>, mode: AnswerMode): () => AnswerPartials<Input> {
  return () => new AnswerPartials(schema, mode);
}

function withValue<T>(response: ModelResponse, value: T): ParsedResponse<T> {
  return withHttp({ ...response, output_parsed: value }, response.http);
}

function inputItems(input: ResponseParams['input']): readonly InputItem[] {
  return typeof input === 'string' ? [{ type: 'message', role: 'user', content: input }] : (input ?? []);
}

/**
 * The least of a rejected turn that every server takes back. Calls go without their ids, which would tie them to
 * reasoning that may not be stored. Reasoning in plain text stays, because servers that send it can insist on it.
 */
function replayable({ output }: ModelResponse): InputItem[] {
  return output.flatMap((item): InputItem[] => {
    const isPlainReasoning = item.type === 'reasoning' && item.content?.length;
    return isPlainReasoning || isAnswerCall(item) ? [withRequiredFields(withoutServerIds(item))] : [];
  });
}
