import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { failure } from '../support/wire.ts';

const params = { model: 'm', input: 'Hi' };

test('a call that is aborted while it waits for its key is never sent', async () => {
  const key = new Promise((resolve) => setTimeout(resolve, 20, 'key'));
  const controller = new AbortController();
  const sent = [];
  const client = new ResponsesClient({
    baseURL: 'http://127.0.0.1/v1',
    fetch: async (url) => {
      sent.push(url);
      return new Response();
    },
    apiKey() {
      controller.abort();
      return key;
    },
  });
  expect((await failure(client.create(params, { signal: controller.signal }))).kind).toBe('aborted');
  await key;
  await new Promise(setImmediate);
  expect(sent).toEqual([]);
});

test('create() does not ask again when a reply that came as a stream is cut after the model began', async () => {
  const cut = () =>
    new Response('data: {"type":"response.output_text.delta","delta":"Hel"}\n\n', {
      headers: { 'content-type': 'text/event-stream' },
    });
  const server = scriptedServer(cut);
  const error = await failure(new ResponsesClient({ ...server.clientOptions, maxRetryDelayMs: 0 }).create(params));
  expect(error).toMatchObject({ kind: 'truncated', partial: { output_text: 'Hel' } });
  expect(server.requests).toHaveLength(1);
});

test('a resume that is told to wait too long fails at once, and does not poll', async () => {
  const server = scriptedServer([], {
    intercept: () => Response.json({ error: { message: 'Later' } }, { status: 429, headers: { 'retry-after': '1' } }),
  });
  const client = new ResponsesClient({ ...server.clientOptions, maxRetryDelayMs: 10 });
  expect(await failure(client.resume('resp_1').final())).toMatchObject({ status: 429, retryAfterMs: 1000 });
  expect(server.requests).toHaveLength(1);
});
