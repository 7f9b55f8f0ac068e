// A folder stands in for your database. Workers on one machine can share it.
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

type Key = string | object;

const folder = process.env.DATA_DIR ?? join(import.meta.dirname, '.cache');
await mkdir(folder, { recursive: true });

/** A key can hold anything that a page sent, so it is never used as a path. */
function pathOf(key: Key): string {
  return join(folder, createHash('sha256').update(JSON.stringify(key)).digest('hex'));
}

export function get(key: Key): Promise<string | undefined> {
  return readFile(pathOf(key), 'utf8').catch((error) => (error.code === 'ENOENT' ? undefined : Promise.reject(error)));
}

/** Replaces the value in one step, so that a server which is killed leaves no half of one. */
export async function put(key: Key, value: string): Promise<void> {
  const draft = join(folder, randomUUID());
  await writeFile(draft, value);
  await rename(draft, pathOf(key));
}

/** True for the first caller with each key, in any process. */
export function claim(key: Key): Promise<boolean> {
  return writeFile(pathOf(key), '', { flag: 'wx' }).then(
    () => true,
    (error) => (error.code === 'EEXIST' ? false : Promise.reject(error)),
  );
}
