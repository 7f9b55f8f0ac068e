import type { WarningHandler } from '../../core/warning.ts';
import { ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { adviceOnFields } from '../call/mistakes.ts';

/** Throws if a reply shows that the server answered without the history that `previous_response_id` stands for. */
export function checkReply(params: ResponseParams, response: ModelResponse): void {
  if (!params.previous_response_id || response.previous_response_id) return;
  if (response.previous_response_id === undefined && (response.store !== false || params.store === false)) return;
  throw new ResponsesError(
    'The server ignored previous_response_id, so the model did not see the earlier turns. Send the whole history in `input`, as Thread does.',
    { kind: 'failed', code: 'previous_response_ignored', partial: response, http: response.http },
  );
}

/** Warns of parameters that the server took, but may have answered without. */
export function warnOfIgnoredParams(params: ResponseParams, warn: WarningHandler): void {
  const advice = adviceOnFields(params);
  if (advice) warn({ code: 'chat_field', message: advice });
}
