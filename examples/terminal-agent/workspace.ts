import { lstat, mkdir, readdir, readFile, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ToolError } from 'responses-client/agent';

const MAX_FILE_BYTES = 1_000_000;
const UNSEARCHED = new Set(['.git', 'node_modules']);

/** The files of one folder. No path leads out of it, whether by `..`, from the root or through a symbolic link. */
export class Workspace {
  readonly root: string;

  private constructor(root: string) {
    this.root = root;
  }

  static async open(folder: string): Promise<Workspace> {
    const stats = await stat(folder).catch(() => undefined);
    if (!stats?.isDirectory()) throw new Error(`${folder} is not a folder.`);
    return new Workspace(await realpath(folder));
  }

  /** A file's text, or null if there is no such file. */
  async read(path: string): Promise<string | null> {
    const real = await this.#locate(path);
    const stats = await stat(real).catch(() => undefined);
    if (!stats) return null;
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) throw new ToolError(`${path} is not a regular file.`);
    if (stats.size > MAX_FILE_BYTES) throw new ToolError(`${path} is larger than ${MAX_FILE_BYTES} bytes.`);
    const text = await readFile(real, 'utf8');
    if (text.includes('\0')) throw new ToolError(`${path} is not text.`);
    return text;
  }

  /** Returns the text that it replaced, or null for a new file. */
  async write(path: string, text: string): Promise<string | null> {
    const before = await this.read(path);
    const real = await this.#locate(path);
    await mkdir(dirname(real), { recursive: true });
    await writeFile(real, text);
    return before;
  }

  /** The path of every file, in order. Links are not followed. */
  async *files(folder = ''): AsyncGenerator<string> {
    const entries = await readdir(join(this.root, folder), { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entry.isFile()) yield join(folder, entry.name);
      else if (entry.isDirectory() && !UNSEARCHED.has(entry.name)) yield* this.files(join(folder, entry.name));
    }
  }

  /** Where a path really leads. The file need not exist, so links are resolved in the part of the path that does. */
  async #locate(path: string): Promise<string> {
    let existing = resolve(this.root, path);
    let missing = '';
    while (!(await lstat(existing).catch(() => undefined)) && existing !== dirname(existing)) {
      missing = join(basename(existing), missing);
      existing = dirname(existing);
    }
    // A dangling link has no real path, and writing to it would create its target, wherever that is.
    const base = await realpath(existing).catch(() => undefined);
    if (base === undefined) throw new ToolError(`${path} goes through a broken link.`);
    const real = join(base, missing);
    const route = relative(this.root, real);
    if (route.split(sep)[0] === '..' || isAbsolute(route)) {
      throw new ToolError(`${path} is outside the workspace. Use a path inside it.`);
    }
    return real;
  }
}
