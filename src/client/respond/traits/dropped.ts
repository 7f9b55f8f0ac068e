import { asObjects } from '../../../core/json.ts';
import { excerpt, ResponsesError } from '../../../errors.ts';
import type { ResponseParams } from '../../../protocol/request.ts';
import type { ModelResponse } from '../../../protocol/response.ts';
import type { Traits } from '../server-traits.ts';

const SEND_THE_HISTORY =
  'so the model did not see the earlier turns. Send the whole history in `input`, as Thread does.';

/** The error for a part of `params` that did not reach the model and that no mend makes up for. The first event can show it. */
export function droppedPartError(
  params: ResponseParams,
  response: ModelResponse,
  traits: Traits,
): ResponsesError | undefined {
  const error = (code: string, param: string, message: string): ResponsesError =>
    new ResponsesError(`${traits.name} ${message}`, {
      kind: 'failed',
      code,
      param,
      partial: response,
      http: response.http,
    });

  // A server that stores responses need not repeat either field, so a missing one counts only beside another sign.
  const { previous_response_id: previous, conversation, store } = response;
  if (params.previous_response_id && !previous) {
    const isIgnored = traits.keepsNoState || previous !== undefined || (store === false && params.store !== false);
    if (isIgnored)
      return error(
        'previous_response_ignored',
        'previous_response_id',
        `ignored previous_response_id, ${SEND_THE_HISTORY}`,
      );
  }
  if (params.conversation && !conversation && (traits.keepsNoState || conversation === null || store === false)) {
    return error('conversation_ignored', 'conversation', `ignored \`conversation\`, ${SEND_THE_HISTORY}`);
  }

  if (!traits.onlyFunctions || params.tool_choice === 'none') return undefined;
  const dropped = asObjects(params.tools).find(({ type }) => type !== 'function');
  if (!dropped) return undefined;
  const remedy =
    dropped.type === 'custom'
      ? 'Offer it as a function with one string argument, or use a Thread, which does that for you.'
      : 'Leave it out, offer functions in its place, or use a server that has it.';
  return error(
    'tool_ignored',
    'tools',
    `has only function tools, so the model could not use the ${excerpt(String(dropped.type), 40)} tool. ${remedy}`,
  );
}
