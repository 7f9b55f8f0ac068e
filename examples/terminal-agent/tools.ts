import { type DefinedTool, defineTool, ToolError } from 'responses-client/agent';
import type { SearchFileMatches } from 'responses-client/cards';
import * as z from 'zod';
import { runCommand } from './run-command.ts';
import type { Workspace } from './workspace.ts';

const MAX_LINES = 200;
const MAX_MATCHES = 100;
const MAX_LINE_LENGTH = 2000;

// A saved thread may hold meta from an older version of a tool. If `parse` throws, the card is the generic one.
const readMeta = z.object({
  lines: z.array(z.object({ number: z.number(), text: z.string() })),
  totalLines: z.number(),
});
const searchMeta = z.object({
  shape: z.literal('matches'),
  files: z.array(
    z.object({ path: z.string(), matches: z.array(z.object({ lineNumber: z.number(), line: z.string() })) }),
  ),
  truncated: z.boolean(),
  total: z.number(),
});
const writeMeta = z.object({ oldText: z.string().nullable() });
const shellMeta = z.object({ output: z.string(), exitCode: z.number().optional(), signal: z.string().optional() });

const path = z.string().describe('Relative to the workspace');
const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/));
const clip = (line: string): string =>
  line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}[cut]` : line;

export function workspaceTools(workspace: Workspace): DefinedTool[] {
  return [readTool(workspace), searchTool(workspace), writeTool(workspace), shellTool(workspace)];
}

function readTool(workspace: Workspace): DefinedTool {
  return defineTool({
    name: 'read',
    description: `Reads up to ${MAX_LINES} lines of a text file.`,
    parameters: z.object({ path, offset: z.int().min(1).default(1).describe('The first line to read') }),
    async execute({ path, offset }) {
      const text = await workspace.read(path);
      if (text === null) throw new ToolError(`${path} does not exist.`);
      const all = linesOf(text);
      const lines = all
        .slice(offset - 1, offset - 1 + MAX_LINES)
        .map((line, at) => ({ number: offset + at, text: clip(line) }));
      return { lines, totalLines: all.length };
    },
    output: {
      render: (_, { lines, totalLines }) =>
        [...lines.map(({ number, text }) => `${number}: ${text}`), `[${lines.length} of ${totalLines} lines]`].join(
          '\n',
        ),
      presentationMeta: (_, value) => value,
    },
    presentCall: ({ path }) => ({ card: 'generic', kind: 'read', title: `Read ${path}`, locations: [{ path }] }),
    presentResult: ({ path, offset }, { meta }) => ({ card: 'read', path, offset, ...readMeta.parse(meta) }),
  });
}

function searchTool(workspace: Workspace): DefinedTool {
  return defineTool({
    name: 'search',
    description: 'Finds the lines that contain some text, ignoring case, in every file.',
    parameters: z.object({ text: z.string().describe('Plain text, not a regular expression') }),
    async execute({ text }, { signal }) {
      const wanted = text.toLowerCase();
      const files: SearchFileMatches[] = [];
      let total = 0;
      for await (const path of workspace.files()) {
        signal.throwIfAborted();
        // Files that are too large, or not text, are passed over.
        const found = linesOf((await workspace.read(path).catch(() => null)) ?? '').flatMap((line, at) =>
          line.toLowerCase().includes(wanted) ? { lineNumber: at + 1, line: clip(line) } : [],
        );
        if (found.length > 0 && total < MAX_MATCHES) files.push({ path, matches: found.slice(0, MAX_MATCHES - total) });
        total += found.length;
      }
      return { files, total, truncated: total > MAX_MATCHES };
    },
    output: { presentationMeta: (_, value) => ({ shape: 'matches', ...value }) },
    presentCall: ({ text }) => ({ card: 'generic', kind: 'search', title: `Search for "${text}"` }),
    presentResult: (_, { meta }) => ({ card: 'search', ...searchMeta.parse(meta) }),
  });
}

function writeTool(workspace: Workspace): DefinedTool {
  return defineTool({
    name: 'write',
    description: 'Creates a text file, or replaces all of one.',
    parameters: z.object({ path, text: z.string() }),
    needsApproval: true,
    execute: async ({ path, text }) => ({ oldText: await workspace.write(path, text) }),
    output: { render: ({ path }) => `Wrote ${path}.`, presentationMeta: (_, value) => value },
    // A presenter cannot look at the disk, so the old text appears only once the call has run.
    presentCall: ({ path, text }) => ({
      card: 'diff',
      title: `Write ${path}`,
      diffs: [{ path, oldText: null, newText: text }],
    }),
    presentResult: ({ path, text }, { meta }) => ({
      card: 'diff',
      diffs: [{ path, newText: text, ...writeMeta.parse(meta) }],
    }),
  });
}

function shellTool(workspace: Workspace): DefinedTool {
  return defineTool({
    name: 'shell',
    description: 'Runs a shell command from the workspace, with no input.',
    parameters: z.object({ command: z.string() }),
    needsApproval: true,
    execute: ({ command }, { signal }) => runCommand(command, workspace.root, signal),
    output: { presentationMeta: (_, value) => value },
    presentCall: ({ command }) => ({ card: 'terminal', title: command }),
    presentResult: (_, { meta }) => ({ card: 'terminal', ...shellMeta.parse(meta) }),
  });
}
