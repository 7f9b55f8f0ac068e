import { asObject, asObjects, isObject } from '../../core/json.ts';
import type { Call } from '../../protocol/calls.ts';
import { isNamedCall } from '../../protocol/calls.ts';
import type { ToolChoice } from '../../protocol/tools.ts';

/** Whether a request's `tool_choice` let the model make this call. Local servers ignore the field. */
export function isAllowed(call: Call, choice: ToolChoice | undefined): boolean {
  if (!isObject(choice)) return choice !== 'none';
  const allowed = choice.type === 'allowed_tools' ? asObjects(asObject(choice).tools) : [asObject(choice)];
  return allowed.some(({ type, name, server_label: label }) => {
    if (call.type !== 'mcp_approval_request')
      return isNamedCall(call) ? type !== 'mcp' && name === call.name : `${type}_call` === call.type;
    return type === 'mcp' && (label ?? call.server_label) === call.server_label && (name ?? call.name) === call.name;
  });
}
