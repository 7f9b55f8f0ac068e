import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { fallback } from 'responses-client/middleware';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { startLlama, startOllama } from './start-servers.ts';

const GREETING = 'Hello from a tiny model 👋';

test.for([
  ['llama.cpp', 'ollama', (folder, stops) => startLlama(folder, stops, '-np 1 -c 8192')],
  ['ollama', 'llama.cpp', startOllama],
])('%s is killed in the middle of a turn, and %s finishes it', { timeout: 180_000 }, async ([, spareName, start]) => {
  // The server that is killed is this test's own.
  const folder = mkdtempSync(join(tmpdir(), 'responses-client-'));
  const stops = [];
  const kill = () => Promise.all(stops.map((stop) => stop()));
  onTestFinished(() => kill().then(() => rmSync(folder, { recursive: true, force: true })));
  execFileSync(process.execPath, [join(import.meta.dirname, 'tiny-model.mjs'), join(folder, 'tiny.gguf')]);

  const spare = new ResponsesClient({ baseURL: inject(spareName) });
  const warnings = [];
  const client = new ResponsesClient({
    baseURL: await start(folder, stops),
    maxRetryDelayMs: 10,
    middleware: [fallback({ client: spare })],
    onWarning: ({ code }) => warnings.push(code),
  });
  const execute = vi.fn(() => kill().then(() => 'Sunny'));
  const parameters = z.object({ city: z.string() });
  const tools = [defineTool({ name: 'get_weather', description: 'Weather for a city', parameters, execute })];
  const thread = new Thread(client, { model: 'tiny', chain: true });

  // The first turn leaves this server's reasoning in the history.
  await thread.send('Hi', { chat_template_kwargs: { enable_thinking: true } }).final();
  expect(thread.history.map(({ type }) => type)).toContain('reasoning');

  const { text, responses } = await thread.send('Weather in Paris?', { tools }).final();
  expect([text, execute.mock.calls.length]).toEqual([GREETING, 1]);
  expect(responses.map(({ http }) => http.baseURL)).toEqual([client.baseURL, spare.baseURL]);
  expect(warnings).toContain('fell_back');
  expect((await thread.send('Thanks').final()).text).toBe(GREETING);
});
