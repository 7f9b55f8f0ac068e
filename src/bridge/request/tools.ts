import { isObject, type JsonObject } from '../../core/json.ts';
import { customToolParameters } from '../../protocol/custom-as-function.ts';
import { TOOL_SEARCH, type ToolIdentity, ToolNames, toolKey } from '../tool-names.ts';
import type { ChatTool } from './chat-request.ts';
import { invalid, type LeaveOut, objectsIn, optional, quoted, required, unsupported } from './fields.ts';

/** Items that add to the tools on offer. */
export const TOOL_LIST_ITEMS = ['additional_tools', 'tool_search_output'];

/**
 * The server's own tools that are left out rather than refused. The Codex CLI offers a web search whether or not its
 * user wants one, and a server's tool search has nothing to find, since every tool is on offer from the start.
 */
export const DISPENSABLE = ['web_search', 'tool_search'];

interface OfferedTool extends ToolIdentity {
  definition: Omit<ChatTool['function'], 'name'>;
}

interface Namespace {
  name: string;
  description?: string;
}

/** Whether Chat has a counterpart for this entry of `tools`. */
export function isBridged(tool: JsonObject): boolean {
  return tool.type === 'function' || tool.type === 'custom' || tool.type === 'namespace' || isCallersSearch(tool);
}

function isCallersSearch({ type, execution }: JsonObject): boolean {
  return type === 'tool_search' && execution === 'client';
}

/** The Chat fields for a request's tools, and the names that lead back to them. */
export function convertTools(
  request: JsonObject,
  items: [JsonObject, string][],
  leaveOut: LeaveOut,
): { fields: JsonObject; names: ToolNames } {
  const added = items.filter(([item]) => TOOL_LIST_ITEMS.some((type) => type === item.type));
  const declared = [
    ...readTools(request.tools, 'tools', leaveOut),
    ...added.flatMap(([item, path]) => readTools(item.tools, `${path}.tools`, leaveOut)),
  ];
  // A later definition replaces an earlier one.
  const offered = [...new Map(declared.map((tool) => [toolKey(tool), tool])).values()];
  const names = new ToolNames(offered);
  const all = offered.map(
    (tool): ChatTool => ({ type: 'function', function: { name: names.toChat(tool), ...tool.definition } }),
  );
  const { tools = all, tool_choice } = convertChoice(request.tool_choice, all, names, leaveOut);
  const parallel_tool_calls = optional('boolean', request.parallel_tool_calls, 'parallel_tool_calls');
  if (tools.length > 0) return { fields: { tools, tool_choice, parallel_tool_calls }, names };
  if (tool_choice === 'required') {
    throw unsupported('tool_choice', 'it demands a call, and no function or custom tool is on offer. Add one.');
  }
  // Servers refuse an empty list, and the other two fields without a list.
  return { fields: {}, names };
}

/** The Chat names of the tools that a search found. They are on offer too, so the model needs no more of them. */
export function namesFound(item: JsonObject, path: string, names: ToolNames, leaveOut: LeaveOut): string[] {
  return readTools(item.tools, `${path}.tools`, leaveOut).map((tool) => names.toChat(tool));
}

/** The tool that a definition, a call or a choice names. */
export function identityOf(fields: JsonObject, path: string): ToolIdentity {
  if (fields.name === undefined && isObject(fields.function)) {
    throw invalid(path, 'is in the Chat Completions form. Move the fields of "function" up a level.');
  }
  const name = required('string', fields.name, `${path}.name`);
  if (!name) throw invalid(`${path}.name`, 'must not be empty.');
  return { name, namespace: optional('string', fields.namespace, `${path}.namespace`) || undefined };
}

