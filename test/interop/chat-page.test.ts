import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { expect, inject, onTestFinished, test } from 'vitest';
import { json, loopback, sseThenSilence } from '../support/loopback.ts';
import { textEvents } from '../support/wire.ts';
import { useChromium } from './chromium.ts';
import { answers, freePort, startProgram } from './programs.ts';
import { startRedis } from './redis.ts';

const openPage = useChromium();
const NIGHTS = Array.from({ length: 20 }, (_, night) => `night ${night + 1}`);
const modelAt = (baseURL, model = 'm') => ({ OPENAI_BASE_URL: baseURL, OPENAI_MODEL: model });

/** Starts the example. `worker()` starts another process on the same data, on a new port or on the one that is given. */
async function startExample(env = {}) {
  const DATA_DIR = mkdtempSync(`${tmpdir()}/chat-page-`);
  onTestFinished(() => rmSync(DATA_DIR, { recursive: true, force: true }));
  async function worker(port) {
    port ??= await freePort();
    const url = `http://127.0.0.1:${port}/`;
    const stop = await startProgram(process.execPath, ['--import', 'tsx', 'examples/chat-page/server.ts'], {
      env: { ...env, DATA_DIR, PORT: port },
      ready: answers(`${url}page.css`),
    });
    const kill = () => stop('SIGKILL');
    onTestFinished(kill);
    return { url, port, kill };
  }
  return { ...(await worker()), worker };
}

async function openChat(url, options) {
  const page = await openPage(url, options);
  const idle = () => page.locator('[role=log][aria-busy=false]').waitFor();
  const click = (name) => page.getByRole('button', { name, exact: true }).click();
  await idle();
  return {
    page,
    idle,
    click,
    async say(text) {
      await page.getByLabel('Message').fill(text);
      await click('Send');
    },
    async reload() {
      await page.reload();
      await idle();
    },
    shown: () => page.locator('.message, .card').allTextContents(),
    card: (name) => page.getByRole('region', { name }).textContent(),
    lastAnswer: () => page.locator('.assistant').last().textContent(),
  };
}

/** A drawing of a lamp with a cracked shade, as a file to attach. */
async function photo(page) {
  const base64 = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 420, height: 280 });
    const pen = canvas.getContext('2d');
    for (const [colour, shape] of [
      ['#e9e2d3', 'M0 0h420v280H0z'],
      ['#a9835a', 'M0 236h420v44H0z'],
      ['#b8892d', 'M204 130h12v100h-12zM160 244q0-22 50-22t50 22z'],
      ['#2f6b55', 'M172 40h76l42 98H130z'],
      ['#e9e2d3', 'M222 138l14-26-14-14 16-34-6 32 18 14-4 28z'],
    ]) {
      pen.fillStyle = colour;
      pen.fill(new Path2D(shape));
    }
    return canvas.toDataURL().split(',')[1];
  });
  return { name: 'lamp.png', mimeType: 'image/png', buffer: Buffer.from(base64, 'base64') };
}

test('the example compiles', { timeout: 300_000 }, async () => {
  const { stdout } = await promisify(execFile)('npx', ['tsc', '-p', 'examples/chat-page']).catch((failure) => failure);
  expect(stdout).toBe('');
});

test('a photo, cards and an approval look the same after a reload, and nobody else sees them', async () => {
  const { url } = await startExample();
  const view = { viewport: { width: 760, height: 620 }, deviceScaleFactor: 1.5 };
  const { page, say, click, idle, reload, shown, card, lastAnswer } = await openChat(url, view);
  await page.getByLabel('Photo').setInputFiles(await photo(page));
  await page.getByAltText('Remove the attachment').waitFor();
  await say('My lamp came with a cracked shade. Please refund order A-17.');
  await idle();
  expect(await card('Look up order A-17')).toContain('Brass desk lamp');
  expect(await card('Refund order A-17')).toContain('Needs your approval');
  await page.mouse.move(0, 0);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });

  await click('Approve');
  await idle();
  expect(await card('Refund order A-17')).toContain('Refunded to the card');
  expect(await lastAnswer()).toBe('Your money is on its way back.');
  const before = await shown();
  await reload();
  expect(await shown()).toEqual(before);
  expect(await page.locator('.user img').evaluate((image) => image.naturalWidth)).toBe(420);
  expect(await (await openChat(page.url())).shown()).toEqual([]);
});

test('markup stays text, a call can be declined, and "Try again" replaces a failed or a finished answer', async () => {
  const { page, say, click, idle, reload, shown, card, lastAnswer } = await openChat((await startExample()).url);
  await click('Please refund order A-17.');
  await click('Decline');
  await idle();
  expect(await card('Refund order A-17')).toContain('Declined');
  expect(await lastAnswer()).toBe('All right, I have left the order as it is.');

  const markup = '<img src=x onerror="document.title=1"> <b>春天</b>';
  await say(markup);
  await idle();
  expect(await lastAnswer()).toContain(`You said: ${markup}`);
  expect(await page.locator('[role=log] img, [role=log] b').count()).toBe(0);

  for (const alerts of [[], ['The model failed to finish its answer.']]) {
    if (alerts.length > 0) await say('Now fail');
    await idle();
    const before = await shown();
    await Promise.all([page.waitForResponse(/turn$/), click('Try again')]);
    await idle();
    expect(await shown()).toEqual(before);
    expect(await page.getByRole('alert').allTextContents()).toEqual(alerts);
    await reload();
    expect(await shown()).toEqual(before);
  }
  expect((await shown()).at(-1)).toBe('Now fail');
});

