import { isObject } from '../../core/json.ts';
import { missingParameter } from '../rejection.ts';
import { anyObject, anything, byType, fields, integer, listOf, oneOf, type Shape, text } from './shapes.ts';

/** The most characters in one text of a tool's result. */
export const MAX_OUTPUT_LENGTH = 10_485_760;

const name = text({ allowEmpty: false });
const longText = text({ maxLength: MAX_OUTPUT_LENGTH });
const status = oneOf('in_progress', 'completed', 'incomplete');
const execution = oneOf('server', 'client');
const outcome = byType({ exit: { exit_code: integer }, timeout: {} });

const operation = byType({
  create_file: { path: name, diff: longText },
  update_file: { path: name, diff: longText },
  delete_file: { path: name },
});

/** A search gives whole definitions, and not only the names of tools. */
const toolDefinition: Shape = (tool, param) => {
  if (!isObject(tool)) return anyObject(tool, param);
  if (tool.type == null) throw missingParameter(`${param}.type`);
  if (/^(function|custom|namespace)$/.test(String(tool.type)) && tool.name == null)
    throw missingParameter(`${param}.name`);
  if (tool.type === 'namespace') listOf(toolDefinition)(tool.tools, `${param}.tools`);
};

function item(required: Record<string, Shape>, optional: Record<string, Shape>): Shape {
  return fields({ type: anything, ...required }, { id: text(), caller: anyObject, ...optional });
}

/** The calls and results of the API's own tools, as OpenAI's OpenAPI file has them in a request. */
export const BUILT_IN_ITEMS = new Map<unknown, Shape>(
  Object.entries({
    shell_call: item(
      {
        call_id: name,
        action: fields({ commands: listOf(text()) }, { timeout_ms: integer, max_output_length: integer }),
      },
      { status, environment: anyObject },
    ),
    shell_call_output: item(
      { call_id: name, output: listOf(fields({ stdout: longText, stderr: longText, outcome })) },
      { status, max_output_length: integer },
    ),
    local_shell_call_output: item({ output: text() }, { call_id: name, status }),
    apply_patch_call: item({ call_id: name, status: oneOf('in_progress', 'completed'), operation }, {}),
    apply_patch_call_output: item({ call_id: name, status: oneOf('completed', 'failed') }, { output: longText }),
    tool_search_call: item({ arguments: anyObject }, { call_id: name, execution, status }),
    tool_search_output: item({ tools: listOf(toolDefinition) }, { call_id: name, execution, status }),
  }),
);
