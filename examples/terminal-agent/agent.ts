import { createRequire } from 'node:module';
import type { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { ResponsesClient } from 'responses-client';
import { defineTool, Thread, threadTool } from 'responses-client/agent';
import { mcpTools } from 'responses-client/mcp';
import { applyPatch } from './patch.ts';
import { runCommands } from './shell.ts';

const FILE_SERVER = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
/** Chosen by name, since a server's own word that a tool only reads is no proof. */
const READS = ['list_directory', 'search_files', 'read_text_file'];

/** A coding agent for the folder `root`. It connects `mcp` to a file server, which keeps to that folder. */
export async function createAgent(client: ResponsesClient, model: string, root: string, mcp: Client): Promise<Thread> {
  await mcp.connect(
    new StdioClientTransport({ command: process.execPath, args: [FILE_SERVER, root], stderr: 'ignore' }),
  );
  const reads = await mcpTools(mcp, { filter: ({ name }) => READS.includes(name), needsApproval: false });
  const shared = { model, maxResultLength: 20_000, toolTimeoutMs: 600_000 };

  const explore = threadTool({
    name: 'explore',
    description: 'Answers a question about the files. Use it when the answer takes much reading.',
    client,
    options: { ...shared, instructions: `Answer from the files in ${root}. Give their paths.`, tools: reads },
  });
  return new Thread(client, {
    ...shared,
    instructions: `You are a coding agent working in ${root}. Look before you change anything, and be brief.`,
    tools: [
      ...reads,
      explore,
      // Both wait for approval, and the calls of one response run in order.
      defineTool({ type: 'apply_patch', execute: (operation) => applyPatch(root, operation) }),
      defineTool({ type: 'shell', execute: (action, { signal }) => runCommands(root, action, signal) }),
    ],
    compaction: { atTokens: 100_000, instructions: 'Keep the task, every file name and every decision.' },
  });
}
