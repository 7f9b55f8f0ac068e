import { asIndex, asObjects, type JsonObject, sizeOf } from '../../../core/json.ts';
import { ResponsesError } from '../../../errors.ts';
import type { ResponseParams } from '../../../protocol/request.ts';
import type { ModelResponse } from '../../../protocol/response.ts';
import { callForJson, readJson } from '../../call/json-call.ts';
import type { Settings } from '../../settings/settings.ts';
import { showsNoTraits, type Traits } from '../server-traits.ts';
import type { InputMeter } from './input-meter.ts';

/** The smallest window in use is 2,048 tokens, and whole messages are dropped, so a cut input fills most of that. */
const LEAST_CUT_INPUT = 1500;

const WINDOW_TIMEOUT_MS = 2000;

interface Evidence {
  params: ResponseParams;
  response: ModelResponse;
  traits: Traits;
  meter: InputMeter;
  settings: Settings;
  fromThread: boolean;
}

/** Whether a response's usage could show a cut at all. Most cannot, and need no `inputCutError`. */
export function mayShowCut(params: ResponseParams, response: ModelResponse, { windowsPath }: Traits): boolean {
  const { read, cached } = tokensOf(response);
  if (!read || params.truncation === 'auto' || showsNoTraits(response)) return false;
  return windowsPath !== undefined || (!params.context_management?.length && cached === 0 && read >= LEAST_CUT_INPUT);
}

/** The error for a response that `mayShowCut`, if its usage shows that the server silently left out a part of the input. */
export async function inputCutError(evidence: Evidence): Promise<ResponsesError | undefined> {
  const { params, response, traits, meter, settings, fromThread } = evidence;
  const { windowsPath } = traits;
  const { read, cached } = tokensOf(response);
  const situation = { model: response.model, isOneServer: windowsPath !== undefined, fromThread };
  const { least, leastKept, isPlain, accept } = meter.measure(params, situation);
  const isShort = read + cached < least;
  let isCut = isShort && read >= LEAST_CUT_INPUT;
  // Usage alone cannot tell in two cases. One long message is cut to exactly the window, which can be a small loss.
  // And when a long message is dropped whole, what is left can be as little as a stub would report.
  const isInDoubt = isShort ? read >= leastKept() : isPlain && isRound(read);
  if (!isCut && isInDoubt && windowsPath && sizeOf(params) > LEAST_CUT_INPUT) {
    const window = await windowOf(response.model, windowsPath, settings);
    isCut = window !== undefined && (isShort || read === window);
  }
  if (!isCut) return void accept(read);

  const remedy = windowsPath ? 'raise OLLAMA_CONTEXT_LENGTH' : 'use a larger context window';
  return new ResponsesError(
    `${traits.name} read only ${read} tokens of a longer input, so the model answered without a part of it. Shorten the input, ${remedy}, or accept the loss with truncation: 'auto'. The answer is in error.partial.`,
    {
      kind: 'failed',
      code: 'input_truncated',
      param: 'input',
      contextOverflow: true,
      partial: response,
      http: response.http,
    },
  );
}

/** Some gateways leave cached tokens out of `input_tokens`. */
function tokensOf({ usage }: ModelResponse): { read: number; cached: number } {
  const details = usage?.input_tokens_details;
  const cached = (asIndex(details?.cached_tokens) ?? 0) + (asIndex(details?.cache_write_tokens) ?? 0);
  return { read: asIndex(usage?.input_tokens) ?? 0, cached };
}

/** Whether someone might have chosen this number for a window. */
function isRound(tokens: number): boolean {
  return tokens % 512 === 0 || tokens % 1000 === 0;
}

/** The window of a model that has just answered, if the server will tell. */
async function windowOf(model: unknown, path: string, settings: Settings): Promise<number | undefined> {
  const base = { ...settings.base, path: settings.base.path.replace(/\/v1$/, '') };
  const once = { ...settings, base, maxRetries: 0, timeoutMs: WINDOW_TIMEOUT_MS, idleTimeoutMs: WINDOW_TIMEOUT_MS };
  try {
    const { models } = await callForJson(once, { method: 'GET', path }, (text) =>
      readJson<JsonObject>(text, 'a list of models', () => true),
    );
    const names = [`${model}`.toLowerCase(), `${model}:latest`.toLowerCase()];
    return asIndex(asObjects(models).find(({ name }) => names.includes(String(name).toLowerCase()))?.context_length);
  } catch (error) {
    // A proxy may pass on nothing but `/v1`. That is no reason to fail an answer.
    if (error instanceof ResponsesError && error.kind !== 'aborted') return undefined;
    throw error;
  }
}
