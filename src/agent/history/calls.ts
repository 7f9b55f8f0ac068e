import { isObject, tryParseJson } from '../../core/json.ts';
import type { Call, NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, callIdOf, isCall } from '../../protocol/calls.ts';
import type { InputPart } from '../../protocol/content.ts';
import type { ApplyPatchCall, InputItem, ShellCall } from '../../protocol/items.ts';
import { isTyped } from '../../protocol/schemas/fields.ts';
import { JsonParser } from '../../schema/partial/json-parser.ts';
import type { CallRecord, CallResult, Closure, ResponseStep } from './steps.ts';

/** What the model is told as the result of a call: text, or a list of parts. */
export type ToolOutput = string | readonly InputPart[];

export const MAX_CALL_ID_LENGTH = 64;

export const NOT_STARTED = 'The turn stopped before this call began, so it did not run.';
export const CANCELLED = 'The call was cancelled before it returned a result. It may or may not have taken effect.';

/** A stand-in for a `call_id` that is too long, empty or taken. It depends only on the call's place in the thread. */
export function aliasOf(callId: string, position: number, index: number): string {
  return `${callId.replace(/[^\w-]/g, '').slice(0, 40) || 'call'}_${position}_${index}`;
}

export function callAt(step: ResponseStep, { index }: CallRecord): Call {
  // A record is made only for a call, and a restored one is checked.
  return step.items[index] as Call;
}

export function outputItem(call: NamedCall, output: ToolOutput): InputItem {
  return { type: `${call.type}_output`, ...pairing(call), output };
}

/** The result that tells the model why a call came to nothing, in the form that its type of call takes. */
export function errorResult(call: Call, reason: string, closed?: Closure): CallResult {
  return { item: errorItem(call, errorText(reason)), isError: true, ...(closed && { closed }) };
}

/** The text of an error result. Its first word is how a model tells it from an answer. */
export function errorText(reason: string): string {
  return wellFormed(reason.startsWith('Error: ') ? reason : `Error: ${reason}`);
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

/** The fields that tie a result to its call. */
export function pairing(call: NamedCall | ShellCall | ApplyPatchCall): Pick<NamedCall, 'call_id' | 'caller'> {
  return { call_id: callIdOf(call), ...(call.caller && { caller: call.caller }) };
}

/** Text that was cut inside a character is not valid Unicode, and servers refuse a request that holds it. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

/** The text of a result, with a note in the place of each image or file. */
export function resultText(output: unknown): string {
  if (!Array.isArray(output)) return typeof output === 'string' ? output : '';
  return output.map(textOfPart).join('\n');
}

function textOfPart(part: unknown): string {
  if (!isTyped(part)) return '';
  return typeof part.text === 'string' ? part.text : `[${part.type.replace('input_', '')}]`;
}

/** Whether a call stops before its arguments do. */
export function isHalfWritten(item: InputItem): boolean {
  if (!isCall(item)) return false;
  if (item.status === 'incomplete') return true;
  if (item.type !== 'function_call' || tryParseJson(argumentsOf(item)) !== undefined) return false;
  const parser = new JsonParser();
  try {
    parser.write(argumentsOf(item));
  } catch {
    // Too deep to read, which the check of its arguments reports.
    return false;
  }
  return parser.unfinished;
}

function isInputPart(value: unknown): value is InputPart {
  return isObject(value) && /^input_(text|image|file|audio|video_reference)$/.test(String(value.type));
}

/** Parts, among which plain strings stand for text; `undefined` for a list of anything else. */
export function partsOf(list: readonly unknown[]): InputPart[] | undefined {
  if (!list.some(isInputPart) || !list.every((entry) => typeof entry === 'string' || isInputPart(entry))) {
    return undefined;
  }
  return list.map((entry) => (isInputPart(entry) ? entry : { type: 'input_text', text: wellFormed(String(entry)) }));
}
