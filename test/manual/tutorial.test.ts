import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test } from 'vitest';
import { codeOf, fileNameOf } from '../support/manual.ts';
import { scratchFolder } from '../support/run-block.ts';

test("the tutorial's programs do what it says", { timeout: 180_000 }, async () => {
  const cwd = scratchFolder();
  for (const code of codeOf('docs/tutorial.md')) writeFileSync(join(cwd, fileNameOf(code)), code);
  const echoResult = ({ history }) => history.at(-1).output;
  const server = await scriptedServer([
    'Welcome!',
    reply.functionCall('find_order', { id: 'A17' }),
    echoResult,
    reply.functionCall('refund', { id: 'A17' }),
    echoResult,
  ]).listen();
  onTestFinished(() => server.close());
  const env = { ...process.env, OPENAI_BASE_URL: server.baseURL, OPENAI_MODEL: 'scripted' };
  const run = async (...args) =>
    (await promisify(execFile)(process.execPath, ['--import', 'tsx', ...args], { cwd, env })).stdout;

  expect(await run('hello.ts')).toBe('Welcome!\n');
  expect(await run('ask.ts')).toMatch(/^\[find_order\]\n.*Teapot/);
  expect(await run('chat.ts', 'Refund A17.')).toContain('Allow refund {"id":"A17"}? Answer yes or no.');
  expect(await run('chat.ts', 'yes')).toBe('Refunded 24 euros.\n');
  expect(await run('shop.test.ts')).toMatch(/pass 1\n.*fail 0/);
});
