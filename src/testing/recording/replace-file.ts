import { chmod, mkdir, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Writes a file and its folders. If the disk fills or the process dies midway, what the file held before stays whole. */
export async function replaceFile(path: string, text: string): Promise<void> {
  const earlier = await stat(path).catch(() => undefined);
  // A rename would put a plain file in the place of a pipe or a device.
  if (earlier && !earlier.isFile()) return writeFile(path, text);
  const target = earlier ? await realpath(path) : path;
  await mkdir(dirname(target), { recursive: true });
  const draft = join(dirname(target), `.${crypto.randomUUID()}.tmp`);
  try {
    await writeFile(draft, text, { flush: true, mode: earlier?.mode });
    if (earlier) await chmod(draft, earlier.mode);
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
