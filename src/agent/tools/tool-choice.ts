import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { hasTwoForms } from '../../protocol/built-ins-as-functions.ts';
import type { Call } from '../../protocol/calls.ts';
import { isNamedCall } from '../../protocol/calls.ts';
import { chosenBy } from '../../protocol/namespaces.ts';
import type { ToolChoice } from '../../protocol/tools.ts';
import type { Runnable, Toolbox } from './toolbox.ts';

/** Whether a request's `tool_choice` let the model make this call. Local servers ignore the field. */
export function isAllowed(call: Call, choice: ToolChoice | undefined, toolbox: Toolbox): boolean {
  if (!isObject(choice)) return choice !== 'none';
  const allowed = choice.type === 'allowed_tools' ? asObjects(asObject(choice).tools) : [asObject(choice)];
  const tool = toolbox.toolFor(call);
  if (tool) return allowed.some((entry) => toolsMeantBy(entry, toolbox).includes(tool));
  return allowed.some(({ type, name, server_label: label }) => {
    if (call.type !== 'mcp_approval_request')
      return isNamedCall(call) ? type !== 'mcp' && name === call.name : `${type}_call` === call.type;
    return type === 'mcp' && (label ?? call.server_label) === call.server_label && (name ?? call.name) === call.name;
  });
}

/** `choice` with the shell and patch tools named in the form in which they are declared, whichever it has used. */
export function inDeclaredForms(choice: ToolChoice, toolbox: Toolbox): ToolChoice {
  const respelt = (entry: JsonObject): ToolChoice | undefined => {
    const name = toolsMeantBy(entry, toolbox).find(({ isBuiltIn }) => isBuiltIn)?.name;
    if (!hasTwoForms(name)) return undefined;
    const isFunction = toolbox.definitions.some((tool) => tool.type === 'function' && tool.name === name);
    return isFunction ? { type: 'function', name } : { type: name };
  };
  if (typeof choice === 'string') return choice;
  if (!('tools' in choice)) return respelt(choice) ?? choice;
  return { ...choice, tools: asObjects(choice.tools).map((entry) => asObject(respelt(entry) ?? entry)) };
}

/** An entry such as `{ type: 'web_search' }` does not mean a function that happens to have that name. */
function toolsMeantBy(entry: JsonObject, { runnable, definitions }: Toolbox): Runnable[] {
  const chosen = chosenBy(entry, runnable);
  if (/^(function|custom|namespace)$/.test(String(entry.type))) return chosen;
  // A hosted shell can stand beside the shell function, and `{ type: 'shell' }` then means the hosted one.
  const declared = definitions.find(({ type }) => type === entry.type);
  return chosen.filter(({ isBuiltIn, handler }) => isBuiltIn && (!declared || handler.definitions.includes(declared)));
}
