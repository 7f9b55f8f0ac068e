import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type RecordedRequest, type Reply, reply } from 'responses-client/testing';

/** What stands in for the user at the prompt. The approvals are still yours to give. */
export const DEMO_LINES = ['Fix the typo in the greeting.', '/compact'];

const greeting = (word: string): string => `console.log('${word}, ' + process.argv[2] + '!');\n`;

/** A temporary folder with something to fix. */
export async function createDemoFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'terminal-agent-'));
  await writeFile(join(folder, 'greet.js'), greeting('Helo'));
  return folder;
}

const failed = ({ history }: RecordedRequest): boolean =>
  String(history.findLast(({ output }) => output)?.output).startsWith('Error: ');

/** What stands in for a model. `type` stands in for a user who speaks up while it works. */
export function demoScript(type: (line: string) => void): Reply[] {
  const diff = `@@\n-${greeting('Helo')}+${greeting('Hello')}`;
  return [
    ['I will find the greeting first.', reply.functionCall('explore', { task: 'Where is the greeting?' })],
    // The next three replies are the sub-agent's.
    reply.functionCall('list_directory', { path: '.' }),
    reply.functionCall('read_text_file', { path: 'greet.js' }),
    () => {
      type('Run it afterwards.');
      return `It is in greet.js: ${greeting('Helo')}`;
    },
    ['It lacks a letter.', reply.functionCall('apply_patch', { type: 'update_file', path: 'greet.js', diff })],
    (request) =>
      failed(request)
        ? 'I left greet.js as it was.'
        : reply.functionCall('shell', { commands: ['node greet.js world'] }),
    (request) => (failed(request) ? 'The typo is fixed, but I have not run it.' : 'The typo is fixed, and it runs.'),
  ];
}
