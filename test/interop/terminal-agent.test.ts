import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { complaints } from '../support/manual.ts';
import { workspace } from '../support/workspace.ts';

const folder = resolve('examples/terminal-agent');

/** Starts the example. With `terminal`, util-linux's `script` gives it one. */
function start({ root, baseURL = '', model = 'm', terminal = false } = {}) {
  const command = [process.execPath, '--import', 'tsx', join(folder, 'main.ts'), ...(root ? [root] : [])];
  const [program, ...args] = terminal ? ['script', '-qec', `'${command.join("' '")}'`, '/dev/null'] : command;
  const env = { ...process.env, OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: '', OPENAI_MODEL: model };
  const child = spawn(program, args, { env });
  onTestFinished(() => child.kill());
  let output = '';
  for (const pipe of [child.stdout, child.stderr]) pipe.setEncoding('utf8').on('data', (text) => (output += text));
  const ended = once(child, 'close').then(([code]) => ({ code, output }));
  return {
    ended,
    /** Waits for the program to print `text`, then types `keys`. */
    async after(text, keys) {
      await vi.waitFor(() => expect(output).toMatch(text), 60_000);
      child.stdin.write(keys);
    },
    pipe: (input) => child.stdin.end(input) && ended,
  };
}

async function serve(script) {
  const server = await scriptedServer(script).listen();
  onTestFinished(() => server.close());
  return server;
}

test('the example compiles', () => {
  const files = readdirSync(folder).filter((name) => name.endsWith('.ts'));
  expect(
    complaints(
      files.map((name) => join(folder, name)),
      new Map(),
    ),
  ).toEqual([]);
});

test('with no key and no input, it approves nothing, ends and cleans up', async () => {
  const { code, output } = await start().pipe('');
  expect([code, output]).toEqual([0, expect.stringContaining('I left greet.js as it was.')]);
  expect(existsSync(/Working in (.*), which/.exec(output)[1])).toBe(false);
});

test('with approval, it explores, is steered, patches, runs and compacts', async () => {
  const { code, output } = await start().pipe(' Y \nyes\n');
  expect(output).toMatch(
    /explore: read_text_file.*read this next: Run it.*-console.log\('Helo.*\+console.log\('Hello/s,
  );
  expect(output).toMatch(/\$ node greet.js world\n│ Hello, world!\n└ exit 0.*it runs.*Compacted\./s);
  expect(code).toBe(0);
});

test('on a given server and folder, it stays inside, prints no escape and outlives a failure', async () => {
  const { root, outside } = workspace();
  const read = (path) => reply.functionCall('read_text_file', { path });
  const create = (path) => reply.functionCall('apply_patch', { type: 'create_file', path, diff: '+new' });
  const server = await serve([
    reply.httpError(400),
    ['a.txt', 'file-link', 'folder-link/b.txt', '../app-private/b.txt'].map(read),
    [create('dangling'), create('c.txt'), reply.functionCall('write_file', { path: 'd.txt', content: '' })],
    'Done\x1b[2J',
  ]);
  const { code, output } = await start({ root, baseURL: server.baseURL }).pipe('One\nTwo\ny\ny\n');
  expect([code, output]).toEqual([1, expect.stringContaining('Done␛[2J')]);
  const results = server.requests.at(-1).history.flatMap(({ output }) => output ?? []);
  const denied = expect.stringMatching(/^Error: .*Access denied/);
  expect(results.slice(0, 4)).toEqual(['one note\r\ntwo\r\n', denied, denied, denied]);
  expect([readFileSync(join(root, 'c.txt'), 'utf8').trim(), readdirSync(outside)]).toEqual(['new', ['b.txt']]);
  expect(existsSync(join(root, 'd.txt'))).toBe(false);
});

test('at a terminal, a line typed during a turn steers it and approves nothing, and Ctrl-C stops it', async () => {
  const { root } = workspace();
  const shell = (command) => reply.functionCall('shell', { commands: [command] });
  const server = await serve([
    shell('touch started; until [ -e go ]; do sleep 0.1; done'),
    shell('touch made'),
    reply.stall('Thinking it over'),
  ]);
  const agent = start({ root, baseURL: server.baseURL, terminal: true });
  await agent.after(/Working in.*> /s, 'Go\r');
  await agent.after('Allow?', 'y\r');
  await vi.waitFor(() => expect(existsSync(join(root, 'started'))).toBe(true), 60_000);
  await agent.after('', 'yes\r');
  await agent.after('read this next: yes', '');
  writeFileSync(join(root, 'go'), '');
  await agent.after(/touch made.*Allow\?/s, 'n\r');
  await agent.after('Thinking', '\x03');
  await agent.after(/Stopped\..*> /s, '\x04');
  expect((await agent.ended).code).toBe(0);
  expect(server.requests[1].history.at(-1)).toMatchObject({ role: 'user', content: 'yes' });
  expect(existsSync(join(root, 'made'))).toBe(false);
});

test('llama.cpp takes its tools', async () => {
  const { code, output } = await start({ root: workspace().root, baseURL: inject('llama.cpp'), model: 'tiny' }).pipe(
    'Hi\n',
  );
  expect([code, output]).toEqual([0, expect.stringMatching(/> Hi\n./)]);
});
