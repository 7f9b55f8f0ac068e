import { asObject, asObjects, type JsonObject } from '../core/json.ts';
import { Rejection } from './rejection.ts';
import type { RecordedRequest } from './request.ts';

const NEEDS_ITS_TOOL = Symbol.for('responses-client.needs-its-tool');

/** Marks an item that a model can make only if the request offers its tool. JSON leaves the mark out. */
export function needingItsTool<Item extends object>(item: Item): Item {
  return { ...item, [NEEDS_ITS_TOOL]: true };
}

/** Whether a script wrote an item out by hand. Such an item is sent whatever the request offers. */
export function isHandWritten(item: JsonObject): boolean {
  return !(NEEDS_ITS_TOOL in item);
}

/** The request's own tools, then those that items of its history added. */
export function offeredTools({ body, history }: RecordedRequest): JsonObject[] {
  const additions = history.filter(({ type }) => type === 'additional_tools' || type === 'tool_search_output');
  return [body, ...additions].flatMap(({ tools }) => asObjects(tools));
}

/** Whether the model has to search for this tool, or for one in this namespace. */
export function isDeferred(tool: JsonObject): boolean {
  return tool.defer_loading === true || asObjects(tool.tools).some((member) => member.defer_loading === true);
}

/** Holds each marked item to the request's tools, and follows a search on the server with what it found. */
export function fitToTools(items: JsonObject[], request: RecordedRequest, strict: boolean): JsonObject[] {
  return items.flatMap((item) => {
    if (isHandWritten(item)) return [item];
    const tools = offeredTools(request);
    const type = String(item.type).replace(/_call$/, '');
    if (strict && !tools.some((tool) => tool.type === type && runnerOf(tool) === runnerOf(item))) {
      throw mismatch(`a ${item.type}, but the request offers no ${type} tool that the ${runnerOf(item)} runs`);
    }
    if (item.type !== 'tool_search_call' || runnerOf(item) === 'client') return [item];
    const { paths } = asObject(item.arguments);
    const found = [paths].flat().flatMap((path) => {
      const tool = tools.find((tool) => isDeferred(tool) && (tool.name ?? tool.server_label) === path);
      if (strict && !tool) throw mismatch(`a search for '${path}', but the request defers no tool of that name`);
      return tool ?? [];
    });
    return [item, { type: 'tool_search_output', call_id: null, execution: 'server', tools: found }];
  });
}

/** Who runs a tool, or a call to it. */
function runnerOf({ type, execution, environment }: JsonObject): 'client' | 'server' {
  if (String(type).startsWith('tool_search')) return execution === 'client' ? 'client' : 'server';
  return (asObject(environment).type ?? 'local') === 'local' ? 'client' : 'server';
}

function mismatch(what: string): Rejection {
  const remedy = 'Add the tool to the request, or script reply.functionCall() if it is declared as a function.';
  return new Rejection(`The script has ${what}. ${remedy}`, { param: 'tools', code: 'script_mismatch' });
}