function readTools(list: unknown, param: string, leaveOut: LeaveOut, within?: Namespace): OfferedTool[] {
  return objectsIn(list, param).flatMap(([tool, path]): OfferedTool[] => {
    const type = required('string', tool.type, `${path}.type`);
    if (!isBridged(tool)) {
      if (!DISPENSABLE.includes(type)) {
        const remedy = 'Offer it as a function tool that you run yourself, or leave it out.';
        throw unsupported(path, `the model would answer without the ${quoted(type)} tool. ${remedy}`);
      }
      leaveOut(`The ${quoted(type)} tool`, 'Chat Completions has only functions. Offer it as a function tool.');
      return [];
    }
    const description = paragraphs(within?.description, optional('string', tool.description, `${path}.description`));
    if (isCallersSearch(tool))
      return [{ ...TOOL_SEARCH, definition: { description, ...functionSignature(tool, path) } }];
    const { name } = identityOf(tool, path);
    if (type === 'namespace') {
      if (within) throw invalid(path, 'is a namespace inside a namespace. Move it to the top level.');
      return readTools(tool.tools, `${path}.tools`, leaveOut, { name, description });
    }
    const custom = type === 'custom';
    const signature = custom ? customSignature(tool, path, leaveOut) : functionSignature(tool, path);
    return [
      { name, namespace: within?.name, kind: custom ? type : undefined, definition: { description, ...signature } },
    ];
  });
}

function functionSignature(tool: JsonObject, path: string): OfferedTool['definition'] {
  return {
    parameters: optional('object', tool.parameters, `${path}.parameters`) ?? { type: 'object', properties: {} },
    // False is Chat's default, and not every server knows the field.
    strict: optional('boolean', tool.strict, `${path}.strict`) || undefined,
  };
}

function customSignature(tool: JsonObject, path: string, leaveOut: LeaveOut): OfferedTool['definition'] {
  const format = optional('object', tool.format, `${path}.format`);
  if (format?.type !== 'grammar') return { parameters: customToolParameters() };
  const syntax = required('string', format.syntax, `${path}.format.syntax`);
  const definition = required('string', format.definition, `${path}.format.definition`);
  leaveOut('Grammar enforcement', "the model is shown a custom tool's grammar but not held to it. Check the input.");
  return { parameters: customToolParameters({ syntax, definition }) };
}

function convertChoice(
  choice: unknown,
  offered: ChatTool[],
  names: ToolNames,
  leaveOut: LeaveOut,
): { tools?: ChatTool[]; tool_choice?: unknown } {
  if (choice == null) return {};
  if (choice === 'auto' || choice === 'none' || choice === 'required') return { tool_choice: choice };
  if (!isObject(choice)) throw invalid('tool_choice', 'must be "auto", "none", "required" or an object.');
  const onOffer = new Set(offered.map((tool) => tool.function.name));
  const chosenName = (entry: JsonObject, path: string): string => {
    const tool = entry.type === 'tool_search' ? TOOL_SEARCH : identityOf(entry, path);
    const name = names.toChat(tool);
    if (onOffer.has(name)) return name;
    throw invalid(path, `names ${quoted(tool.name)}, which is not among the tools.`);
  };
  const type = required('string', choice.type, 'tool_choice.type');
  if (type === 'function' || type === 'custom') {
    return { tool_choice: { type: 'function', function: { name: chosenName(choice, 'tool_choice') } } };
  }
  if (type !== 'allowed_tools') {
    throw unsupported('tool_choice', `it demands the ${quoted(type)} tool, and Chat has only functions.`);
  }
  // Few servers know `allowed_tools`, and offering only those tools allows the same calls.
  const allowed = new Set(
    objectsIn(choice.tools, 'tool_choice.tools').flatMap(([entry, path]) => {
      const isSearch = entry.type === 'tool_search' && onOffer.has(names.toChat(TOOL_SEARCH));
      if (entry.type === 'function' || entry.type === 'custom' || isSearch) return [chosenName(entry, path)];
      leaveOut(path, 'only function and custom tools can be allowed.');
      return [];
    }),
  );
  return {
    tools: offered.filter((tool) => allowed.has(tool.function.name)),
    tool_choice: optional('string', choice.mode, 'tool_choice.mode') ?? 'auto',
  };
}

function paragraphs(...texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join('\n\n') || undefined;
}
