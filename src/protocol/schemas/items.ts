import { isObject } from '../../core/json.ts';
import type { ItemBase, ProgrammableCall } from '../item-base.ts';
import type { OutputItem, ShellCall, ShellOutput, UnknownItem } from '../items.ts';
import {
  aBoolean,
  anObject,
  aString,
  essential,
  essentialIfPresent,
  listOf,
  matching,
  objectOf,
  optional,
  optionalBoolean,
  optionalNumber,
  optionalString,
  type Rule,
  type Shape,
  type Shapes,
  stringOr,
  typedList,
} from './fields.ts';

const item = (): Shape<ItemBase> => ({ id: optionalString(), status: optionalString(), created_by: optionalString() });
const call = () => ({ ...item(), call_id: aString() });
const programmable = (): Shape<ProgrammableCall> => ({ ...call(), caller: optional(anObject()) });
const named = () => ({ ...programmable(), name: aString(), namespace: optionalString(), async: optionalBoolean() });
const mcp = () => ({ ...item(), server_label: aString(), name: aString(), arguments: aString() });
const toolSearch = () => ({ ...item(), call_id: optionalString(), execution: optionalString() });
const video = () => ({ ...call(), execution: optionalString() });
const videoCall = () => ({ ...video(), file_id: optionalString(), video_id: optionalString() });

function shellOutputs(): Rule<ShellOutput[]> {
  return listOf(
    objectOf({
      stdout: aString(),
      stderr: aString(),
      outcome: optional(anObject()),
      created_by: optionalString(),
    } satisfies Shape<ShellOutput>),
  );
}

export const itemShapes: Shapes<Exclude<OutputItem, UnknownItem>> = {
  message: () => ({
    ...item(),
    role: aString(),
    content: essential(
      typedList(),
      'a list of parts that each have a type',
      (value) => value == null || typeof value === 'string',
    ),
    phase: optionalString(),
  }),
  reasoning: () => ({
    ...item(),
    summary: typedList(),
    content: optional(typedList()),
    encrypted_content: optionalString(),
  }),
  compaction: () => ({ ...item(), encrypted_content: aString() }),
  additional_tools: () => ({ ...item(), role: aString(), tools: typedList() }),
  current_time_reminder: () => ({ ...item(), current_time: aString() }),
  reasoning_deadline: () => ({ ...item(), deadline: aString(), reason: aString() }),

  function_call: () => ({ ...named(), arguments: essentialIfPresent(aString(), 'a string') }),
  function_call_output: () => ({
    ...programmable(),
    call_id: optionalString(),
    output: stringOr(Array.isArray),
    name: optionalString(),
    namespace: optionalString(),
  }),
  custom_tool_call: () => ({ ...named(), input: essentialIfPresent(aString(), 'a string') }),
  custom_tool_call_output: () => ({ ...programmable(), output: stringOr(Array.isArray) }),
  computer_call: () => ({
    ...call(),
    action: optional(anObject()),
    actions: optional(typedList()),
    pending_safety_checks: optional(listOf(anObject())),
  }),
  computer_call_output: () => ({
    ...call(),
    output: anObject(),
    acknowledged_safety_checks: optional(listOf(anObject())),
  }),
  shell_call: () => ({
    ...programmable(),
    action: objectOf({
      commands: listOf(aString()),
      timeout_ms: optionalNumber(),
      max_output_length: optionalNumber(),
    } satisfies Shape<ShellCall['action']>),
    environment: optional(anObject()),
  }),
  shell_call_output: () => ({ ...programmable(), output: shellOutputs(), max_output_length: optionalNumber() }),
  local_shell_call: () => ({ ...call(), action: anObject() }),
  local_shell_call_output: () => ({ ...item(), call_id: optionalString(), output: aString() }),
  apply_patch_call: () => ({ ...programmable(), operation: anObject() }),
  apply_patch_call_output: () => ({ ...programmable(), status: aString(), output: optionalString() }),
  tool_search_call: () => ({ ...toolSearch(), arguments: matching<unknown>((value) => value !== undefined) }),
  tool_search_output: () => ({ ...toolSearch(), tools: typedList() }),
  mcp_approval_request: () => ({ ...mcp(), id: aString() }),
  mcp_approval_response: () => ({
    ...item(),
    approval_request_id: aString(),
    approve: aBoolean(),
    reason: optionalString(),
  }),

  mcp_list_tools: () => ({ ...item(), server_label: aString(), tools: listOf(anObject()), error: optionalString() }),
  mcp_call: () => ({
    ...mcp(),
    output: optionalString(),
    error: optional(stringOr(isObject)),
    approval_request_id: optionalString(),
  }),
  web_search_call: () => ({ ...item(), action: optional(anObject()), results: optional(listOf(anObject())) }),
  file_search_call: () => ({ ...item(), queries: listOf(aString()), results: optional(listOf(anObject())) }),
  code_interpreter_call: () => ({
    ...item(),
    code: optionalString(),
    container_id: optionalString(),
    outputs: optional(typedList()),
  }),
  image_generation_call: () => ({
    ...item(),
    result: optionalString(),
    revised_prompt: optionalString(),
    output_format: optionalString(),
    action: optionalString(),
    background: optionalString(),
    quality: optionalString(),
    size: optionalString(),
    error: optional(anObject()),
    svg_usage: optional(anObject()),
  }),
  program: () => ({ ...call(), code: aString(), fingerprint: aString() }),
  program_output: () => ({ ...call(), result: aString() }),
  clock_call: call,
  clock_call_output: () => ({ ...call(), output: aString() }),

  video_metadata_call: videoCall,
  video_metadata_call_output: () => ({ ...video(), output: stringOr(isObject) }),
  video_read_call: () => ({
    ...videoCall(),
    start_seconds: optionalNumber(),
    end_seconds: optionalNumber(),
    modalities: optional(listOf(aString())),
    frames: optional(anObject()),
    compression: optionalNumber(),
  }),
  video_read_call_output: () => ({ ...video(), output: optional(stringOr(isObject)) }),
};
