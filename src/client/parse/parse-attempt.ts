import { AnswerPartials } from '../../answer/partials.ts';
import { planAnswer } from '../../answer/plan.ts';
import { answerError, assertAnswered, parseAnswerJson, readTextAnswer } from '../../answer/read.ts';
import {
  ANSWER_TOOL,
  answerToolNotCalledError,
  decodeArguments,
  invalidArgumentsResult,
  isAnswerCall,
} from '../../answer/tool-mode.ts';
import { usageError } from '../../errors.ts';
import type { InputItem } from '../../protocol/items.ts';
import { withoutServerIds, withRequiredFields } from '../../protocol/replayable.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { formatIssues } from '../../schema/json-value.ts';
import type { PreparedSchema } from '../../schema/prepare.ts';
import type { InferInput, InferOutput, Schema } from '../../schema/types.ts';
import { withHttp } from '../../stream/accumulate/model-response.ts';
import type { ParsedResponse, ParseParams } from './parse.ts';

/** One request for a value, and how to read its response. */
export interface ParseAttempt<Output, Input> {
  request: ResponseParams;
  partials(): AnswerPartials<Input>;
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
  const plan = planAnswer(request, { schema, mode, strict });
  return plan.mode === 'text'
    ? textAttempt(plan.params, plan.schema)
    : toolAttempt(plan.params, plan.schema, maxCorrections);
}

function textAttempt<Output, Input>(
  request: ResponseParams,
  schema: PreparedSchema<Output, Input>,
): ParseAttempt<Output, Input> {
  return {
    request,
    partials: () => new AnswerPartials(schema, 'text'),
    judge: async (response) => ({ parsed: withValue(response, await readTextAnswer(response, schema)) }),
  };
}

function toolAttempt<Output, Input>(
  request: ResponseParams,
  schema: PreparedSchema<Output, Input>,
  correctionsLeft: number,
): ParseAttempt<Output, Input> {
  async function judge(response: ModelResponse): Promise<Verdict<Output, Input>> {
    assertAnswered(response);
    const rejected = [];
    for (const call of response.output.filter(isAnswerCall)) {
      // Throws for arguments that were cut off, since the same limit would cut a correction too.
      parseAnswerJson(response, call.arguments ?? '');
      const decoded = await decodeArguments(call.arguments, schema);
      if (!decoded.issues) return { parsed: withValue(response, decoded.value) };
      rejected.push({ call_id: call.call_id, decoded });
    }
    const last = rejected.at(-1);
    if (!last) throw answerToolNotCalledError(response, request.max_output_tokens);
    if (correctionsLeft === 0) {
      const message = `The arguments of ${ANSWER_TOOL} do not match the schema, and no corrections are left. ${formatIssues(last.decoded.issues, 5)}. Explain the rule in the prompt, or raise maxCorrections.`;
      throw answerError(response, message, { kind: 'invalid_output', ...last.decoded });
    }
    const results = rejected.map(
      ({ call_id, decoded }): InputItem => ({
        type: 'function_call_output',
        call_id,
        output: invalidArgumentsResult(decoded),
      }),
    );
    const input = [...itemsOf(request.input), ...replayable(response), ...results];
    return { correction: toolAttempt({ ...request, input }, schema, correctionsLeft - 1) };
  }
  return { request, partials: () => new AnswerPartials(schema, 'tool'), judge };
}

function withValue<T>(response: ModelResponse, value: T): ParsedResponse<T> {
  return withHttp({ ...response, output_parsed: value }, response.http);
}

function itemsOf(input: ResponseParams['input']): readonly InputItem[] {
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
