import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder for the terminal agent, with links that lead out of it to a neighbour. Both go when the test ends. */
export function workspace() {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'agent-test-')));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  // The neighbour's name starts with the folder's, which fools a comparison of prefixes.
  const [root, outside] = [join(parent, 'app'), join(parent, 'app-private')];
  for (const folder of [root, outside]) mkdirSync(folder);
  writeFileSync(join(root, 'a.txt'), 'one note\r\ntwo\r\n');
  writeFileSync(join(outside, 'b.txt'), 'private note');
  symlinkSync(outside, join(root, 'folder-link'));
  symlinkSync(join(outside, 'b.txt'), join(root, 'file-link'));
  symlinkSync(join(outside, 'new.txt'), join(root, 'dangling'));
  symlinkSync('a.txt', join(root, 'inner-link'));
  symlinkSync('loop', join(root, 'loop'));
  return { root, outside };
}
