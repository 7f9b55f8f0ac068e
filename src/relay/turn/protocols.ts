import type { TurnUpdate } from '../../transcript/updates.ts';
import { turnEncoder } from '../../transcript/wire.ts';
import { chatEncoder } from '../ai-sdk/encoder.ts';

/** One way of writing a turn to a page. */
export interface Protocol {
  /** Beside those of any event stream. */
  headers: Record<string, string>;
  /**
   * Makes the function that gives one page the frames for each update, or `''` if it needs none. `isFollower` tells a
   * page that joins a turn from the one whose request began it.
   */
  encoder(page: { isFollower: boolean }): (update: TurnUpdate) => string;
}

/** The protocols that a turn can be written in. */
export type ProtocolName = 'responses-client' | 'ai-sdk';

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  'responses-client': { headers: {}, encoder: turnEncoder },
  'ai-sdk': { headers: { 'x-vercel-ai-ui-message-stream': 'v1' }, encoder: chatEncoder },
};
