import { messageOf, ResponsesError } from '../errors.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { RELAYED_MESSAGES } from '../stream/accumulate/relayed-failure.ts';
import type { FailureOutline } from '../transcript/updates.ts';
import { ERROR_CODES } from './allowed.ts';

/** The failures that a page can act on, and that the sentence for their kind would not fit. */
const MESSAGES_BY_CODE = new Map([
  ['already_claimed', 'This was already decided somewhere else. Reload to see what came of it.'],
  ['not_waiting', 'This no longer waits for a decision. Reload to see what came of it.'],
  ['already_sent', 'This message was sent already. Reload to see what came of it.'],
  ['invalid_body', 'This could not be sent. Check that the message is not empty, and that its files are allowed.'],
  ['message_too_large', 'The message is too large. Send less text, or smaller files.'],
  ['context_length_exceeded', 'The conversation is too long for the model.'],
  ['turn_running', 'An answer is still being written. Wait for it, or stop it.'],
  ['turn_lost', 'The server lost track of this answer. Reload to see how far it got.'],
]);

/** All that a page learns of a failure. The status stays behind: a page would take a 401 for the end of its own session. */
export function outlineOf(error: ResponsesError): FailureOutline {
  const { kind, retryable, retryAfterMs, contextOverflow } = error;
  const code = contextOverflow ? 'context_length_exceeded' : (error.code ?? '');
  return {
    message: MESSAGES_BY_CODE.get(code) ?? RELAYED_MESSAGES[kind],
    code: ERROR_CODES.has(code) || MESSAGES_BY_CODE.has(code) ? code : undefined,
    kind,
    retryable,
    retry_after_ms: retryAfterMs,
  };
}

export function asResponsesError(thrown: unknown, partial?: ModelResponse): ResponsesError {
  if (thrown instanceof ResponsesError) return thrown;
  return new ResponsesError(`The response could not be relayed: ${messageOf(thrown)}`, {
    kind: 'failed',
    cause: thrown,
    partial,
  });
}
