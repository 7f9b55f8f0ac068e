import { textView } from '../../../cards/present.ts';
import { asObject, asObjects, isObject, tryParseJson } from '../../../core/json.ts';
import { excerpt } from '../../../errors.ts';
import { callIdOf } from '../../../protocol/calls.ts';
import type { ToolSearchCall } from '../../../protocol/items.ts';
import { dottedName } from '../../../protocol/namespaces.ts';
import type { Tool } from '../../../protocol/tools.ts';
import { jsonCopy } from '../../history/steps.ts';
import type { CallInput } from '../call-input.ts';
import { isError, unusableResult } from '../tool-output.ts';
import type { BuiltIn } from './handler.ts';

export const SEARCH_DESCRIPTION = 'Finds the tools for a task, and loads them so that you can call them.';
export const SEARCH_PARAMETERS = {
  type: 'object',
  properties: { query: { type: 'string', description: 'What you need a tool for.' } },
  required: ['query'],
  additionalProperties: false,
};

/**
 * A search among `offered`. Its text is the JSON of a list of names, so that a middleware never sees the credentials in
 * a hosted tool's definition.
 */
export function toolSearch(input: CallInput, offered: readonly Tool[]): BuiltIn<unknown, ToolSearchCall> {
  return {
    name: 'tool_search',
    inOrder: false,
    input,
    presenters: {
      presentCall: (search) => ({ card: 'generic', kind: 'search', title: 'Search for tools', rawInput: search }),
      presentResult: (_, { content, isError: failed }) =>
        textView(failed ? 'The search failed.' : namesIn(content[0]?.text).join('\n') || 'No tool was found.'),
    },
    textOf(_, value) {
      if (isError(value)) return value;
      if (!Array.isArray(value) || !value.every((name) => typeof name === 'string')) {
        throw unusableResult(
          "The search's execute must return a list of names, such as ['get_weather', 'crm.lookup'].",
        );
      }
      const known = new Set([...offered.map(labelOf), ...offered.flatMap(namesOf)]);
      const unknown = value.find((name) => !known.has(name));
      if (unknown === undefined) return value;
      throw unusableResult(`It names ${excerpt(unknown, 80)}, which the thread cannot run. Add that to its \`tools\`.`);
    },
    resultItem(call, text) {
      const tools = jsonCopy(named(offered, new Set(namesIn(text))));
      return { type: 'tool_search_output', call_id: callIdOf(call), execution: 'client', tools };
    },
    readResult: ({ item }) => JSON.stringify(asObjects(asObject(item).tools).flatMap(namesOf)),
  };
}

function namesIn(text = ''): string[] {
  const names = tryParseJson(text);
  return Array.isArray(names) ? names : [];
}

/** The definitions that have these names. A namespace keeps only the members that were named, unless it was itself. */
function named(offered: readonly Tool[], names: ReadonlySet<string>): Tool[] {
  return offered.flatMap((tool): Tool[] => {
    if (names.has(labelOf(tool))) return [tool];
    if (tool.type !== 'namespace') return [];
    const tools = tool.tools.filter(({ name }) => names.has(dottedName({ namespace: tool.name, name })));
    return tools.length > 0 ? [{ ...tool, tools }] : [];
  });
}

function labelOf(tool: object): string {
  const { name, server_label, type } = asObject(tool);
  return [name, server_label, type].find((each) => typeof each === 'string') ?? '';
}

/** The name of a tool, or those of the members of a namespace. */
function namesOf(tool: object): string[] {
  if (!isObject(tool) || tool.type !== 'namespace') return [labelOf(tool)];
  return asObjects(tool.tools).map((member) => dottedName({ namespace: labelOf(tool), name: labelOf(member) }));
}
