import { isObject, type JsonObject } from '../../core/json.ts';
import { chosenBy } from '../../protocol/namespaces.ts';
import type { ToolIdentity, ToolNames } from '../tool-names.ts';
import { identityOf, invalid, type LeaveOut, objectsIn, optional, quoted, required, unsupported } from './fields.ts';

/** Each entry is looked for among all the tools. */
const MAX_ALLOWED_ENTRIES = 1000;

/** A request's `tool_choice` in Chat's terms, and the Chat names of the tools that it does not allow. */
export function convertChoice(
  choice: unknown,
  offered: readonly ToolIdentity[],
  names: ToolNames,
  leaveOut: LeaveOut,
): { tool_choice?: unknown; ruledOut?: Set<string> } {
  if (choice == null) return {};
  if (choice === 'auto' || choice === 'none' || choice === 'required') return { tool_choice: choice };
  if (!isObject(choice)) throw invalid('tool_choice', 'must be "auto", "none", "required" or an object.');
  const onOffer = new Set(offered.map((tool) => names.toChat(tool)));
  const onlyName = (tool: ToolIdentity, path: string): string => {
    const name = names.toChat(tool);
    if (onOffer.has(name)) return name;
    throw notOnOffer(tool, path);
  };
  const type = required('string', choice.type, 'tool_choice.type');
  if (type === 'function' || type === 'custom') {
    const name = onlyName(identityOf(choice, 'tool_choice'), 'tool_choice');
    return { tool_choice: { type: 'function', function: { name } } };
  }
  if (type !== 'allowed_tools') {
    throw unsupported('tool_choice', `it demands the ${quoted(type)} tool, and Chat has only functions.`);
  }

  const searches = offered.filter(({ kind }) => kind === 'search');
  const allowedBy = (entry: JsonObject, path: string): ToolIdentity[] => {
    if (entry.type === 'tool_search' && searches.length > 0) return searches;
    if (entry.type !== 'function' && entry.type !== 'custom' && entry.type !== 'namespace') {
      leaveOut(path, 'only functions, custom tools and namespaces can be allowed.');
      return [];
    }
    const tool = identityOf(entry, path);
    const meant = chosenBy(entry, offered);
    if (meant.length > 0) return meant;
    // A member can also be named as `crm.lookup`.
    const member = entry.type !== 'namespace' && names.fromChat(onlyName(tool, path));
    if (!member) throw notOnOffer(tool, path);
    return [member];
  };
  // Few servers know `allowed_tools`, and offering only those tools allows the same calls.
  const left = new Set(offered);
  for (const [entry, path] of objectsIn(choice.tools, 'tool_choice.tools', MAX_ALLOWED_ENTRIES)) {
    for (const tool of allowedBy(entry, path)) left.delete(tool);
  }
  return {
    ruledOut: new Set([...left].map((tool) => names.toChat(tool))),
    tool_choice: optional('string', choice.mode, 'tool_choice.mode') ?? 'auto',
  };
}

function notOnOffer({ name }: ToolIdentity, path: string): Error {
  return invalid(path, `names ${quoted(name)}, which is not among the tools.`);
}
