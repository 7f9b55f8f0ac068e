import { excerpt, usageError } from '../errors.ts';
import type { ResponseParams } from '../protocol/request.ts';
import { type PreparedSchema, prepareSchema } from '../schema/prepare.ts';
import type { AnswerMode, InferInput, InferOutput, Schema } from '../schema/types.ts';
import { withAnswerTool } from './tool-mode.ts';

/** How to ask for a value of a schema. */
export interface AnswerPlan<Output = unknown, Input = unknown> {
  schema: PreparedSchema<Output, Input>;
  mode: AnswerMode;
  /** The caller's request fields, with the request for the value added. */
  params: ResponseParams;
}

export function planAnswer<S extends Schema>(
  params: ResponseParams,
  { schema: given, mode = 'text', strict }: { schema: S; mode?: AnswerMode; strict?: boolean },
): AnswerPlan<InferOutput<S>, InferInput<S>> {
  if (mode !== 'text' && mode !== 'tool') throw usageError(`mode is "${excerpt(String(mode))}". Use 'text' or 'tool'.`);
  const schema = prepareSchema(given, { strict });
  return { schema, mode, params: mode === 'text' ? withTextFormat(params, schema) : withAnswerTool(params, schema) };
}

function withTextFormat(params: ResponseParams, { jsonSchema: schema, strict }: PreparedSchema): ResponseParams {
  return { ...params, text: { ...params.text, format: { type: 'json_schema', name: 'answer', schema, strict } } };
}
