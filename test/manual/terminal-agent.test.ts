// The parts of the example that need no package of its own. test/interop runs the whole program.
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { applyPatch } from '../../examples/terminal-agent/patch.ts';
import { runCommands } from '../../examples/terminal-agent/shell.ts';
import { workspace } from '../support/workspace.ts';

let root;
let outside;
beforeEach(() => {
  ({ root, outside } = workspace());
});

describe('a patch', () => {
  const create = (path) => applyPatch(root, { type: 'create_file', path, diff: '+new' });
  const update = (path) => applyPatch(root, { type: 'update_file', path, diff: '@@\n+first' });
  const remove = (path) => applyPatch(root, { type: 'delete_file', path });

  test.each([
    '../app-private/b.txt',
    'new/../../app-private/new.txt',
    '..',
    'OUTSIDE/b.txt',
    'file-link',
    'folder-link/b.txt',
    'folder-link/back',
    'folder-link/new/new.txt',
    'dangling',
    'dangling/new.txt',
    'loop',
  ])('changes nothing outside the folder through %s', async (given) => {
    symlinkSync(join(root, 'a.txt'), join(outside, 'back'));
    // A link from outside leads to a file inside, which may be changed. The link itself may not be deleted.
    for (const change of given.endsWith('back') ? [remove] : [create, update, remove]) {
      await expect(change(given.replace('OUTSIDE', outside))).rejects.toThrow(/outside the workspace|broken link/);
    }
    expect(readdirSync(outside)).toEqual(['b.txt', 'back']);
    expect(readFileSync(join(outside, 'b.txt'), 'utf8')).toBe('private note');
  });

  test.each(['./x/../c.txt', 'ROOT/c.txt', '..dots', 'new/deep/c.txt'])(
    'creates, updates and deletes %s',
    async (given) => {
      const path = given.replace('ROOT', root);
      await create(path);
      await update(path);
      expect(readFileSync(resolve(root, path), 'utf8')).toMatch(/^first\nnew\n?$/);
      await remove(path);
      expect(existsSync(resolve(root, path))).toBe(false);
    },
  );

  test('updates the target of a link inside the folder, but deletes only the link', async () => {
    await update('inner-link');
    await remove('inner-link');
    expect(readFileSync(join(root, 'a.txt'), 'utf8')).toBe('first\r\none note\r\ntwo\r\n');
    expect(readdirSync(root)).not.toContain('inner-link');
  });

  test('replaces no file by creating it, and changes only small text files', async () => {
    writeFileSync(join(root, 'big'), 'x'.repeat(1_000_001));
    writeFileSync(join(root, 'latin'), 'café', 'latin1');
    await expect(create('a.txt')).rejects.toThrow('exists already');
    for (const path of ['.', 'missing']) await expect(remove(path)).rejects.toThrow('no regular file');
    for (const path of ['big', 'latin']) await expect(update(path)).rejects.toThrow('not UTF-8 text of up to 1 MB');
  });
});

describe('a command', () => {
  const run = (commands, { timeout_ms = null, signal = new AbortController().signal } = {}) =>
    runCommands(root, { commands, timeout_ms }, signal);
  const exit = (exit_code) => ({ type: 'exit', exit_code });

  test('gets no key and no input, and follows the one before it', async () => {
    vi.stubEnv('OPENAI_API_KEY', 'test-key');
    expect(await run(['cat; echo "[$OPENAI_API_KEY]" >&2; pwd > here; exit 3', 'cat here'])).toEqual([
      { stdout: '', stderr: '[]\n', outcome: exit(3) },
      { stdout: `${root}\n`, stderr: '', outcome: exit(0) },
    ]);
  });

  test('has its output capped', async () => {
    const [{ stdout }] = await run(['yes | head -c 5000000']);
    expect(stdout).toMatch(/\[Any more output was dropped.\]$/);
    expect(stdout.length).toBeLessThan(200_000);
  });

  test('ends although it left a process in the background', async () => {
    expect(await run(['sleep 100 &'])).toMatchObject([{ outcome: exit(0) }]);
  });

  test("keeps to the model's time limit", async () => {
    expect(await run(['sleep 100'], { timeout_ms: 50 })).toMatchObject([{ outcome: { type: 'timeout' } }]);
  });

  test('that a signal ends is no success', async () => {
    expect(await run(['kill -TERM $$'])).toMatchObject([{ outcome: exit(143) }]);
  });

  test('is killed, with its children, by an abort, and the next never starts', async () => {
    const controller = new AbortController();
    const result = run(['sleep 100 | sleep 100', 'touch made'], controller);
    controller.abort();
    await expect(result).rejects.toThrow(/aborted/);
    expect(existsSync(join(root, 'made'))).toBe(false);
  });
});
