import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { json, loopback, sseThenSilence } from '../support/loopback.ts';
import { textEvents } from '../support/wire.ts';
import { answers, freePort, startProgram } from './programs.ts';

const QUIET =
  '--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync';

let browser;
beforeAll(async () => {
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: QUIET.split(' ') });
});
afterAll(() => browser?.close());

/** Starts the example with these arguments, and opens its page. */
async function openChat(...args) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/`;
  const command = ['--import', 'tsx', 'examples/chat-page/server.ts', ...args];
  const stopServer = await startProgram(process.execPath, command, { env: { PORT: port }, ready: answers(url) });
  const page = await browser.newPage({ viewport: { width: 760, height: 720 } });
  const crashes = [];
  page.on('pageerror', (error) => crashes.push(error));
  onTestFinished(async () => {
    await page.close();
    await stopServer();
    expect(crashes).toEqual([]);
  });
  await page.goto(url);
  return {
    page,
    stopServer,
    async say(text) {
      await page.getByLabel('Message').fill(text);
      await page.getByRole('button', { name: 'Send' }).click();
    },
    idle: () => page.locator('#send:enabled').waitFor(),
    lastAnswer: () => page.locator('.assistant').last().textContent(),
  };
}

test('the scripted chat shows markup as text, stops, and shows a failure after the text before it', async () => {
  const { page, say, idle, lastAnswer } = await openChat();
  const markup = '<img src=x onerror="document.title=1"> <b>春天</b>';
  await say(markup);
  await idle();
  expect(await lastAnswer()).toContain(`You said: ${markup}`);
  expect(await page.locator('#log img, #log b').count()).toBe(0);

  await say('Tell me a story');
  await page.getByText('lit the lamp').waitFor();
  await page.getByRole('button', { name: 'Stop' }).click();
  await idle();
  expect(await page.locator('.note').textContent()).toBe('Stopped.');

  await say('Now fail');
  await idle();
  expect(await lastAnswer()).toBe('Let me look that');
  expect(await page.getByRole('alert').textContent()).toBe('The model failed to finish its answer. Try again.');
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
});

test.each(['the Stop button', 'closing the page'])('%s hangs up on the model', async (how) => {
  const model = await loopback(sseThenSilence(textEvents(['Once upon']).slice(0, 4)));
  const { page, say } = await openChat(model.baseURL, 'm');
  await say('Hello');
  await page.getByText('Once upon').waitFor();
  await (how === 'closing the page' ? page.close() : page.getByRole('button', { name: 'Stop' }).click());
  await expect(model.requests[0].closed).resolves.toBeUndefined();
});

test('a refused key is an error that tells nothing of the key', async () => {
  const model = await loopback(json({ error: { message: 'Incorrect API key: sk-abc', code: 'invalid_api_key' } }, 401));
  const { page, say } = await openChat(model.baseURL, 'm');
  await say('Hello');
  expect(await page.getByRole('alert').textContent()).toBe("The model's server refused the request.");
});

test('a web server that dies in the middle of an answer is an error', async () => {
  const model = await loopback(sseThenSilence(textEvents(['Once upon']).slice(0, 4)));
  const { page, say, stopServer, lastAnswer } = await openChat(model.baseURL, 'm');
  await say('Hello');
  await page.getByText('Once upon').waitFor();
  await stopServer();
  expect(await page.getByRole('alert').textContent()).toContain('Try again.');
  expect(await lastAnswer()).toBe('Once upon');
});

test.each(['llama.cpp', 'ollama'])('%s answers two turns in the page', async (server) => {
  const { page, say, idle } = await openChat(inject(server), 'tiny');
  for (const text of ['Hello', 'Hello again']) {
    await say(text);
    await idle();
  }
  expect(await page.getByRole('alert').count()).toBe(0);
  expect(await page.locator('.assistant').allTextContents()).toEqual(Array(2).fill(expect.stringMatching(/\S/)));
});