test('a reload in the middle of an answer gets all of it, once', async () => {
  const { page, say, idle, shown, lastAnswer } = await openChat((await startExample()).url);
  await say('Tell me a story');
  await page.getByText('night 2').waitFor();
  await page.reload();
  await page.getByRole('button', { name: 'Stop' }).waitFor();
  await idle();
  expect((await lastAnswer()).match(/night \d+/g)).toEqual(NIGHTS);
  expect(await shown()).toEqual(['Tell me a story', expect.stringMatching(/^On night 1 .* The end\.$/)]);
});

test('a second tab that sends in the middle of an answer sees that answer, and can then send again', async () => {
  const { page, say, click, idle, shown } = await openChat((await startExample()).url);
  // What a second tab of the same browser would post.
  await page.evaluate(async () => {
    const body = JSON.stringify({ type: 'send', text: 'A story' });
    await fetch(`/chats/${new URLSearchParams(location.search).get('chat')}/turn`, { method: 'POST', body });
  });
  await say('Hello');
  expect(await page.getByRole('alert').textContent()).toMatch(/^That was not sent/);
  await click('Try again');
  await idle();
  expect(await shown()).toEqual([
    'A story',
    expect.stringMatching(/The end\.$/),
    'Hello',
    expect.stringMatching(/^You said/),
  ]);
});

test('Stop hangs up on the model, and keeps the text so far', async () => {
  const model = await loopback(sseThenSilence(textEvents(['Once upon']).slice(0, 4)));
  const { page, say, click, reload, shown } = await openChat((await startExample(modelAt(model.baseURL))).url);
  await say('Hello');
  await page.getByText('Once upon').waitFor();
  await click('Stop');
  await model.requests[0].closed;
  expect(await page.getByRole('status').textContent()).toBe('The answer was stopped.');
  await reload();
  expect(await shown()).toEqual(['Hello', 'Once upon']);
});

test('"Try again" sends a message again that the server rejected, with its photo', async () => {
  const model = await loopback(json({ error: { message: 'Unknown model sk-abc', param: 'model' } }, 400));
  const { page, say, click, idle } = await openChat((await startExample(modelAt(model.baseURL))).url);
  await page.getByLabel('Photo').setInputFiles(await photo(page));
  await page.getByAltText('Remove the attachment').waitFor();
  await say('Hello');
  expect(await page.getByRole('alert').textContent()).toBe("The model's server refused the request.");
  const [{ body }] = model.requests.splice(0);
  expect(body.input[0].content.map(({ type }) => type)).toEqual(['input_text', 'input_image']);
  await click('Try again');
  await idle();
  expect(model.requests[0].body.input).toEqual(body.input);
});

test('an approval works after the server was killed, and a killed answer is an error that can be tried again', async () => {
  const { url, port, kill, worker } = await startExample();
  const { page, say, click, idle, reload, card, lastAnswer } = await openChat(url);
  await say('Please refund order A-17.');
  await idle();
  await kill();
  const second = await worker(port);
  await reload();
  await click('Approve');
  await idle();
  expect(await card('Refund order A-17')).toContain('Refunded to the card');

  await say('Tell me a story');
  await page.getByText('night 2').waitFor();
  await second.kill();
  expect(await page.getByRole('alert').textContent()).toMatch(/^The connection/);
  await worker(port);
  await click('Try again');
  await idle();
  expect((await lastAnswer()).match(/night \d+/g)).toEqual(NIGHTS);
});

test('a reload that lands on a second worker follows the answer, stops one, and hears of a dead worker', async () => {
  const first = await startExample({ REDIS_URL: (await startRedis()).url });
  const second = await first.worker();
  const { page, say, click, idle, lastAnswer } = await openChat(first.url);
  const { search } = new URL(page.url());
  /** Asks the first worker for a story, and reloads on the second. Cookies take no heed of the port. */
  async function moveMidway() {
    await page.goto(first.url + search);
    await idle();
    const answered = await page.locator('.assistant').count();
    await say('Tell me a story');
    const begun = () => page.locator('.assistant').nth(answered).getByText('night 1 ').waitFor();
    await begun();
    await page.goto(second.url + search);
    await begun();
    await page.getByRole('button', { name: 'Stop' }).waitFor();
  }

  await moveMidway();
  await idle();
  expect((await lastAnswer()).match(/night \d+/g)).toEqual(NIGHTS);

  await moveMidway();
  await click('Stop');
  expect(await page.getByRole('status').textContent()).toBe('The answer was stopped.');

  await moveMidway();
  await first.kill();
  expect(await page.getByRole('alert').textContent()).toMatch(/^The server lost track/);
  await say('Where is order B-42?');
  await idle();
  expect(await lastAnswer()).toContain('Paper lantern');
});

test('llama.cpp answers in the page', async () => {
  const { page, say, idle, shown } = await openChat((await startExample(modelAt(inject('llama.cpp'), 'tiny'))).url);
  await say('Hello');
  await idle();
  expect(await page.getByRole('alert').count()).toBe(0);
  expect((await shown()).slice(0, 2)).toEqual(['Hello', expect.stringMatching(/\S/)]);
});

// The tiny model calls a tool that the shop lacks. Ollama drops that call, and says `completed` with no output.
test("Ollama's empty response does not pass for an answer", async () => {
  const { page, say } = await openChat((await startExample(modelAt(inject('ollama'), 'tiny'))).url);
  await say('Hello');
  expect(await page.getByRole('status').textContent()).toBe('The answer was cut short.');
});
