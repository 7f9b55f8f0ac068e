import { asObjects, type JsonObject } from '../../core/json.ts';
import { originOf, secretFieldsIn, toolsIn } from '../../core/secrets.ts';
import type { Tool } from '../../protocol/tools.ts';
import { itemsWithResults, type Step } from './steps.ts';

/** Items such as `additional_tools` and `tool_search_output` carry tool definitions. */
function itemsIn(steps: readonly Step[]): JsonObject[] {
  const calls = steps.flatMap((step) => (step.type === 'response' ? step.calls : []));
  const inner = calls.flatMap(({ subAgent }) => (subAgent ? itemsIn(subAgent.history.steps) : []));
  return asObjects(steps.flatMap(itemsWithResults)).concat(inner);
}

/** Takes the credentials of hosted tools out of steps that are about to be saved. */
export function removeSecrets(steps: readonly Step[]): void {
  for (const { holder, name } of itemsIn(steps).flatMap(secretFieldsIn)) {
    if (name === 'server_url') holder[name] = originOf(holder[name]);
    else delete holder[name];
  }
}

/** Gives each MCP definition in restored steps the address and credentials of the tool that has its label. */
export function restoreSecrets(steps: readonly Step[], tools: readonly Tool[]): string[] {
  const missing = new Set<string>();
  const definitions = itemsIn(steps).flatMap(toolsIn);
  for (const saved of definitions.filter(({ type }) => type === 'mcp')) {
    const tool = tools.find((each) => each.type === 'mcp' && each.server_label === saved.server_label);
    if (tool?.type !== 'mcp') missing.add(typeof saved.server_label === 'string' ? saved.server_label : '');
    else {
      const { server_url, connector_id, tunnel_id, authorization, headers } = tool;
      Object.assign(saved, { server_url, connector_id, tunnel_id, authorization, headers });
    }
  }
  return [...missing];
}
