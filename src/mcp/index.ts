/** @module responses-client/mcp */

export type { McpClient, McpToolInfo } from './client.ts';
export { mcpTools } from './mcp-tools.ts';
export type { McpToolContext, McpToolsOptions } from './options.ts';
