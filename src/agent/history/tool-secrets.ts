import { isObject, type JsonObject } from '../../core/json.ts';
import type { Tool } from '../../protocol/tools.ts';
import { itemsWithResults, type Step } from './steps.ts';

/** The tool definitions that items such as `additional_tools` and `tool_search_output` carry. */
function definitionsIn(steps: readonly Step[]): JsonObject[] {
  const within = (owner: unknown): JsonObject[] =>
    isObject(owner) && Array.isArray(owner.tools)
      ? owner.tools.filter(isObject).flatMap((tool) => [tool, ...within(tool)])
      : [];
  return steps.flatMap(itemsWithResults).flatMap(within);
}

/** Takes the credentials of hosted tools out of steps that are about to be saved. */
export function removeSecrets(steps: readonly Step[]): void {
  const definitions = definitionsIn(steps);
  for (const tool of definitions) {
    delete tool.authorization;
    delete tool.headers;
    // Many MCP servers take their key in the address: as a password, in the path or in the query.
    if (typeof tool.server_url === 'string')
      tool.server_url = URL.canParse(tool.server_url) ? new URL(tool.server_url).origin : '';
  }
  for (const owner of [...definitions, ...steps.flatMap<unknown>(itemsWithResults).filter(isObject)]) {
    for (const place of [owner.container, owner.environment]) {
      if (isObject(place) && isObject(place.network_policy)) delete place.network_policy.domain_secrets;
    }
  }
}

/** Gives each MCP definition in restored steps the address and credentials of the tool that has its label. */
export function restoreSecrets(steps: readonly Step[], tools: readonly Tool[]): string[] {
  const missing = new Set<string>();
  for (const saved of definitionsIn(steps).filter(({ type }) => type === 'mcp')) {
    const tool = tools.find((each) => each.type === 'mcp' && each.server_label === saved.server_label);
    if (tool?.type !== 'mcp') missing.add(typeof saved.server_label === 'string' ? saved.server_label : '');
    else {
      const { server_url, connector_id, tunnel_id, authorization, headers } = tool;
      Object.assign(saved, { server_url, connector_id, tunnel_id, authorization, headers });
    }
  }
  return [...missing];
}
