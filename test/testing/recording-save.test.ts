import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createRecorder } from 'responses-client/testing';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';

vi.mock('node:fs/promises', { spy: true });

let folder;
let file;
beforeEach(async () => {
  folder = await fs.mkdtemp(join(tmpdir(), 'recording-'));
  file = join(folder, 'a.json');
  await fs.writeFile(file, 'earlier', { mode: 0o600 });
});
afterEach(() => fs.rm(folder, { recursive: true }));

test('a save that stops midway leaves the earlier file whole, and nothing beside it', async () => {
  fs.writeFile.mockImplementationOnce(async (path, text) => {
    await fs.writeFile(path, text.slice(0, 5));
    throw new Error('ENOSPC: no space left on device');
  });
  await expect(createRecorder().save(file)).rejects.toThrow(/Cannot write the recording \(ENOSPC/);
  expect(await fs.readFile(file, 'utf8')).toBe('earlier');
  expect(await fs.readdir(folder)).toEqual(['a.json']);
});

test('a save goes through a link, and keeps the permissions of the file', async () => {
  const link = join(folder, 'link.json');
  await fs.symlink(file, link);
  await createRecorder().save(link);
  expect((await fs.lstat(link)).isSymbolicLink()).toBe(true);
  expect(JSON.parse(await fs.readFile(file, 'utf8')).attempts).toEqual([]);
  expect((await fs.stat(file)).mode & 0o777).toBe(0o600);
});
