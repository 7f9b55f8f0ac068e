import type { WarningHandler } from '../../core/warning.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { adviceOnFields } from '../call/mistakes.ts';

/** Whether a reply shows that the server answered without the history that `previous_response_id` stands for. */
export function ignoredPreviousResponse(params: ResponseParams, response: ModelResponse): boolean {
  if (!params.previous_response_id || response.previous_response_id) return false;
  return response.previous_response_id !== undefined || (response.store === false && params.store !== false);
}

/** Warns of parameters that the server took, but may have answered without. */
export function warnOfIgnoredParams(params: ResponseParams, response: ModelResponse, warn: WarningHandler): void {
  const advice = adviceOnFields(params);
  if (advice) warn({ code: 'chat_field', message: advice });
  if (!ignoredPreviousResponse(params, response)) return;
  warn({
    code: 'previous_response_ignored',
    message:
      'The server ignored previous_response_id, so the model did not see the earlier turns. Send the whole history in `input`, as Thread does.',
  });
}
