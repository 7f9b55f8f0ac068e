/** @module responses-client/mcp */

export type { McpClient, McpTool } from './client.ts';
export { mcpTools } from './mcp-tools.ts';
export type { McpCallContext, McpToolsOptions } from './options.ts';
