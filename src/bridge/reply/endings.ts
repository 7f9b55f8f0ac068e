import { asObject, type JsonObject } from '../../core/json.ts';
import { excerpt } from '../../errors.ts';
import { reportedError } from '../failures.ts';
import { asString } from './values.ts';

/** Why a model stopped, when it did not fail. */
export type Ending = 'completed' | 'max_output_tokens' | 'context_window' | 'content_filter';

const UNSTATED = /^(?:|null|none|unknown|(?:finish_reason_)?unspecified)$/i;
const OUT_OF_TOKENS = /^(?:length|max_(?:output_|completion_|new_)?tokens|token_limit)$/i;
const OUT_OF_CONTEXT = /^(?:model_length|(?:model_)?context_(?:window|length)_exceeded)$/i;
const FILTERED = /^(?:content_filter|sensitive|safety|recitation|prohibited_content|refusal|blocklist|spii|guardrail)/i;
const BROKE_OFF = /error|abort|cancel|timeout|malformed|repetition|insufficient_system_resource/i;
const FINISHED = /^(?:stop|eo[stg]|end|tool[_-]?(?:call|use)|function[_-]?call|complete|finish|done|normal|success)/i;

/** Throws the failure that a chunk reports, if any. Groq puts the reason for an early stop in a field of its own. */
export function throwIfFailed(chunk: JsonObject): void {
  if (chunk.error || chunk.object === 'error' || chunk.type === 'error') throw reportedError(chunk);
  const { error } = asObject(chunk.x_groq);
  if (error) throw reportedError({ error });
}

/** The ending that a choice states, if any. Throws for an abnormal one, and for one that is not known to be normal. */
export function endingOf(choice: JsonObject): Ending | undefined {
  const stated = asString(choice.finish_reason).trim();
  if (UNSTATED.test(stated)) return undefined;
  // OpenRouter can say `stop` or `tool_calls` where its provider, in `native_finish_reason`, said something worse.
  for (const reason of [stated, asString(choice.native_finish_reason)]) {
    if (OUT_OF_TOKENS.test(reason)) return 'max_output_tokens';
    if (OUT_OF_CONTEXT.test(reason)) return 'context_window';
    if (FILTERED.test(reason)) return 'content_filter';
    if (BROKE_OFF.test(reason)) throw abnormalStop(reason);
  }
  // vLLM keeps this sign even when a call makes it say `tool_calls`.
  if (choice.stop_reason === 'repetition_detected') throw abnormalStop('repetition');
  if (FINISHED.test(stated)) return 'completed';
  throw abnormalStop(stated);
}

function abnormalStop(reason: string): Error {
  return reportedError({ message: `The model stopped with finish_reason "${excerpt(reason)}".` });
}
