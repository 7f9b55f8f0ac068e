import { asObjects, type JsonObject } from '../../../core/json.ts';
import { functionFor, hasTwoForms, inFunctionForm, twoFormTypeOf } from '../../../protocol/built-ins-as-functions.ts';
import { customToolParameters } from '../../../protocol/custom-as-function.ts';
import type { InputItem } from '../../../protocol/items.ts';
import { chosenBy, flatName, namespaceOf, type ToolName } from '../../../protocol/namespaces.ts';
import type { ResponseParams } from '../../../protocol/request.ts';
import type { CustomTool, FunctionTool, Tool, ToolChoice } from '../../../protocol/tools.ts';

/** A tool of the request, and the function that the server is sent for it. */
interface Offer extends ToolName {
  definition: Tool;
}

/**
 * A thread's request with a function for each tool that the thread runs, or `undefined` if it has only functions. There
 * is no tool search, so every deferred tool is loaded from the start.
 */
export function withOnlyFunctions(params: ResponseParams): ResponseParams | undefined {
  const { tools = [], tool_choice: choice, input } = params;
  const offers = tools.flatMap(offersOf);
  const namespaces = new Set(offers.map(({ namespace }) => namespace));
  const given: readonly InputItem[] = Array.isArray(input) ? input : [];
  const items = given.flatMap((item) => asFunctionItems(item, (name) => namespaces.has(name)));
  const functions = offers.map(({ definition }) => definition);
  if (isSameList(functions, tools) && isSameList(items, given)) return undefined;
  return {
    ...params,
    tools: params.tools && functions,
    tool_choice: choice && asFunctionChoice(choice, offers),
    input: Array.isArray(input) ? items : input,
  };
}

function isSameList(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((each, index) => each === b[index]);
}

function offersOf(tool: Tool): Offer[] {
  if (tool.type === 'tool_search') return [];
  if (tool.type === 'function' || tool.type === 'custom') return [{ name: tool.name, definition: asFunction(tool) }];
  if (tool.type === 'namespace') {
    return tool.tools.map((member) => {
      const own = { namespace: tool.name, name: member.name };
      const description = [tool.description, member.description].filter(Boolean).join('\n\n') || undefined;
      // A thread's members come from defineTool(), so their parameters are a JSON Schema.
      return { ...own, definition: { ...asFunction(member as FunctionTool), name: flatName(own), description } };
    });
  }
  const runsOnServer = tool.type === 'shell' && (tool.environment?.type ?? 'local') !== 'local';
  return [{ name: tool.type, definition: hasTwoForms(tool.type) && !runsOnServer ? functionFor(tool.type) : tool }];
}

function asFunction(tool: FunctionTool | CustomTool): FunctionTool {
  if (tool.type === 'function') return tool.defer_loading ? { ...tool, defer_loading: undefined } : tool;
  const { name, description, format } = tool;
  const parameters = customToolParameters(format?.type === 'grammar' ? format : undefined);
  return { type: 'function', name, description, parameters, strict: true };
}

function asFunctionChoice(choice: ToolChoice, offers: readonly Offer[]): ToolChoice {
  if (typeof choice === 'string') return choice;
  const functionsFor = (entry: JsonObject): { type: 'function'; name: string }[] =>
    chosenBy(entry, offers).map((offer) => ({ type: 'function', name: flatName(offer) }));
  if ('tools' in choice) return { ...choice, tools: asObjects(choice.tools).flatMap(functionsFor) };
  return choice.type === 'tool_search' ? 'auto' : (functionsFor(choice)[0] ?? choice);
}

/** A changed item's own `id` stays behind, since its prefix can name the other type. */
function asFunctionItems(item: InputItem, isNamespace: (name: string) => boolean): InputItem[] {
  if (item.type === 'tool_search_call' || item.type === 'tool_search_output') return [];
  if (twoFormTypeOf(item)) return [inFunctionForm(item)];
  if (item.type === 'custom_tool_call_output') {
    return [{ type: 'function_call_output', call_id: item.call_id, output: item.output }];
  }
  if (item.type !== 'custom_tool_call' && !(item.type === 'function_call' && item.namespace)) return [item];
  const name = flatName({ name: item.name, namespace: namespaceOf(item, isNamespace) });
  const written = item.type === 'function_call' ? item.arguments : JSON.stringify({ input: item.input });
  return [{ type: 'function_call', call_id: item.call_id, name, arguments: written }];
}
