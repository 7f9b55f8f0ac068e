import { isObject, type JsonObject } from '../../core/json.ts';
import { type ErrorKind, ResponsesError } from '../../errors.ts';
import { readServerError } from '../../protocol/server-error.ts';

/** The `error.type` by which a relay says that the failure happened behind it. */
export const RELAY_ERROR = 'relay_error';

/** What a relay says of each kind of failure. None tells anything of the server behind it. */
export const RELAYED_MESSAGES: Record<ErrorKind, string> = {
  usage: 'The request to the model was not valid.',
  http: "The model's server refused the request.",
  connection: "The connection to the model's server failed.",
  timeout: 'The model took too long to answer.',
  aborted: 'The answer was stopped.',
  failed: 'The model failed to finish its answer.',
  truncated: 'The answer was cut off.',
  protocol: "The model's answer could not be read.",
  limit: 'The answer was too large.',
  refused: 'The model declined to answer.',
  incomplete: 'The model stopped before its answer was whole.',
  invalid_output: 'The answer was not in the form asked for.',
  callback: 'The application could not finish the answer.',
  budget: 'The spending limit does not allow another answer.',
};

/** The failure in an `error` event, if a relay wrote it. */
export function readRelayedFailure({ error }: JsonObject): ResponsesError | undefined {
  if (!isObject(error) || error.type !== RELAY_ERROR || !isErrorKind(error.kind)) return undefined;
  const {
    message = RELAYED_MESSAGES[error.kind],
    code,
    contextOverflow,
  } = readServerError({ ...error, type: undefined });
  return new ResponsesError(message, {
    kind: error.kind,
    retryable: error.retryable === true,
    code,
    contextOverflow,
    retryAfterMs: typeof error.retry_after_ms === 'number' ? error.retry_after_ms : undefined,
  });
}

function isErrorKind(value: unknown): value is ErrorKind {
  return typeof value === 'string' && Object.hasOwn(RELAYED_MESSAGES, value);
}
