import { ResponsesError, type Warning } from 'responses-client';
import { type DefinedTool, defineTool, foreignParameters, type ToolContext } from 'responses-client/agent';
import { escapeControls } from 'responses-client/cards';
import { callTool } from './call.ts';
import type { McpClient, McpToolInfo } from './client.ts';
import { listTools } from './list.ts';
import { offeredName } from './names.ts';
import { checkArguments, type McpToolsOptions } from './options.ts';
import { outputOf } from './result.ts';

/**
 * The tools of an MCP server, for a `Thread`. Each call waits for approval unless `needsApproval` says otherwise.
 * The client stays yours to connect and close, and whatever its `listTools()` throws passes as it is.
 *
 * @example
 * const thread = new Thread(client, { model, tools: await mcpTools(mcp, { prefix: 'fs' }) });
 */
export async function mcpTools<App = unknown>(
  client: McpClient,
  options: McpToolsOptions<App> = {},
): Promise<DefinedTool<App>[]> {
  checkArguments(client, options);
  const { prefix, filter = () => true, signal, onWarning: warn = warnOnConsole } = options;
  const leaveOut = ({ name }: McpToolInfo, reason: string, cause?: unknown): void => {
    const message = `The MCP tool ${quoted(name)} is not offered, because ${reason}. To silence this, leave it out with filter.`;
    warn({ code: 'mcp_tool_left_out', message, cause });
  };

  const offered = new Map<string, DefinedTool<App>>();
  for (const tool of await listTools(client, { signal, warn })) {
    if (!filter(tool)) continue;
    if (tool.execution?.taskSupport === 'required') {
      leaveOut(tool, 'it runs only as an MCP task');
      continue;
    }
    const name = await offeredName(tool.name, prefix);
    if (offered.has(name)) {
      const message = `The MCP tool ${quoted(tool.name)} and another would both be called ${name}. Leave one out with filter.`;
      throw new ResponsesError(message, { kind: 'usage' });
    }
    try {
      offered.set(name, toolFor(client, tool, name, options));
    } catch (error) {
      leaveOut(tool, 'its schema cannot be read', error);
    }
  }
  return [...offered.values()];
}

function toolFor<App>(
  client: McpClient,
  tool: McpToolInfo,
  name: string,
  options: McpToolsOptions<App>,
): DefinedTool<App> {
  const { needsApproval: rule = true, idleTimeoutMs = 600_000, defer_loading } = options;
  return defineTool({
    name,
    description: tool.description || tool.title || tool.annotations?.title,
    ...foreignParameters(tool.inputSchema ?? { properties: {} }),
    defer_loading,
    needsApproval: typeof rule === 'function' ? (args, call) => rule(args, { ...call, tool }) : rule,
    privateProgress: true,
    execute: async (args, call: ToolContext<App>) =>
      outputOf(await callTool(client, { name: tool.name, arguments: args }, { ...call, idleTimeoutMs })),
    // Whoever approves sees what the server will get, under the tool's name: a title is whatever the server likes.
    // There is no `presentResult` and no `presentationMeta`, because a web page is shown whatever those give.
    presentCall: (args) => ({ card: 'generic', title: name, rawInput: args }),
  });
}

function quoted(name: string): string {
  return escapeControls(JSON.stringify(name.slice(0, 128)));
}

function warnOnConsole({ message }: Warning): void {
  console.warn(`responses-client: ${message}`);
}
