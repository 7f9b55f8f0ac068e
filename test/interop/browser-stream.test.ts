import { once } from 'node:events';
import { createServer } from 'node:http';
import { build } from 'esbuild';
import { ResponsesClient } from 'responses-client';
import { pipeResponse, relay, relayTo } from 'responses-client/relay';
import { reply, scriptedServer } from 'responses-client/testing';
import { beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { json, loopback, sseThenSilence } from '../support/loopback.ts';
import { textEvents } from '../support/wire.ts';
import { useChromium } from './chromium.ts';

const PAGE = `
import { readStream } from 'responses-client/stream';
window.stopper = new AbortController();
const { signal } = stopper;
window.outcome = fetch('/chat', { method: 'POST', signal })
  .then(async (response) => {
    const stream = readStream(response, { signal });
    for await (const text of stream.text()) document.body.append(text);
    return { text: (await stream.final()).output_text };
  })
  .catch(({ kind, message }) => ({ kind, message }));`;

const openPage = useChromium();
let script;
beforeAll(async () => {
  const stdin = { contents: PAGE, resolveDir: process.cwd() };
  script = (await build({ stdin, bundle: true, write: false, tsconfig: 'tsconfig.json' })).outputFiles[0].text;
});

describe.each([
  ['relay()', (response, stream) => pipeResponse(response, relay(stream))],
  ['relayTo()', relayTo],
])('readStream() in Chromium, behind %s', (_, write) => {
  async function ask(clientOptions) {
    const client = new ResponsesClient(clientOptions);
    const server = createServer(({ url }, response) => {
      if (url === '/chat')
        return write(response, client.stream({ model: 'tiny', input: 'Hello', max_output_tokens: 40 }));
      if (url === '/page.js') return response.writeHead(200, { 'content-type': 'text/javascript' }).end(script);
      response.writeHead(200, { 'content-type': 'text/html' }).end('<body><script src="/page.js"></script></body>');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const page = await openPage(`http://127.0.0.1:${server.address().port}/`);
    return { page, server, outcome: () => page.evaluate('outcome'), shown: () => page.textContent('body') };
  }

  async function askMidway() {
    const model = await loopback(sseThenSilence(textEvents(['Once upon']).slice(0, 4)));
    const asked = await ask({ baseURL: model.baseURL });
    await asked.page.getByText('Once upon').waitFor();
    return { ...asked, hungUp: model.requests[0].closed };
  }

  test('shows a failure after the text before it', async () => {
    const { outcome, shown } = await ask(scriptedServer([reply.fail('春天 <b>is</b>')]).clientOptions);
    expect(await outcome()).toEqual({ kind: 'failed', message: 'The model failed to finish its answer.' });
    expect(await shown()).toBe('春天 <b>is</b>');
  });

  test('an abort hangs up on the model', async () => {
    const { page, outcome, hungUp } = await askMidway();
    await page.evaluate('stopper.abort()');
    expect(await outcome()).toMatchObject({ kind: 'aborted' });
    await hungUp;
  });

  test('closing the page hangs up on the model', async () => {
    const { page, hungUp } = await askMidway();
    await page.close();
    await expect(hungUp).resolves.toBeUndefined();
  });

  test('a refused key is an error that tells nothing of the key', async () => {
    const { baseURL } = await loopback(json({ error: { message: 'Incorrect API key: sk-abc' } }, 401));
    const { outcome } = await ask({ baseURL });
    expect(await outcome()).toEqual({ kind: 'http', message: "The model's server refused the request." });
  });

  test('a connection that drops in the middle of an answer is an error', async () => {
    const { server, outcome } = await askMidway();
    server.closeAllConnections();
    expect(await outcome()).toMatchObject({ kind: 'connection' });
  });

  test.each(['llama.cpp', 'ollama'])('%s answers', async (name) => {
    const { outcome, shown } = await ask({ baseURL: inject(name) });
    const { text } = await outcome();
    expect(text).toMatch(/\S/);
    expect((await shown()).trim()).toBe(text.trim());
  });
});
