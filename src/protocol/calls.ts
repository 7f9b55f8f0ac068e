import { tryParseJson } from '../core/json.ts';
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
} from './items.ts';
import { isTyped } from './schemas/fields.ts';

/** A call to one of the application's own tools. */
export type NamedCall = FunctionCall | CustomToolCall;

/** An item that a server can expect an answer to. */
export type Call =
  NamedCall | McpApprovalRequest | ShellCall | LocalShellCall | ApplyPatchCall | ToolSearchCall | ComputerCall;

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

export function isNamedCall(item: InputItem): item is NamedCall {
  return item.type === 'function_call' || item.type === 'custom_tool_call';
}

export function isNamedResult(item: InputItem): item is Extract<InputItem, { type: `${NamedCall['type']}_output` }> {
  return item.type === 'function_call_output' || item.type === 'custom_tool_call_output';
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
  return `${resultTypeOf(item) ?? item.type} ${callIdOf(item)}`;
}

/** Each call among `items` that has its result there too, with that result. */
export function resultsByCall(items: readonly InputItem[]): Map<InputItem, InputItem> {
  const results = new Map<InputItem, InputItem>();
  // Some servers use one call_id in every response, so a result belongs to the latest call that has it.
  const latest = new Map<string, InputItem>();
  for (const item of items.filter(isTyped)) {
    const resultType = resultTypeOf(item);
    const call = resultType ? undefined : latest.get(pairKey(item));
    if (call) results.set(call, item);
    if (!resultType) continue;
    latest.set(pairKey(item), item);
    // A local shell's result can quote the call's `id` instead.
    if (item.id) latest.set(`${resultType} ${idText(item.id)}`, item);
  }
  return results;
}

/** The type of the item that would answer a call, whoever runs it. A type that we do not know follows the pattern. */
function resultTypeOf(item: InputItem): string | undefined {
  if (isCall(item)) return RESULT_TYPES[item.type];
  return /_call$|^program$/.test(String(item.type)) ? `${item.type}_output` : undefined;
}

/** A call's input as the model wrote it, or `''` for a call that has none. That of a built-in tool is given as JSON. */
export function argumentsOf(call: Call): string {
  if (call.type === 'shell_call') return JSON.stringify(call.action) ?? '';
  if (call.type === 'apply_patch_call') return JSON.stringify(call.operation) ?? '';
  if (call.type === 'tool_search_call') return JSON.stringify(call.arguments) ?? '';
  const text = call.type === 'custom_tool_call' ? call.input : 'arguments' in call && call.arguments;
  return typeof text === 'string' ? text : '';
}

/** The value of a call's `arguments` text. For a call that has none, servers send no text, an empty one or `null`. */
export function parseArguments(text: string | undefined): unknown {
  const value = tryParseJson(text?.trim() || '{}');
  return value === null ? {} : value;
}
