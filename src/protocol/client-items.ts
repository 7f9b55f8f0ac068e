import type { InputPart } from './content.ts';
import type { CallBase, Execution, ItemBase, ProgrammableCall } from './item-base.ts';
import type { Open } from './open.ts';
import type { ShellEnvironment, Tool } from './tools.ts';

/** The model asks you to run a function. Answer with a `function_call_output`. */
export interface FunctionCall extends ProgrammableCall {
  type: 'function_call';
  /** The function to run. */
  name: string;
  /** JSON text. The model wrote it, so it can be invalid or cut off. */
  arguments: string;
  /** The `namespace` tool that the function belongs to. */
  namespace?: string;
  /** Whether the model carries on without waiting for the result. */
  async?: boolean;
}

/** The result of a function call. */
export interface FunctionCallOutput extends ItemBase, Pick<ProgrammableCall, 'caller'> {
  type: 'function_call_output';
  /** The `call_id` of the call that this answers. */
  call_id?: string | null;
  /** Text or parts. An object has to be serialised first. */
  output: string | readonly InputPart[];
  /** The function that ran. */
  name?: string | null;
  /** The `namespace` tool that the function belongs to. */
  namespace?: string | null;
}

/** The model calls a tool that takes free text. Answer with a `custom_tool_call_output`. */
export interface CustomToolCall extends ProgrammableCall {
  type: 'custom_tool_call';
  /** The tool to run. */
  name: string;
  /** The text for the tool. */
  input: string;
  /** The `namespace` tool that the tool belongs to. */
  namespace?: string;
  /** Whether the model carries on without waiting for the result. */
  async?: boolean;
}

/** The result of a custom tool call. */
export interface CustomToolCallOutput extends ProgrammableCall {
  type: 'custom_tool_call_output';
  /** Text or parts. */
  output: string | readonly InputPart[];
}

interface PointerAction {
  /** Pixels from the left edge. */
  x: number;
  /** Pixels from the top edge. */
  y: number;
  /** Keys held down meanwhile. */
  keys?: string[] | null;
}

/** One thing to do with the screen, mouse or keyboard. */
export type ComputerAction =
  | (PointerAction & { type: 'click'; button: Open<'left' | 'right' | 'wheel' | 'back' | 'forward'> })
  | (PointerAction & { type: 'double_click' })
  | (PointerAction & { type: 'move' })
  | (PointerAction & { type: 'scroll'; scroll_x: number; scroll_y: number })
  | { type: 'drag'; path: { x: number; y: number }[]; keys?: string[] | null }
  | { type: 'keypress'; keys: string[] }
  | { type: 'type'; text: string }
  | { type: 'screenshot' }
  | { type: 'wait' };

/** A risk that a person should accept before a computer action runs. */
export interface SafetyCheck {
  /** Names the check when it is acknowledged. */
  id: string;
  /** The kind of risk. */
  code?: string | null;
  /** The risk, in words. */
  message?: string | null;
}

/** The model asks you to operate a computer. Answer with a `computer_call_output`. */
export interface ComputerCall extends CallBase {
  type: 'computer_call';
  /** A single action. */
  action?: ComputerAction;
  /** Several actions, in order. */
  actions?: ComputerAction[];
  /** Risks to acknowledge in the result. */
  pending_safety_checks?: SafetyCheck[];
}

/** The screen after a computer call. */
export interface ComputerCallOutput extends CallBase {
  type: 'computer_call_output';
  /** The screenshot, as a URL or an upload. */
  output: { type: 'computer_screenshot'; image_url?: string; file_id?: string };
  /** The pending checks that were accepted. */
  acknowledged_safety_checks?: SafetyCheck[] | null;
}

/** Shell commands. In a local environment, run them and answer with a `shell_call_output`. */
export interface ShellCall extends ProgrammableCall {
  type: 'shell_call';
  /** The commands in order, with limits on their time and output. */
  action: { commands: string[]; timeout_ms?: number | null; max_output_length?: number | null };
  /** Where the commands run. */
  environment?: ShellEnvironment | null;
}

/** What one shell command did. */
export interface ShellOutput {
  /** Its standard output. */
  stdout: string;
  /** Its standard error. */
  stderr: string;
  /** How it ended. Absent while its output is still streaming. */
  outcome?: { type: 'exit'; exit_code: number } | { type: 'timeout' };
  /** Who ran it, on servers that record it. */
  created_by?: string;
}

/** The result of a shell call. */
export interface ShellCallOutput extends ProgrammableCall {
  type: 'shell_call_output';
  /** One entry per command. */
  output: ShellOutput[];
  /** The call's limit on output, repeated. */
  max_output_length?: number | null;
}

/** One command for the older `local_shell` tool. Answer with a `local_shell_call_output`. */
export interface LocalShellCall extends CallBase {
  type: 'local_shell_call';
  /** The program with its arguments, and how to run it. */
  action: {
    type: 'exec';
    command: string[];
    env?: Record<string, string>;
    timeout_ms?: number | null;
    user?: string | null;
    working_directory?: string | null;
  };
}

/** The result of a local shell call. */
export interface LocalShellCallOutput extends ItemBase {
  type: 'local_shell_call_output';
  /** The call that this answers, for servers that do not go by `id`. */
  call_id?: string;
  /** What the command printed. */
  output: string;
}

/** The model asks you to change a file. Answer with an `apply_patch_call_output`. */
export interface ApplyPatchCall extends ProgrammableCall {
  type: 'apply_patch_call';
  /** The file and the change. */
  operation:
    | { type: 'create_file'; path: string; diff: string }
    | { type: 'update_file'; path: string; diff: string }
    | { type: 'delete_file'; path: string };
}

/** The result of a patch. */
export interface ApplyPatchCallOutput extends ProgrammableCall {
  type: 'apply_patch_call_output';
  /** Whether the change was made. */
  status: Open<'completed' | 'failed'>;
  /** A log or an error for the model to read. */
  output?: string | null;
}

/** The model looks for tools. With client execution, answer with a `tool_search_output`. */
export interface ToolSearchCall extends ItemBase {
  type: 'tool_search_call';
  /** Pairs the search with its result. Null when the server runs it. */
  call_id?: string | null;
  /** Which side runs the search. */
  execution?: Execution;
  /** The query, already parsed. */
  arguments: unknown;
}

/** The tools that a search found. */
export interface ToolSearchOutput extends ItemBase {
  type: 'tool_search_output';
  /** The search that this answers. */
  call_id?: string | null;
  /** Which side ran the search. */
  execution?: Execution;
  /** Definitions that the model can now call. */
  tools: readonly Tool[];
}

/** An MCP call waits for consent. Answer with an `mcp_approval_response`. */
export interface McpApprovalRequest extends ItemBase {
  type: 'mcp_approval_request';
  /** What the answer quotes as `approval_request_id`. */
  id: string;
  /** The MCP server, by the label that its tool gave it. */
  server_label: string;
  /** The tool to be called. */
  name: string;
  /** Its arguments, as JSON text. */
  arguments: string;
}

/** Consent to an MCP call, or its denial. */
export interface McpApprovalResponse extends ItemBase {
  type: 'mcp_approval_response';
  /** The `id` of the request. */
  approval_request_id: string;
  /** Whether the call may run. */
  approve: boolean;
  /** Why, for the model to read. */
  reason?: string | null;
}
