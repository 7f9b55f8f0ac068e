import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';

const root = resolve(import.meta.dirname, '../..');
const blocks = [...readFileSync(join(root, 'docs/middleware.md'), 'utf8').matchAll(/^```ts\n(.*?)^```$/gms)];

const PRINTS = [
  /^my-model completed: \d+ tokens\nmy-model failed: aborted\n$/,
  /^Paris\.\n1 request\n$/,
  /^clock gave 12:00\nthread [\w-]+: completed\n$/,
];

test.for(blocks.map(([, code], index) => [index, code]))(
  'block %i of the page on middleware runs',
  async ([index, code]) => {
    // Inside the project, so that the package's name resolves to its source.
    mkdirSync(join(root, '.cache'), { recursive: true });
    const folder = mkdtempSync(join(root, '.cache/block-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'block.ts'), code);
    const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', join(folder, 'block.ts')], {
      cwd: root,
    });
    expect(stdout).toMatch(PRINTS[index]);
  },
);
