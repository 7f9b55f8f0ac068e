import type { TurnUpdate } from '../../transcript/updates.ts';
import { turnEncoder } from '../../transcript/wire.ts';

/** One way of writing a turn to a page. */
export interface Protocol {
  /** Beside those of any event stream. */
  headers: Record<string, string>;
  /** Makes the function that gives one page the frames for each update, or `''` if it needs none. */
  encoder(): (update: TurnUpdate) => string;
}

/** The protocols that a turn can be written in. */
export type ProtocolName = 'responses-client';

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  'responses-client': { headers: {}, encoder: turnEncoder },
};
