import { amendError, type ResponsesError } from '../../errors.ts';

/** Something that a request does and that must not happen twice. */
export interface LastingEffect {
  /** For messages, such as "The items may have been added". */
  clause: string;
  /** Whether it comes only of a response that was accepted, so that a server that reports its own failure has not done it. */
  needsSuccess?: boolean;
}

/** The error as it is if the request surely had no effect. Otherwise one that is not `retryable`, and says why. */
export function unlessRepeatable(error: ResponsesError, effect: LastingEffect | undefined): ResponsesError {
  if (!effect || error.mayHaveHadEffect) return error;
  // After these the client would send the request again, or a middleware would send it to another server.
  const invitesResending = error.retryable || error.outOfQuota || error.kind === 'connection';
  if (!invitesResending || !mayHaveHadEffect(error, effect)) return error;
  const note = `${effect.clause} all the same, so the request was not sent again.`;
  return amendError(error, { retryable: false, mayHaveHadEffect: true }, `${error.message} ${note}`);
}

/** Most statuses say that the job was turned away. A 500 can come halfway through it, and a gateway cannot know. */
function mayHaveHadEffect(error: ResponsesError, { needsSuccess }: LastingEffect): boolean {
  const { status, kind, partial } = error;
  // A response that had opened was taken on, however it ended.
  if (partial?.id || partial?.output.length) return true;
  if (status === undefined) return kind === 'failed' ? !needsSuccess : !error.unsent;
  return status === 502 || status === 504 || (status >= 520 && status <= 524) || (status === 500 && !needsSuccess);
}
