import { isObject } from '../../core/json.ts';
import type { InferInput, InferOutput, Schema } from '../../schema/types.ts';
import { checkParams } from '../call/mistakes.ts';
import { createResponse } from '../respond/create.ts';
import type { Settings } from '../settings/settings.ts';
import type { ParseAttempt } from './parse-attempt.ts';
import type { ParsedResponse, ParseParams } from './types.ts';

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
