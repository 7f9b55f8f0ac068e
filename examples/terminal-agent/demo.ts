import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type RecordedRequest, type Reply, reply } from 'responses-client/testing';

export const DEMO_TASK = 'Fix the typo in the greeting, then run it.';

const program = (greeting: string): string =>
  `const name = process.argv[2];\nconsole.log(\`${greeting}, \${name}!\`);\n`;

/** A temporary folder with something to fix. */
export async function createDemoFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'terminal-agent-'));
  await writeFile(join(folder, 'greet.js'), program('Helo'));
  return folder;
}

const wasRefused = ({ history }: RecordedRequest): boolean => String(history.at(-1)?.output).startsWith('Error: ');

/** What stands in for a model. */
export const demoScript: Reply[] = [
  ['I will find the greeting first.', reply.functionCall('search', { text: 'helo' })],
  reply.functionCall('read', { path: 'greet.js', offset: 1 }),
  ['"Helo" is missing a letter.', reply.functionCall('write', { path: 'greet.js', text: program('Hello') })],
  (request) =>
    wasRefused(request)
      ? 'I left greet.js as it was.'
      : reply.functionCall('shell', { command: 'node greet.js world' }),
  (request) => (wasRefused(request) ? 'The typo is fixed, but I have not run it.' : 'The typo is fixed, and it runs.'),
];
