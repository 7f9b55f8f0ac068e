import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const root = join(import.meta.dirname, '../..');
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Every name that a user can import, the root first. */
export const entries = Object.keys(manifest.exports)
  .filter((path) => path !== './package.json')
  .map((path) => manifest.name + path.slice(1));

// A user's shell has none of what `npm run` and vitest add, and these could lend a consumer our own node_modules.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^NODE_(PATH|ENV)$/.test(name)));

/** Runs a program to its end and gives its output. It fails unless the program exits by itself, with 0. */
export async function run(cwd, command, args, timeout = 150_000) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env, timeout, killSignal: 'SIGKILL' })).stdout.trim();
  } catch (error) {
    throw new Error(`${error.killed ? 'Did not exit. ' : ''}${error.message}\n${error.stdout}`);
  }
}

export const runTool = (cwd, name, args) => run(cwd, join(root, 'node_modules/.bin', name), args);

/** Makes a project in `folder` that depends on `sources` alone. */
export async function install(folder, ...sources) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  await run(folder, 'npm', ['install', '--prefer-offline', '--engine-strict', '--no-audit', ...sources], 600_000);
  return folder;
}

export const LOADERS = ['import', 'require'];

/** Runs the body of an async function in a project. It gets `load`, which is `import()` or `require`, and `baseURL`. */
export function runScript(project, loader, body, baseURL = '', node = process.execPath) {
  return run(project, node, scriptArguments(loader, body, baseURL), 30_000);
}

export function scriptArguments(loader, body, baseURL) {
  const source = `const load = async (name) => ${loader}(name), baseURL = process.argv[1]; (async () => { ${body} })();`;
  const type = loader === 'import' ? 'module' : 'commonjs';
  return [`--input-type=${type}`, '--eval', source, baseURL];
}

/** The start of a script: it has a `stream` from the server at `baseURL`. */
export const OPEN_STREAM = `
  const { ResponsesClient } = await load('responses-client');
  const stream = new ResponsesClient({ baseURL }).stream({ model: 'm', input: 'Hi' });`;

export const PRINT_STREAM = `${OPEN_STREAM} for await (const text of stream.text()) console.log(text);`;
