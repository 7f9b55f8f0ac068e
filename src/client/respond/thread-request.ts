import type { ResponseParams } from '../../protocol/request.ts';
import type { Serializer } from '../call/request-json.ts';

/** What a thread gives with the request of a step, so that a long history is not worked through again for each step. */
export interface ThreadRequest {
  /** See `ModelRequest.paramsFor`. */
  paramsFor(client: { baseURL: string }): ResponseParams;
  /** A copy of the parameters that middleware is free to change. */
  lend(params: ResponseParams): ResponseParams;
  /** What middleware has passed on, with the thread's own items in place of unchanged copies, and copies of all others. */
  reclaim(params: ResponseParams): ResponseParams;
  serialize: Serializer;
  /** Gets the cancelling of a background response that was aborted, so that the turn can wait for it. It never rejects. */
  onCancelling?: ((cancelling: Promise<void>) => void) | undefined;
}
