import type { InputPart } from '../../protocol/content.ts';
import type {
  ApplyPatchCall,
  ComputerCall,
  CustomToolCall,
  FunctionCall,
  InputItem,
  LocalShellCall,
  McpApprovalRequest,
  ShellCall,
  ToolSearchCall,
} from '../../protocol/items.ts';
import { isTyped } from '../../protocol/schemas/fields.ts';
import type { CallRecord, CallResult, ResponseStep } from './steps.ts';

/** A call to a tool that `defineTool` can make. */
export type NamedCall = FunctionCall | CustomToolCall;

/** An item that a server can expect an answer to. */
export type Call =
  NamedCall | McpApprovalRequest | ShellCall | LocalShellCall | ApplyPatchCall | ToolSearchCall | ComputerCall;

export type ToolOutput = string | readonly InputPart[];

/** The type of the item that answers each type of call. */
const RESULT_TYPES: Record<Call['type'], string> = {
  function_call: 'function_call_output',
  custom_tool_call: 'custom_tool_call_output',
  mcp_approval_request: 'mcp_approval_response',
  shell_call: 'shell_call_output',
  local_shell_call: 'local_shell_call_output',
  apply_patch_call: 'apply_patch_call_output',
  tool_search_call: 'tool_search_output',
  computer_call: 'computer_call_output',
};

export const MAX_CALL_ID_LENGTH = 64;

export const CANCELLED = 'The call was cancelled before it returned a result. It may or may not have taken effect.';

export function isNamedCall(item: InputItem): item is NamedCall {
  return item.type === 'function_call' || item.type === 'custom_tool_call';
}

export function isCall(item: InputItem): item is Call {
  return Object.hasOwn(RESULT_TYPES, String(item.type));
}

export function isResult(item: InputItem): boolean {
  return Object.values(RESULT_TYPES).includes(String(item.type));
}

/** Whether the item itself shows that the server ran the tool. */
export function ranOnServer(item: InputItem): boolean {
  if (item.type === 'tool_search_call' || item.type === 'tool_search_output') return item.execution !== 'client';
  if (item.type === 'shell_call') return (item.environment?.type ?? 'local') !== 'local';
  // xAI reports its own searches of X as custom tool calls.
  return item.type === 'custom_tool_call' && callIdOf(item).startsWith('xs_call');
}

/** The id that a call and its result share. */
export function callIdOf(item: InputItem): string {
  if (item.type === 'mcp_approval_response') return idText(item.approval_request_id);
  return idText(item.type !== 'mcp_approval_request' && 'call_id' in item ? item.call_id : item.id);
}

/** An id is kept as the server or the save had it, whatever its type. */
function idText(id: unknown): string {
  return typeof id === 'string' || typeof id === 'number' ? String(id) : '';
}

/** The tool's name, or the type of an item that has none. */
export function nameOf(item: InputItem): string {
  return 'name' in item && typeof item.name === 'string' ? item.name : String(item.type);
}

/** The same for a call as for its result, and for nothing else in one response. */
export function pairKey(item: InputItem): string {
  return `${isCall(item) ? RESULT_TYPES[item.type] : item.type} ${callIdOf(item)}`;
}

/** A stand-in for a `call_id` that is too long, empty or taken. It depends only on the call's place in the thread. */
export function aliasOf(callId: string, position: number, index: number): string {
  return `${callId.replace(/[^\w-]/g, '').slice(0, 40) || 'call'}_${position}_${index}`;
}

export function callAt(step: ResponseStep, { index }: CallRecord): Call {
  // A record is made only for a call, and a restored one is checked.
  return step.items[index] as Call;
}

/** A call's input as the model wrote it. */
export function argumentsOf(call: NamedCall | McpApprovalRequest): string {
  return (call.type === 'custom_tool_call' ? call.input : call.arguments) ?? '';
}

export function outputItem(call: NamedCall, output: ToolOutput): InputItem {
  return { type: `${call.type}_output`, ...pairing(call), output };
}

/** The result that tells the model why a call came to nothing, in the form that its type of call takes. */
export function errorResult(call: Call, reason: string): CallResult {
  return {
    item: errorItem(call, wellFormed(reason.startsWith('Error: ') ? reason : `Error: ${reason}`)),
    isError: true,
  };
}

function errorItem(call: Call, text: string): InputItem {
  switch (call.type) {
    case 'mcp_approval_request':
      return { type: 'mcp_approval_response', approval_request_id: call.id, approve: false, reason: text };
    case 'shell_call': {
      const output = [{ stdout: '', stderr: text, outcome: { type: 'exit', exit_code: 1 } as const }];
      return { type: 'shell_call_output', ...pairing(call), output };
    }
    case 'local_shell_call':
      return { type: 'local_shell_call_output', id: callIdOf(call), call_id: callIdOf(call), output: text };
    case 'apply_patch_call':
      return { type: 'apply_patch_call_output', ...pairing(call), status: 'failed', output: text };
    case 'tool_search_call':
      return { type: 'tool_search_output', call_id: callIdOf(call), execution: 'client', tools: [] };
    case 'computer_call':
      // Its result has no place for an error, so replay leaves out a pair that has no screenshot.
      return { type: 'computer_call_output', call_id: callIdOf(call), output: { type: 'computer_screenshot' } };
    default:
      return outputItem(call, text);
  }
}

function pairing(call: NamedCall | ShellCall | ApplyPatchCall): Pick<NamedCall, 'call_id' | 'caller'> {
  return { call_id: callIdOf(call), ...(call.caller && { caller: call.caller }) };
}

/** Text that was cut inside a character is not valid Unicode, and servers refuse a request that holds it. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

/** The text of a result, with a note in the place of each image or file. */
export function textOf(output: unknown): string {
  if (!Array.isArray(output)) return typeof output === 'string' ? output : '';
  return output.map(textOfPart).join('\n');
}

function textOfPart(part: unknown): string {
  if (!isTyped(part)) return '';
  return typeof part.text === 'string' ? part.text : `[${part.type.replace('input_', '')}]`;
}
