import { patchCallView, patchResultView } from '../../../cards/patch-views.ts';
import { asObject } from '../../../core/json.ts';
import { ToolError } from '../../../core/tool-error.ts';
import { inFunctionForm } from '../../../protocol/built-ins-as-functions.ts';
import type { ApplyPatchCall } from '../../../protocol/items.ts';
import { pairing, resultText } from '../../history/calls.ts';
import type { BuiltIn } from './handler.ts';
import { builtInInput } from './input.ts';
import type { PatchOperation } from './options.ts';

const RULES = {
  required: ['type', 'path'],
  allOf: [{ properties: { path: { minLength: 1 } } }],
  if: { properties: { type: { const: 'delete_file' } } },
  else: { required: ['diff'], properties: { diff: { type: 'string' } } },
};

/** The patch tool. Its text is whatever `execute` has to say. */
export function patchTool(): BuiltIn<PatchOperation, ApplyPatchCall> {
  return {
    name: 'apply_patch',
    inOrder: true,
    input: builtInInput<PatchOperation>('apply_patch', RULES, (operation) =>
      operation.type === 'delete_file' ? { type: operation.type, path: operation.path } : operation,
    ),
    presenters: {
      presentCall: (operation) => patchCallView({ operation }),
      presentResult(operation, { content, isError }) {
        const output = content[0]?.text;
        // An imported result is not marked as an error, but begins as one does.
        if (isError || output?.startsWith('Error: ')) return undefined;
        return patchResultView(patchCallView({ operation }), { status: 'completed', output });
      },
    },
    textOf(_, value) {
      // The wire's own shape and a boolean are natural things to return, and a failure in them must not pass for a log.
      const { status, output } = asObject(value);
      const hasFailed = value === false || status === 'failed' || status === 'error';
      if (hasFailed) return new ToolError(typeof output === 'string' ? output : 'The patch was not applied.');
      return (status === 'completed' ? output : value) ?? undefined;
    },
    resultItem: (call, output) => ({ type: 'apply_patch_call_output', ...pairing(call), status: 'completed', output }),
    readResult: ({ item }) => resultText(asObject(inFunctionForm(item)).output),
  };
}
