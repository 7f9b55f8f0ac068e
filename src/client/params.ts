import { usageError } from '../errors.ts';
import { isObject } from '../protocol/json.ts';
import type { ResponseParams } from '../protocol/request.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { WarningHandler } from '../protocol/warning.ts';

/** Refuses Chat Completions habits, which some servers would ignore without a word. Other unknown fields are sent. */
export function checkParams(params: unknown): void {
  if (!isObject(params)) throw usageError("The parameters must be an object, such as { model, input: 'Hello' }.");
  if (params.messages !== undefined && params.input === undefined) {
    throw usageError('`messages` belongs to Chat Completions. Pass the same list as `input`.');
  }
  const wrapped = Array.isArray(params.tools)
    ? params.tools.findIndex((tool) => isObject(tool) && isObject(tool.function) && tool.name === undefined)
    : -1;
  if (wrapped >= 0) {
    throw usageError(
      `tools[${wrapped}] has the Chat Completions shape. Drop the \`function\` wrapper: { type: 'function', name, description, parameters }.`,
    );
  }
}

/** The parameters as they are sent: as given, except that llama.cpp wants an assistant message to name its type. */
export function requestBody<Params extends Pick<ResponseParams, 'input'>>(params: Params): Params {
  const { input } = params;
  if (!Array.isArray(input) || !input.some(isUntypedAnswer)) return params;
  return { ...params, input: input.map((item) => (isUntypedAnswer(item) ? { ...item, type: 'message' } : item)) };
}

function isUntypedAnswer(item: unknown): boolean {
  return isObject(item) && item.role === 'assistant' && item.type == null;
}

/** What a request with these parameters must not do twice. */
export function lastingEffectOf(params: ResponseParams): string | undefined {
  return params.background === true ? 'The background response may have been created' : undefined;
}

/** Whether a reply shows that the server answered without the history that `previous_response_id` stands for. */
export function ignoredPreviousResponse(params: ResponseParams, response: ModelResponse): boolean {
  if (!params.previous_response_id || response.previous_response_id) return false;
  return response.previous_response_id !== undefined || (response.store === false && params.store !== false);
}

export function warnOfLostHistory(params: ResponseParams, response: ModelResponse, warn: WarningHandler): void {
  if (!ignoredPreviousResponse(params, response)) return;
  warn({
    code: 'previous_response_ignored',
    message:
      'The server ignored previous_response_id, so the model did not see the earlier turns. Send the whole history in `input`, as Thread does.',
  });
}
