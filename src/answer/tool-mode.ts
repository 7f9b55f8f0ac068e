import { asObjects } from '../core/json.ts';
import { messageForModel } from '../core/tool-error.ts';
import { excerpt, ResponsesError, usageError } from '../errors.ts';
import { parseArguments } from '../protocol/calls.ts';
import type { FunctionCall, InputItem } from '../protocol/items.ts';
import { answerText, functionCalls } from '../protocol/output.ts';
import type { ResponseParams } from '../protocol/request.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { formatIssues, markLongNumbers } from '../schema/json-value.ts';
import type { Decoded, Invalid, PreparedSchema } from '../schema/prepare.ts';
import { answerError, noAnswerError } from './read.ts';

/** The function through which the answer comes, in tool mode. */
export const ANSWER_TOOL = 'structured_output';

/** The result of a call whose arguments became the answer. */
export const ANSWER_RECORDED = '{"recorded":true}';

/** Offers the function and asks the model to use it. It is not forced, since servers ignore `tool_choice`. */
export function withAnswerTool(params: ResponseParams, { jsonSchema, strict }: PreparedSchema): ResponseParams {
  const tools = params.tools ?? [];
  if (tools.some((tool) => 'name' in tool && tool.name === ANSWER_TOOL)) {
    throw usageError(`Tool mode adds a function named ${ANSWER_TOOL}. Rename yours.`);
  }
  const description = 'Delivers your final answer. The arguments are the answer.';
  const request = `Give your final answer by calling the ${ANSWER_TOOL} function. An answer in prose does not count.`;
  const choice = params.tool_choice;
  const isList = typeof choice === 'object' && choice?.type === 'allowed_tools';
  return {
    ...params,
    ...(isList && {
      tool_choice: { ...choice, tools: [...asObjects(choice.tools), { type: 'function', name: ANSWER_TOOL }] },
    }),
    instructions: params.instructions ? `${params.instructions}\n\n${request}` : request,
    tools: [...tools, { type: 'function', name: ANSWER_TOOL, description, parameters: jsonSchema, strict }],
  };
}

export function isAnswerCall(item: InputItem): item is FunctionCall {
  return item.type === 'function_call' && item.name === ANSWER_TOOL && !item.namespace;
}

/** Decodes the `arguments` text of any function call. */
export async function decodeArguments<T>(text: string, schema: PreparedSchema<T>): Promise<Decoded<T>> {
  const wireValue = parseArguments(markLongNumbers(text ?? ''));
  return wireValue === undefined ? notJson() : schema.decode(wireValue);
}

/** As `decodeArguments`, but `undefined` when the validator answers asynchronously. */
export function decodeArgumentsSync<T>(text: string, schema: PreparedSchema<T>): Decoded<T> | undefined {
  const wireValue = parseArguments(markLongNumbers(text ?? ''));
  return wireValue === undefined ? notJson() : schema.decodeSync(wireValue);
}

function notJson(): Invalid {
  return { issues: [{ path: [], message: 'Not valid JSON' }] };
}

/** Whether the issue is only the message of what a validator threw, which can be as private as what a tool throws. */
export function isPrivateFault({ cause }: Invalid): boolean {
  const isOurLimit = cause instanceof ResponsesError && cause.kind === 'limit';
  return cause !== undefined && !isOurLimit && messageForModel(cause) === undefined;
}

/** The result that tells the model what to correct. */
export function invalidArgumentsResult(invalid: Invalid): string {
  const faults = isPrivateFault(invalid) ? 'The arguments could not be checked' : formatIssues(invalid.issues);
  return `Error: INVALID_ARGS. ${faults}. Call the function again with these corrected.`;
}

/** The error for a finished response that has no call to the answer tool. Prose is never parsed in its place. */
export function answerToolNotCalledError(response: ModelResponse): ResponsesError {
  const prose = answerText(response).trim();
  if (prose === '' || functionCalls(response).length > 0) return noAnswerError(response);
  const message = `The model wrote "${excerpt(prose, 80)}" instead of calling ${ANSWER_TOOL}. Check that the model can call functions, or pass tool_choice: 'required'.`;
  return answerError(response, message, { kind: 'invalid_output', issues: [{ path: [], message: 'No answer' }] });
}
