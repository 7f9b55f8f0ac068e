import { asObject, asObjects, type JsonObject } from '../core/json.ts';
import type { ApplyPatchCall, FunctionCall, InputItem, ShellCall, ToolSearchCall } from './items.ts';
import type { FunctionTool, Tool } from './tools.ts';

// The shell and patch tools have two forms: the API's own types, and functions that are named after those types.

export type TwoFormType = 'shell' | 'apply_patch';

export function hasTwoForms(type: unknown): type is TwoFormType {
  return type === 'shell' || type === 'apply_patch';
}

const FUNCTIONS: Record<TwoFormType, { description: string; properties: JsonObject }> = {
  shell: {
    description: 'Runs shell commands in order, and gives the stdout, stderr and outcome of each.',
    properties: {
      commands: { type: 'array', items: { type: 'string' }, minItems: 1, description: 'Whole command lines.' },
      timeout_ms: { type: ['integer', 'null'], description: 'The time limit, or null for the default.' },
      max_output_length: { type: ['integer', 'null'], description: 'The most characters to return, or null.' },
    },
  },
  apply_patch: {
    description: 'Creates, updates or deletes one file.',
    properties: {
      type: { type: 'string', enum: ['create_file', 'update_file', 'delete_file'] },
      path: { type: 'string' },
      diff: {
        type: ['string', 'null'],
        description:
          'To create: every line of the file, each after a +. To delete: null. To update: hunks in file order, with no ' +
          'header or line numbers. A hunk opens with a line "@@", or "@@ " and a line from above the change. Its lines ' +
          'begin with a space (keep), - (remove) or + (add). Keep three lines before and after each change.',
      },
    },
  },
};

/** The function that stands for a built-in tool. */
export function functionFor(name: TwoFormType): FunctionTool {
  const { description, properties } = structuredClone(FUNCTIONS[name]);
  const parameters = { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
  return { type: 'function', name, description, parameters, strict: true };
}

/** The built-in tools that a list has as functions, and not in their native form. */
export function offeredAsFunctions(tools: readonly Tool[] | undefined): TwoFormType[] {
  const names = tools?.flatMap((tool) => (tool.type === 'function' && hasTwoForms(tool.name) ? tool.name : [])) ?? [];
  return names.filter((name) => !tools?.some(({ type }) => type === name));
}

/** The tool that a native shell or patch item belongs to. */
export function twoFormTypeOf({ type }: InputItem): TwoFormType | undefined {
  if (type === 'shell_call' || type === 'shell_call_output') return 'shell';
  return type === 'apply_patch_call' || type === 'apply_patch_call_output' ? 'apply_patch' : undefined;
}

/** A native call as a call to a function. The item's own `id` stays behind, since its prefix names the other type. */
export function asFunctionCall(call: ShellCall | ApplyPatchCall | ToolSearchCall): FunctionCall {
  const name = call.type.replace(/_call$/, '');
  return { type: 'function_call', call_id: call.call_id ?? '', name, arguments: JSON.stringify(inputOf(call)) };
}

function inputOf(call: ShellCall | ApplyPatchCall | ToolSearchCall): unknown {
  if (call.type === 'tool_search_call') return call.arguments ?? {};
  if (call.type === 'shell_call') {
    const { commands, timeout_ms = null, max_output_length = null } = asObject(call.action);
    return { commands, timeout_ms, max_output_length };
  }
  // Some models ask for a move with `move_to`. It is kept so that the call is refused, and not half carried out.
  const { type, path, diff = null, move_to } = asObject(call.operation);
  return { type, path, diff, move_to: move_to ?? undefined };
}

/** A native shell or patch item in the function form. Any other item is returned as it is. */
export function inFunctionForm(item: InputItem): InputItem {
  if (item.type === 'shell_call' || item.type === 'apply_patch_call') return asFunctionCall(item);
  if (item.type === 'shell_call_output') {
    const runs = asObjects(item.output).map(({ stdout, stderr, outcome }) => ({ stdout, stderr, outcome }));
    return { type: 'function_call_output', call_id: item.call_id, output: JSON.stringify(runs) };
  }
  if (item.type !== 'apply_patch_call_output') return item;
  const log = typeof item.output === 'string' ? item.output : '';
  const failure = `Error: ${log.replace(/^Error: /, '') || 'The patch was not applied.'}`;
  const output = item.status === 'completed' ? log || 'Done.' : failure;
  return { type: 'function_call_output', call_id: item.call_id, output };
}
