/** Something that did not stop the call, but that its author should know. */
export interface Warning {
  /** A stable name to branch on. Later releases may add more. */
  code:
    | 'unexpected_field'
    | 'previous_response_ignored'
    | 'chat_field'
    | 'hook_failed'
    | 'history_repaired'
    | 'history_resent'
    | 'mcp_tool_missing'
    | 'not_bridged'
    | 'list_cut_short'
    | 'resume_position_lost'
    | (string & {});
  /** What happened and what to do about it. */
  message: string;
}

/** Receives warnings. */
export type WarningHandler = (warning: Warning) => void;
