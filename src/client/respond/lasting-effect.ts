import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { toolsIn } from '../../core/secrets.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { LastingEffect } from '../call/lasting-effect.ts';

/**
 * What this request can do besides giving an answer, or `undefined` if sending it twice costs only tokens. A request
 * that has such an effect may be sent again, to any server, only after an error that is `retryable`.
 */
export function lastingEffectOf(params: ResponseParams): LastingEffect | undefined {
  const items = asObjects(params.input);
  if (approvesNewCall(items)) return { clause: 'The approved MCP call may have run' };
  const tools =
    params.tool_choice === 'none' ? [] : [asObject(params), ...items.filter((item) => item.tools)].flatMap(toolsIn);
  const acting = tools.find(actsUnasked);
  if (acting) return { clause: `The ${acting.type} tool may have acted` };
  if (params.background === true)
    return { clause: 'The background response may have been created', needsSuccess: true };
  return params.conversation ? { clause: 'The conversation may have been added to', needsSuccess: true } : undefined;
}

/** A history also holds the approvals of earlier turns, each followed by the call that it led to. */
function approvesNewCall(items: JsonObject[]): boolean {
  const approvals = items.filter(({ type, approve }) => type === 'mcp_approval_response' && approve);
  if (approvals.length === 0) return false;
  const spent = new Set(items.map((item) => item.type === 'mcp_call' && item.approval_request_id));
  return approvals.some(({ approval_request_id: id }) => !spent.has(id));
}

function actsUnasked(tool: JsonObject): boolean {
  if (tool.type === 'mcp') return mcpActsUnasked(tool);
  if (tool.type !== 'code_interpreter' && tool.type !== 'shell') return false;
  // Code leaves no trace in a new container that has no network.
  const place = tool.container ?? tool.environment;
  const { type, network_policy: network } = asObject(place);
  return typeof place === 'string' || type === 'container_reference' || asObject(network).type === 'allowlist';
}

/** With no `require_approval`, every call waits for approval. A filter leaves open what the tools outside it do. */
function mcpActsUnasked({ require_approval: approval, allowed_tools: allowed }: JsonObject): boolean {
  if (approval == null || approval === 'always' || isHarmless(allowed)) return false;
  return !(isObject(approval) && !approval.always && isHarmless(approval.never));
}

/** Whether a filter of MCP tools lets through only tools that change nothing. */
function isHarmless(filter: unknown): boolean {
  return asObject(filter).read_only === true;
}
