import { ResponsesError, type Warning } from 'responses-client';
import type { ToolContext } from 'responses-client/agent';
import type { McpClient, McpToolInfo } from './client.ts';

/** What `needsApproval` is told about a call. */
export interface McpToolContext<App = unknown> extends ToolContext<App> {
  /** The tool as its server lists it, under the server's own name. */
  tool: McpToolInfo;
}

/** How a server's tools are offered. `App` is the type of the thread's `context`. */
export interface McpToolsOptions<App = unknown> {
  /** Keeps the names of two servers apart: with `fs`, the model sees `read_file` as `fs_read_file`. */
  prefix?: string | undefined;
  /** Which tools to offer. Default: all. */
  filter?: ((tool: McpToolInfo) => boolean) | undefined;
  /**
   * Pauses the turn before a call runs, until `thread.decide()`. Default: `true`.
   *
   * @example
   * needsApproval: (args, { tool }) => !['read_text_file', 'list_directory'].includes(tool.name)
   */
  needsApproval?:
    | boolean
    | ((args: Record<string, unknown>, call: McpToolContext<App>) => boolean | Promise<boolean>)
    | undefined;
  /** How long a call may go with neither progress nor a result before it fails. Default: ten minutes. */
  idleTimeoutMs?: number | undefined;
  /** Keeps the definitions out of the prompt until a tool search finds them. */
  defer_loading?: boolean | undefined;
  /** Stops the reading of the list, with an `aborted` error. A call is stopped by its own turn. */
  signal?: AbortSignal | undefined;
  /** Hears of each tool that cannot be offered. Default: `console.warn`. */
  onWarning?: ((warning: Warning) => void) | undefined;
}

const TYPES: Record<keyof McpToolsOptions, string[]> = {
  prefix: ['string'],
  filter: ['function'],
  needsApproval: ['boolean', 'function'],
  idleTimeoutMs: ['number'],
  defer_loading: ['boolean'],
  signal: ['object'],
  onWarning: ['function'],
};

/** A misspelt `filter` would offer every tool, so an unknown option is an error. */
export function checkArguments(client: McpClient, options: McpToolsOptions<never>): void {
  if (typeof client?.listTools !== 'function' || typeof client.callTool !== 'function') {
    refuse('mcpTools() takes a connected MCP client, which has listTools() and callTool(). Connect one, and pass it.');
  }
  if (typeof options !== 'object' || options === null) refuse("mcpTools() takes options such as { prefix: 'fs' }.");
  const known = new Map(Object.entries(TYPES));
  for (const [name, value] of Object.entries(options)) {
    const types = known.get(name);
    if (value === undefined || types?.includes(typeof value)) continue;
    refuse(
      types
        ? `The option ${name} of mcpTools() has the wrong type. Give it a value of type ${types.join(' or ')}.`
        : `mcpTools() has no option ${name}. Use ${[...known.keys()].join(', ')}.`,
    );
  }
  if (!((options.idleTimeoutMs ?? 1) > 0)) refuse('idleTimeoutMs must be above 0. For no limit, pass Infinity.');
}

function refuse(message: string): never {
  throw new ResponsesError(message, { kind: 'usage' });
}
