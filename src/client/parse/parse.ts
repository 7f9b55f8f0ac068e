import { copyData, isObject } from '../../core/json.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { InferInput, InferOutput, Schema } from '../../schema/types.ts';
import { lazyModule } from '../../transport/lazy-module.ts';
import { checkParams } from '../call/mistakes.ts';
import type { Responder } from '../respond/responder.ts';
import type { ParseAttempt } from './parse-attempt.ts';
import type { ParsedResponse, ParseParams } from './types.ts';

const loadAttempts = /* @__PURE__ */ lazyModule(() => import('./parse-attempt.ts'));

/** Loads the schema code, which a program that never parses should not pay for, and plans the first request. */
export function planParse<S extends Schema>(
  params: ParseParams<S>,
): Promise<ParseAttempt<InferOutput<S>, InferInput<S>>> {
  checkParams(isObject(params) ? { ...params, schema: undefined } : params);
  // The caller is free to change its own objects while this waits.
  const copy = { ...copyData({ ...params, schema: undefined }), schema: schemaAsItIs(params.schema) };
  return loadAttempts().then(({ firstAttempt }) => firstAttempt(copy));
}

const plainSchemas = new WeakMap<object, { json: string; copy: object }>();

/** A validator cannot change, but plain JSON Schema can. Its copy is kept until it does, since a schema is converted once. */
function schemaAsItIs<S extends Schema>(schema: S): S {
  if (!isObject(schema) || '~standard' in schema || 'validator' in schema) return schema;
  let json: string;
  try {
    json = JSON.stringify(schema);
  } catch {
    // The schema code says what is wrong with it.
    return schema;
  }
  const known = plainSchemas.get(schema);
  const copy = known?.json === json ? known.copy : copyData(schema);
  plainSchemas.set(schema, { json, copy });
  return copy as S;
}

export function parseResponse<S extends Schema>(
  responder: Responder,
  params: ParseParams<S>,
): Promise<ParsedResponse<InferOutput<S>>> {
  return askUntilValid(planParse(params), ({ request }) => responder.create(request));
}

/** Gets a response for each attempt from `ask`, until one holds a valid value. */
export async function askUntilValid<Output, Input>(
  first: Promise<ParseAttempt<Output, Input>>,
  ask: (attempt: ParseAttempt<Output, Input>) => Promise<ModelResponse>,
): Promise<ParsedResponse<Output>> {
  for (let attempt = await first; ; ) {
    const verdict = await attempt.judge(await ask(attempt));
    if (verdict.parsed) return verdict.parsed;
    attempt = verdict.correction;
  }
}
