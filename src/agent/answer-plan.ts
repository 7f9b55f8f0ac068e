import { excerpt, usageError } from '../errors.ts';
import type { ResponseParams } from '../protocol/request.ts';
import { textFormat } from '../schema/answer.ts';
import { type PreparedSchema, prepareSchema } from '../schema/prepare.ts';
import { ANSWER_TOOL, answerTool, withAnswerInstructions } from '../schema/tool-mode.ts';
import type { AnswerMode } from '../schema/types.ts';
import type { AnswerOptions } from './options.ts';

/** How a turn asks for a value of a schema. */
export interface AnswerPlan {
  schema: PreparedSchema;
  mode: AnswerMode;
  /** The thread's request fields, with the request for the value added. */
  params: ResponseParams;
}

export function planAnswer(
  params: ResponseParams,
  { schema: given, mode = 'text', strict }: AnswerOptions,
): AnswerPlan {
  if (mode !== 'text' && mode !== 'tool') throw usageError(`mode is "${excerpt(String(mode))}". Use 'text' or 'tool'.`);
  const schema = prepareSchema(given, { strict });
  if (mode === 'text')
    return { schema, mode, params: { ...params, text: { ...params.text, format: textFormat(schema) } } };
  const { tools = [], instructions } = params;
  if (tools.some((tool) => 'name' in tool && tool.name === ANSWER_TOOL)) {
    throw usageError(`Tool mode adds a function named ${ANSWER_TOOL}. Rename yours.`);
  }
  const asking = { instructions: withAnswerInstructions(instructions), tools: [...tools, answerTool(schema)] };
  return { schema, mode, params: { ...params, ...asking } };
}
