import { execFile } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ResponsesClient } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { runCommand } from '../../examples/terminal-agent/run-command.ts';
import { workspaceTools } from '../../examples/terminal-agent/tools.ts';
import { Workspace } from '../../examples/terminal-agent/workspace.ts';

let parent;
let root;
let outside;

beforeEach(() => {
  parent = mkdtempSync(join(tmpdir(), 'agent-test-'));
  // The neighbour's name starts with the folder's, which fools a comparison of prefixes.
  [root, outside] = [join(parent, 'app'), join(parent, 'app-private')];
  for (const folder of [root, outside]) mkdirSync(folder);
  writeFileSync(join(root, 'a.txt'), 'one note\r\ntwo\r\n');
  writeFileSync(join(outside, 'b.txt'), 'private note');
  symlinkSync(outside, join(root, 'folder-link'));
  symlinkSync(join(outside, 'b.txt'), join(root, 'file-link'));
  symlinkSync(join(outside, 'new.txt'), join(root, 'dangling'));
  symlinkSync('a.txt', join(root, 'inner-link'));
  symlinkSync('loop', join(root, 'loop'));
});
afterEach(() => rmSync(parent, { recursive: true }));

describe('the workspace', () => {
  test.each([
    '../app-private/b.txt',
    'new/../../app-private/new.txt',
    '..',
    'OUTSIDE/b.txt',
    'file-link',
    'folder-link/b.txt',
    'folder-link/new/new.txt',
    'dangling',
    'dangling/new.txt',
    'loop',
  ])('refuses to read or write %s', async (given) => {
    const workspace = await Workspace.open(root);
    const path = given.replace('OUTSIDE', outside);
    await expect(workspace.read(path)).rejects.toThrow(/outside the workspace|broken link/);
    await expect(workspace.write(path, 'changed')).rejects.toThrow(/outside the workspace|broken link/);
    expect(readdirSync(outside)).toEqual(['b.txt']);
    expect(readFileSync(join(outside, 'b.txt'), 'utf8')).toBe('private note');
  });

  test.each(['inner-link', './x/../a.txt', 'ROOT/a.txt', '..dots', 'new/deep/c.txt'])('allows %s', async (given) => {
    symlinkSync(root, join(parent, 'alias'));
    const workspace = await Workspace.open(join(parent, 'alias'));
    const path = given.replace('ROOT', root);
    await workspace.write(path, 'changed');
    expect(await workspace.read(path)).toBe('changed');
  });

  test('refuses what is not a small text file', async () => {
    writeFileSync(join(root, 'big'), 'x'.repeat(1_000_001));
    writeFileSync(join(root, 'binary'), '\0');
    const workspace = await Workspace.open(root);
    await expect(workspace.read('.')).rejects.toThrow('not a regular file');
    await expect(workspace.read('big')).rejects.toThrow('larger than');
    await expect(workspace.read('binary')).rejects.toThrow('not text');
  });
});

describe('the tools', () => {
  async function callTool(name, args) {
    const server = scriptedServer([reply.functionCall(name, args), 'Done.']);
    const tools = workspaceTools(await Workspace.open(root));
    const thread = new Thread(new ResponsesClient(server.clientOptions), { model: 'm', tools });
    const { status } = await thread.send('Go').final();
    return { status, result: thread.cards()[0].card.result };
  }

  test('search follows no link', async () => {
    const { result } = await callTool('search', { text: 'NOTE' });
    expect(result).toMatchObject({
      files: [{ path: 'a.txt', matches: [{ lineNumber: 1, line: 'one note' }] }],
      total: 1,
    });
  });

  test('search counts the matches that it leaves out', async () => {
    writeFileSync(join(root, 'many.txt'), 'note\n'.repeat(150));
    const { result } = await callTool('search', { text: 'note' });
    expect([result.files.map((file) => file.matches.length), result.total, result.truncated]).toEqual([
      [1, 99],
      151,
      true,
    ]);
  });

  test('read starts at the offset', async () => {
    const { result } = await callTool('read', { path: 'a.txt', offset: 2 });
    expect(result).toEqual({
      card: 'read',
      path: 'a.txt',
      offset: 2,
      lines: [{ number: 2, text: 'two' }],
      totalLines: 2,
    });
  });

  test.each([
    ['write', { path: 'made', text: '' }],
    ['shell', { command: 'touch made' }],
  ])('%s waits for approval', async (name, args) => {
    expect((await callTool(name, args)).status).toBe('awaiting_approval');
    expect(existsSync(join(root, 'made'))).toBe(false);
  });
});

describe('a command', () => {
  const run = (command, signal = new AbortController().signal) => runCommand(command, root, signal);

  test('gets no key and no input', async () => {
    vi.stubEnv('OPENAI_API_KEY', 'test-key');
    expect(await run('cat; echo "[$OPENAI_API_KEY]" >&2; exit 3')).toEqual({ output: '[]\n', exitCode: 3 });
  });

  test('has its output capped', async () => {
    expect((await run('yes | head -c 50000')).output).toBe(`${'y\n'.repeat(10_000)}\n[30000 more characters]`);
  });

  test('ends although it left a process in the background', async () => {
    expect(await run('sleep 100 &')).toEqual({ output: '', exitCode: 0 });
  });

  test('is killed, with its children, by an abort', async () => {
    const controller = new AbortController();
    const result = run('sleep 100 | sleep 100', controller.signal);
    controller.abort();
    expect(await result).toEqual({ output: '', signal: 'SIGKILL' });
  });
});

describe('the program', () => {
  const run = (input, args = [], env = {}) =>
    new Promise((resolve) => {
      execFile(
        process.execPath,
        ['--import', 'tsx', 'examples/terminal-agent/main.ts', ...args],
        { env: { ...process.env, OPENAI_BASE_URL: '', OPENAI_API_KEY: '', ...env } },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, output: stdout + stderr }),
      ).stdin.end(input);
    });

  test('with no input, approves nothing, ends and cleans up', async () => {
    const { code, output } = await run('');
    expect([code, output]).toEqual([0, expect.stringContaining('I left greet.js as it was.')]);
    expect(existsSync(/Working in (.*), which/.exec(output)[1])).toBe(false);
  });

  test('with approval, makes the change and runs it', async () => {
    const { code, output } = await run(' Y \nyes\n');
    expect(output).toMatch(/│ -console.log\(`Helo.*\n│ \+console.log\(`Hello/);
    expect([code, output]).toEqual([0, expect.stringContaining('┌ $ node greet.js world\n│ Hello, world!\n└ exit 0')]);
  });

  test('on a given server and folder, stays inside, prints no escape and outlives a failure', async () => {
    const write = (path) => reply.functionCall('write', { path, text: 'new' });
    const server = await scriptedServer([
      reply.httpError(400),
      [write('dangling'), write('c.txt')],
      'Done\x1b[2J',
    ]).listen();
    onTestFinished(() => server.close());
    const { code, output } = await run('One\nTwo\ny\ny\n', [root], {
      OPENAI_BASE_URL: server.baseURL,
      OPENAI_MODEL: 'm',
    });
    expect([code, output]).toEqual([1, expect.stringContaining('Done␛[2J')]);
    expect([readFileSync(join(root, 'c.txt'), 'utf8'), readdirSync(outside)]).toEqual(['new', ['b.txt']]);
  });
});
