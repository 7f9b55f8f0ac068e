import { isUtf8 } from 'node:buffer';
import { lstat, mkdir, readFile, realpath, stat, unlink, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { applyDiff, type PatchOperation, ToolError } from 'responses-client/agent';

const MAX_FILE_BYTES = 1_000_000;

/** Creates, changes or deletes a file inside `root`, which is a real path. */
export async function applyPatch(root: string, operation: PatchOperation): Promise<void> {
  const { path } = operation;
  const file = await locate(root, path);
  const stats = await stat(file).catch(() => undefined);
  if (operation.type === 'create_file') {
    // The user approved a new file, and was not shown what it would replace.
    if (stats) throw new ToolError(`${path} exists already. Update it instead.`);
    const text = applyDiff('', operation.diff);
    await mkdir(dirname(file), { recursive: true });
    return writeFile(file, text);
  }
  // Reading a pipe or a device might never end.
  if (!stats?.isFile()) throw new ToolError(`There is no regular file at ${path}. Check the path.`);
  // Deleting a link must leave its target alone.
  if (operation.type === 'delete_file') return unlink(join(await locate(root, dirname(path)), basename(path)));
  const bytes = stats.size <= MAX_FILE_BYTES && (await readFile(file));
  if (!bytes || !isUtf8(bytes)) throw new ToolError(`${path} is not UTF-8 text of up to 1 MB. Use the shell.`);
  await writeFile(file, applyDiff(bytes.toString(), operation.diff));
}

/** Where a path really leads. The file need not exist, so links are resolved in the part of the path that does. */
async function locate(root: string, path: string): Promise<string> {
  const whole = resolve(root, path);
  let existing = whole;
  while (!(await lstat(existing).catch(() => undefined)) && existing !== dirname(existing))
    existing = dirname(existing);
  // A dangling link has no real path, and writing to it would create its target, wherever that is.
  const base = await realpath(existing).catch(() => undefined);
  if (base === undefined) throw new ToolError(`${path} goes through a broken link. Use another path.`);
  const real = join(base, relative(existing, whole));
  const route = relative(root, real);
  if (route.split(sep)[0] !== '..' && !isAbsolute(route)) return real;
  throw new ToolError(`${path} is outside the workspace. Use a path inside it.`);
}
