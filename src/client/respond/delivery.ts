import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';

/** Looks at a response when it opens and when it has ended, and throws if it must not be used. */
export type Check = (response: ModelResponse) => void;

/** How a caller gets its responses: as one object, or as events that it shows. */
export interface Delivery {
  send(params: ResponseParams, check: Check): Promise<ModelResponse>;
  /** Gets a response of which the caller sees nothing. */
  sendUnseen(params: ResponseParams, check: Check): Promise<ModelResponse>;
  /** Shows a response that came unseen. */
  show?(response: ModelResponse): Promise<ModelResponse>;
  /** Whether the caller has seen any output. Another request would then show a second answer. */
  readonly hasShownOutput?: boolean;
  /** See `Stage.amendEnding`. */
  amendEnding?(response: ModelResponse | undefined): void;
}
