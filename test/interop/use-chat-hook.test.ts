import { join } from 'node:path';
import { build } from 'esbuild';
import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { askWeather, deferred, weather } from '../agent/setup.ts';
import { blocksOf, complaints } from '../support/manual.ts';
import { useChromium } from './chromium.ts';
import { chatApp, until } from './use-chat-app.ts';

const openPage = useChromium();

test('the hook approves, resumes that decision after a reload, shows an error and tries again', async () => {
  const entryPoints = [join(import.meta.dirname, 'use-chat-page.jsx')];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', jsx: 'automatic', write: false });
  const files = {
    '/': {
      type: 'text/html',
      body: '<!doctype html><div id="app"></div><script type="module" src="/page.js"></script>',
    },
    '/page.js': { type: 'text/javascript; charset=utf-8', body: outputFiles[0].text },
  };
  const gate = deferred();
  const tools = [weather, defineTool({ name: 'refund', needsApproval: true, execute: () => gate.promise })];
  const script = [['Looking.', askWeather()], reply.functionCall('refund'), 'Done.', reply.httpError(500), 'Again.'];
  const app = await chatApp(script, { live: true, tools, files });

  const page = await openPage(app.origin);
  const click = (name) => page.getByRole('button', { name }).click();
  async function shows(status, answer) {
    await until(async () => {
      expect(await page.locator('p').allTextContents()).toEqual(['user: Refund me', `assistant: ${answer}`]);
      expect(await page.locator('main').getAttribute('data-status')).toBe(status);
    });
  }

  await click('Send');
  await shows('ready', 'Looking. | output-available | approval-requested');
  await click('Approve');
  await shows('streaming', 'Looking. | output-available | input-available');
  await page.reload();
  await shows('streaming', 'Looking. | output-available | input-available');
  gate.resolve('Refunded');
  await shows('ready', 'Looking. | output-available | output-available | Done.');

  await click('Try again');
  expect(await page.getByRole('alert').textContent()).toBe("The model's server refused the request.");
  await click('Try again');
  await shows('ready', 'Again.');
  expect(app.posts()).toHaveLength(4);
});

test("the manual's blocks compile, so the hook's types accept our messages", () => {
  const files = blocksOf('docs/use-chat.md').map(([, , code], at) => [
    join(import.meta.dirname, `block-${at}.ts`),
    code,
  ]);
  expect(complaints([], new Map(files))).toEqual([]);
});
