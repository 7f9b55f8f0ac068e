import { ResponsesError, type Warning } from 'responses-client';
import type { McpClient, McpToolInfo } from './client.ts';

const MAX_PAGES = 1000;

/** The tools on every page of the list, each name once. */
export async function listTools(
  client: McpClient,
  { signal, warn }: { signal: AbortSignal | undefined; warn: (warning: Warning) => void },
): Promise<McpToolInfo[]> {
  const tools = new Map<string, McpToolInfo>();
  const followed = new Set<string>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await listPage(client, cursor, signal);
    const before = tools.size;
    for (const tool of page.tools) if (!tools.has(tool.name)) tools.set(tool.name, tool);
    cursor = page.nextCursor;
    if (typeof cursor !== 'string') return [...tools.values()];
    // A server may keep its place itself and give one cursor throughout, so a repeat alone is no loop.
    if (followed.has(cursor) && tools.size === before) {
      const message = `The MCP server's list of tools goes round in a circle, so it may have more than these ${before}. Tell its maintainers.`;
      warn({ code: 'mcp_list_loops', message });
      return [...tools.values()];
    }
    followed.add(cursor);
  }
  throw new ResponsesError(`The MCP server's list of tools has over ${MAX_PAGES} pages. Check that its cursor ends.`, {
    kind: 'limit',
  });
}

async function listPage(
  client: McpClient,
  cursor: string | undefined,
  signal: AbortSignal | undefined,
): ReturnType<McpClient['listTools']> {
  let page: Awaited<ReturnType<McpClient['listTools']>>;
  try {
    signal?.throwIfAborted();
    page = await client.listTools(cursor === undefined ? undefined : { cursor }, signal && { signal });
  } catch (error) {
    // Both versions of the SDK report an abort as a time-out.
    if (!signal?.aborted) throw error;
    throw new ResponsesError('Listing the MCP tools was aborted.', { kind: 'aborted', cause: signal.reason });
  }
  if (Array.isArray(page?.tools) && page.tools.every((tool) => typeof tool?.name === 'string')) return page;
  throw new ResponsesError('listTools() did not give { tools }, each with a name. Pass a client of the MCP SDK.', {
    kind: 'protocol',
  });
}
