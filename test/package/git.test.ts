import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, inject, test } from 'vitest';
import { loopback, sse } from '../support/loopback.ts';
import { textEvents } from '../support/wire.ts';
import { install, LOADERS, PRINT_STREAM, root, run, runScript } from './consumer.ts';

/** A repository of the files as they are now, committed or not. It has no build. */
async function copyRepository(folder) {
  const listed = await run(root, 'git', ['ls-files', '--cached', '--others', '--exclude-standard']);
  for (const file of listed.split('\n')) if (existsSync(join(root, file))) cpSync(join(root, file), join(folder, file));
  const settings = ['user.name=test', 'user.email=test@localhost', 'commit.gpgsign=false'].flatMap((each) => [
    '-c',
    each,
  ]);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Copy']])
    await run(folder, 'git', [...settings, ...args]);
  return folder;
}

test('an install from a git URL builds itself, and streams by import and by require', {
  timeout: 700_000,
}, async () => {
  const repository = await copyRepository(join(inject('folder'), 'repository'));
  const consumer = await install(join(inject('folder'), 'git-consumer'), `git+${pathToFileURL(repository)}`);
  expect(existsSync(join(consumer, 'node_modules/@opentelemetry'))).toBe(false);
  const { baseURL } = await loopback(sse(textEvents(['Hel', 'lo'])));
  for (const loader of LOADERS) expect(await runScript(consumer, loader, PRINT_STREAM, baseURL)).toBe('Hel\nlo');
});
