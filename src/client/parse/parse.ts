import { isObject } from '../../core/json.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { AnswerMode, InferInput, InferOutput, Schema } from '../../schema/types.ts';
import { checkParams } from '../call/mistakes.ts';
import { createResponse } from '../respond/create.ts';
import type { Settings } from '../settings/settings.ts';
import type { ParseAttempt } from './parse-attempt.ts';

/** A request for a value of a schema. */
export interface ParseParams<S extends Schema = Schema> extends ResponseParams {
  /** What the answer must be: a zod 4 or ArkType schema, `{ validator, jsonSchema }`, or plain JSON Schema. */
  schema: S;
  /** Use `tool` for servers that ignore `text.format`, such as llama.cpp. Default: `text`. */
  mode?: AnswerMode;
  /** `false` sends the schema as it is, for shapes that strict mode cannot express. Default: `true`. */
  strict?: boolean;
  /** In tool mode, how many times an invalid answer goes back to the model with its issues. Default: 2. */
  maxCorrections?: number;
}

/** A response with its answer as a validated value. */
export interface ParsedResponse<T = unknown> extends ModelResponse {
  /** The answer, after the schema's defaults and transforms. */
  output_parsed: T;
}

/** Loads the schema code, which a program that never parses should not pay for, and plans the first request. */
export function planParse<S extends Schema>(
  params: ParseParams<S>,
): Promise<ParseAttempt<InferOutput<S>, InferInput<S>>> {
  checkParams(isObject(params) ? { ...params, schema: undefined } : params);
  // The caller is free to go on adding to its history while this waits.
  const copy = { ...params, input: Array.isArray(params.input) ? [...params.input] : params.input };
  return import('./parse-attempt.ts').then(({ firstAttempt }) => firstAttempt(copy));
}

export async function parseResponse<S extends Schema>(
  settings: Settings,
  params: ParseParams<S>,
): Promise<ParsedResponse<InferOutput<S>>> {
  for (let attempt = await planParse(params); ; ) {
    const verdict = await attempt.judge(await createResponse(settings, attempt.request));
    if (verdict.parsed) return verdict.parsed;
    attempt = verdict.correction;
  }
}
