import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { fallback } from 'responses-client/middleware';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { askWeather, weather } from '../setup.ts';

const letter = (number) => `Letter ${number}: `.padEnd(1000, 'words ');

test.each(['answer', 'failure', 'abort'])("a spare's small window costs later turns nothing: %s", async (ending) => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  let isDown = false;
  const controller = new AbortController();
  const own = scriptedServer(() => 'Fine', {
    intercept: () => (isDown ? Response.json({}, { status: 503 }) : undefined),
  });
  const last = { answer: 'Spare', failure: reply.httpError(503), abort: reply.functionCall('stop') }[ending];
  const replies = [askWeather(), last];
  const spare = scriptedServer(({ body }) => (body.tools ? replies.shift() : 'A summary.'), {
    contextWindow: 2000,
    strict: false,
    intercept: ({ path }) => (path.endsWith('/compact') ? new Response('', { status: 404 }) : undefined),
  });
  const options = { maxRetries: 0, onWarning() {} };
  const client = new ResponsesClient({
    ...own.clientOptions,
    ...options,
    middleware: [
      fallback({
        client: new ResponsesClient({ ...spare.clientOptions, ...options, baseURL: 'http://127.0.0.1:2/v1' }),
      }),
    ],
  });
  const stop = defineTool({ name: 'stop', execute: () => controller.abort() });
  const thread = new Thread(client, { model: 'test', tools: [weather, stop] });
  for (let number = 0; number < 12; number++) await thread.send(letter(number)).final();

  isDown = true;
  await thread
    .send('Go on.', { signal: controller.signal })
    .final()
    .catch(() => {});
  expect(replies).toEqual([]);
  expect(JSON.stringify(spare.requests.at(-1).body.input)).not.toContain('Letter 0');

  isDown = false;
  vi.advanceTimersByTime(60_000);
  await thread.send('Again.').final();
  expect(JSON.stringify(own.requests.at(-1).body.input)).toContain('Letter 0');
  await thread.compact();
  expect(own.requests.at(-1).path).toMatch(/compact$/);
});
