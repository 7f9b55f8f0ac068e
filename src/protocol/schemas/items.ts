import * as z from 'zod/mini';
import { isObject } from '../../core/json.ts';
import type { ItemBase, ProgrammableCall } from '../item-base.ts';
import type { OutputItem, ShellCall, ShellOutput, UnknownItem } from '../items.ts';
import {
  aBoolean,
  anObject,
  essential,
  essentialIfPresent,
  listOf,
  optional,
  optionalBoolean,
  optionalNumber,
  optionalString,
  type Shape,
  type Shapes,
  stringOr,
  typedList,
} from './fields.ts';

const item = (): Shape<ItemBase> => ({ id: optionalString(), status: optionalString(), created_by: optionalString() });
const call = () => ({ ...item(), call_id: z.string() });
const programmable = (): Shape<ProgrammableCall> => ({ ...call(), caller: optional(anObject()) });
const named = () => ({ ...programmable(), name: z.string(), namespace: optionalString(), async: optionalBoolean() });
const mcp = () => ({ ...item(), server_label: z.string(), name: z.string(), arguments: z.string() });
const toolSearch = () => ({ ...item(), call_id: optionalString(), execution: optionalString() });
const video = () => ({ ...call(), execution: optionalString() });
const videoCall = () => ({ ...video(), file_id: optionalString(), video_id: optionalString() });

function shellOutputs(): z.ZodMiniType<ShellOutput[]> {
  return listOf(
    z.object({
      stdout: z.string(),
      stderr: z.string(),
      outcome: optional(anObject()),
      created_by: optionalString(),
    } satisfies Shape<ShellOutput>),
  );
}

export const itemShapes: Shapes<Exclude<OutputItem, UnknownItem>> = {
  message: () => ({
    ...item(),
    role: z.string(),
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
  compaction: () => ({ ...item(), encrypted_content: z.string() }),
  additional_tools: () => ({ ...item(), role: z.string(), tools: typedList() }),
  current_time_reminder: () => ({ ...item(), current_time: z.string() }),
  reasoning_deadline: () => ({ ...item(), deadline: z.string(), reason: z.string() }),

  function_call: () => ({ ...named(), arguments: essentialIfPresent(z.string(), 'a string') }),
  function_call_output: () => ({
    ...programmable(),
    call_id: optionalString(),
    output: stringOr(Array.isArray),
    name: optionalString(),
    namespace: optionalString(),
  }),
  custom_tool_call: () => ({ ...named(), input: essentialIfPresent(z.string(), 'a string') }),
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
    action: z.object({
      commands: listOf(z.string()),
      timeout_ms: optionalNumber(),
      max_output_length: optionalNumber(),
    } satisfies Shape<ShellCall['action']>),
    environment: optional(anObject()),
  }),
  shell_call_output: () => ({ ...programmable(), output: shellOutputs(), max_output_length: optionalNumber() }),
  local_shell_call: () => ({ ...call(), action: anObject() }),
  local_shell_call_output: () => ({ ...item(), call_id: optionalString(), output: z.string() }),
  apply_patch_call: () => ({ ...programmable(), operation: anObject() }),
  apply_patch_call_output: () => ({ ...programmable(), status: z.string(), output: optionalString() }),
  tool_search_call: () => ({ ...toolSearch(), arguments: z.custom<unknown>((value) => value !== undefined) }),
  tool_search_output: () => ({ ...toolSearch(), tools: typedList() }),
  mcp_approval_request: () => ({ ...mcp(), id: z.string() }),
  mcp_approval_response: () => ({
    ...item(),
    approval_request_id: z.string(),
    approve: aBoolean(),
    reason: optionalString(),
  }),

  mcp_list_tools: () => ({ ...item(), server_label: z.string(), tools: listOf(anObject()), error: optionalString() }),
  mcp_call: () => ({
    ...mcp(),
    output: optionalString(),
    error: optional(stringOr(isObject)),
    approval_request_id: optionalString(),
  }),
  web_search_call: () => ({ ...item(), action: optional(anObject()), results: optional(listOf(anObject())) }),
  file_search_call: () => ({ ...item(), queries: listOf(z.string()), results: optional(listOf(anObject())) }),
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
  program: () => ({ ...call(), code: z.string(), fingerprint: z.string() }),
  program_output: () => ({ ...call(), result: z.string() }),
  clock_call: call,
  clock_call_output: () => ({ ...call(), output: z.string() }),

  video_metadata_call: videoCall,
  video_metadata_call_output: () => ({ ...video(), output: stringOr(isObject) }),
  video_read_call: () => ({
    ...videoCall(),
    start_seconds: optionalNumber(),
    end_seconds: optionalNumber(),
    modalities: optional(listOf(z.string())),
    frames: optional(anObject()),
    compression: optionalNumber(),
  }),
  video_read_call_output: () => ({ ...video(), output: optional(stringOr(isObject)) }),
};
