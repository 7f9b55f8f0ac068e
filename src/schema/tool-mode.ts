import { excerpt, type ResponsesError } from '../errors.ts';
import type { FunctionCall, OutputItem } from '../protocol/items.ts';
import { tryParseJson } from '../protocol/json.ts';
import { answerText, functionCalls } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { FunctionTool } from '../protocol/tools.ts';
import { answerError, cutShortError, noAnswerError } from './answer.ts';
import { formatIssues } from './json-value.ts';
import type { Decoded, PreparedSchema } from './prepare.ts';

/** The function through which the answer comes, on servers that ignore `text.format`. */
export const ANSWER_TOOL = 'structured_output';

/** The result of a call whose arguments became the answer. */
export const ANSWER_RECORDED = '{"recorded":true}';

export function answerTool({ jsonSchema, strict }: PreparedSchema): FunctionTool {
  const description = 'Delivers your final answer. The arguments are the answer.';
  return { type: 'function', name: ANSWER_TOOL, description, parameters: jsonSchema, strict };
}

/** `instructions`, followed by the request to use the tool. It is not forced, since servers ignore `tool_choice`. */
export function withAnswerInstructions(instructions: string | null | undefined): string {
  const request = `Give your final answer by calling the ${ANSWER_TOOL} function. An answer in prose does not count.`;
  return instructions ? `${instructions}\n\n${request}` : request;
}

export function isAnswerCall(item: OutputItem): item is FunctionCall {
  return item.type === 'function_call' && item.name === ANSWER_TOOL && !item.namespace;
}

/** The value of a call's `arguments` text. For a call that has none, some servers send an empty text, and Groq `null`. */
export function parseArguments(text: string): unknown {
  const value = tryParseJson(text.trim() || '{}');
  return value === null ? {} : value;
}

/** Decodes the `arguments` text of any function call. */
export async function decodeArguments<T>(text: string, schema: PreparedSchema<T>): Promise<Decoded<T>> {
  const wireValue = parseArguments(text);
  return wireValue === undefined ? { issues: [{ path: [], message: 'Not valid JSON' }] } : schema.decode(wireValue);
}

/** The result that tells the model what to correct. */
export function invalidArgumentsResult({ issues = [] }: Decoded<unknown>): string {
  return `Error: INVALID_ARGS. ${formatIssues(issues)}. Call the function again with these corrected.`;
}

/** The error for a finished response that has no call to the answer tool. Prose is never parsed in its place. */
export function answerToolNotCalledError(response: ModelResponse, maxOutputTokens?: number | null): ResponsesError {
  // llama.cpp returns a call that was cut inside its name as text.
  const limit = maxOutputTokens ?? response.max_output_tokens;
  if (limit && (response.usage?.output_tokens ?? 0) >= limit) {
    return cutShortError(response, `The model used all ${limit} output tokens before calling ${ANSWER_TOOL}`);
  }
  const prose = answerText(response).trim();
  if (prose === '' || functionCalls(response).length > 0) return noAnswerError(response);
  const message = `The model wrote "${excerpt(prose, 80)}" instead of calling ${ANSWER_TOOL}. Check that the model can call functions, or pass tool_choice: 'required'.`;
  return answerError(response, message, { kind: 'invalid_output', issues: [{ path: [], message: 'No answer' }] });
}
