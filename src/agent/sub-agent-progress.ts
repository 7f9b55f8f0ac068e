import type { JsonValue, ToolCallView } from '../cards/types.ts';

/** One of the sub-agent's own calls. */
interface InnerCall {
  /** Names the call, as a turn's events do. */
  key: string;
  /** The name of its tool. */
  name: string;
}

/** The `subAgent` of a `tool.progress` event: a piece of its text, or news of one of its calls. */
export type SubAgentProgress =
  | { type: 'text'; text: string }
  | (InnerCall & { type: 'tool.call'; view: ToolCallView })
  | (InnerCall & { type: 'tool.progress'; data: JsonValue })
  | (InnerCall & { type: 'tool.result'; isError: boolean });
