import type { JsonObject } from '../../core/json.ts';
import { customToolParameters } from '../../protocol/custom-as-function.ts';
import { TOOL_SEARCH, type ToolIdentity, ToolNames, toolKey } from '../tool-names.ts';
import type { ChatTool } from './chat-request.ts';
import { identityOf, invalid, type LeaveOut, objectsIn, optional, quoted, required, unsupported } from './fields.ts';
import { convertChoice } from './tool-choice.ts';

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

/** What the lists of one request share. */
interface Reading {
  leaveOut: LeaveOut;
  /** How many characters namespaces have passed on to their members so far. */
  copied: number;
}

/** With no cap, a long description and many members would make gigabytes of a small request. */
const MAX_COPIED = 8_000_000;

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
): { fields: JsonObject; names: ToolNames; ruledOut: ReadonlySet<string> } {
  const reading = { leaveOut, copied: 0 };
  const own = readTools(request.tools, 'tools', reading);
  const ownKeys = new Set(own.map(toolKey));
  const added = items
    .filter(([item]) => TOOL_LIST_ITEMS.some((type) => type === item.type))
    .flatMap(([item, path]) =>
      // A search's result is history, and may hold an older form of a tool that the request itself defines.
      readTools(item.tools, `${path}.tools`, reading).filter(
        (tool) => item.type !== 'tool_search_output' || !ownKeys.has(toolKey(tool)),
      ),
    );
  // A later definition replaces an earlier one.
  const offered = [...new Map([...own, ...added].map((tool) => [toolKey(tool), tool])).values()];
  const names = new ToolNames(offered);
  const { ruledOut = new Set<string>(), tool_choice } = convertChoice(request.tool_choice, offered, names, leaveOut);
  const tools = offered
    .map((tool): ChatTool => ({ type: 'function', function: { name: names.toChat(tool), ...tool.definition } }))
    .filter((tool) => !ruledOut.has(tool.function.name));
  const parallel_tool_calls = optional('boolean', request.parallel_tool_calls, 'parallel_tool_calls');
  if (tools.length > 0) return { fields: { tools, tool_choice, parallel_tool_calls }, names, ruledOut };
  if (tool_choice === 'required') {
    throw unsupported('tool_choice', 'it demands a call, and no function or custom tool is on offer. Add one.');
  }
  // Servers refuse an empty list, and the other two fields without a list.
  return { fields: {}, names, ruledOut };
}

/** The Chat names of the tools that a search found. They are on offer too, so the model needs no more of them. */
export function namesFound(item: JsonObject, path: string, names: ToolNames, leaveOut: LeaveOut): string[] {
  return readTools(item.tools, `${path}.tools`, { leaveOut, copied: 0 }).map((tool) => names.toChat(tool));
}

function readTools(list: unknown, param: string, reading: Reading, within?: Namespace): OfferedTool[] {
  const { leaveOut } = reading;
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
    if (within) reading.copied += within.name.length + (within.description?.length ?? 0);
    if (reading.copied > MAX_COPIED) {
      const reason = `each member gets its namespace's name and description, and the copies pass ${MAX_COPIED} characters.`;
      throw unsupported(param, `${reason} Shorten those.`);
    }
    const description = paragraphs(within?.description, optional('string', tool.description, `${path}.description`));
    if (isCallersSearch(tool))
      return [{ ...TOOL_SEARCH, definition: { description, ...functionSignature(tool, path) } }];
    const { name } = identityOf(tool, path);
    if (type === 'namespace') {
      if (within) throw invalid(path, 'is a namespace inside a namespace. Move it to the top level.');
      return readTools(tool.tools, `${path}.tools`, reading, { name, description });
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

function paragraphs(...texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join('\n\n') || undefined;
}
