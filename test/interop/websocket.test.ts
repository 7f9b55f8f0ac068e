import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { collect, failure } from '../support/wire.ts';
import { answers, freePort, startProgram } from './programs.ts';

const CITIES = ['Oslo', 'Lima', 'Accra'];
const about = (city) => `${city} is a capital, and this sentence is long enough to come in several deltas.`;
const fixtures = [
  { match: { hasToolResult: true }, response: { content: 'It is sunny.' } },
  {
    match: { userMessage: 'weather' },
    response: { toolCalls: [{ name: 'get_weather', arguments: '{"city":"Paris"}' }] },
  },
  ...CITIES.map((city) => ({ match: { userMessage: city }, response: { content: about(city) }, latency: 5 })),
];

const model = 'gpt-5';
let folder;
let stop;
let baseURL;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'aimock-'));
  const file = join(folder, 'fixtures.json');
  await writeFile(file, JSON.stringify({ fixtures }));
  const port = await freePort();
  baseURL = `http://127.0.0.1:${port}/v1`;
  stop = await startProgram('test/interop/node_modules/.bin/llmock', ['-h', '127.0.0.1', '-p', `${port}`, '-f', file], {
    ready: answers(`http://127.0.0.1:${port}/health`),
  });
});

afterAll(async () => {
  await stop?.();
  await rm(folder, { recursive: true });
});

async function connect() {
  const socket = await new ResponsesClient({ baseURL }).connect();
  onTestFinished(() => socket.close());
  return socket;
}

test('aimock streams text over a WebSocket', async () => {
  const stream = (await connect()).stream({ model, input: 'Oslo' });
  const pieces = await collect(stream.text());
  expect(pieces.length).toBeGreaterThan(1);
  expect([pieces.join(''), (await stream.final()).output_text]).toEqual([about('Oslo'), about('Oslo')]);
});

test('requests at the same time get their own answers, though aimock has no lanes', async () => {
  const socket = await connect();
  const responses = await Promise.all(CITIES.map((input) => socket.create({ model, input })));
  expect(responses.map((response) => response.output_text)).toEqual(CITIES.map(about));
});

test('the socket goes on after a stream that was left, and after an error', async () => {
  const socket = await connect();
  for await (const _ of socket.stream({ model, input: 'Oslo' }).text()) break;
  expect(await failure(socket.create({ model, input: 'Nothing matches this' }))).toMatchObject({ kind: 'failed' });
  expect((await collect(socket.stream({ model, input: 'Lima' }).text())).join('')).toBe(about('Lima'));
});

test('a thread runs a tool over the socket', async () => {
  const cities = [];
  const weather = defineTool({
    name: 'get_weather',
    description: 'The weather in a city',
    parameters: z.object({ city: z.string() }),
    execute: ({ city }) => `Sunny in ${cities.push(city) && city}`,
  });
  const turn = new Thread(await connect(), { model, tools: [weather] }).send('What is the weather?');
  expect(await turn.final()).toMatchObject({ status: 'completed', text: 'It is sunny.' });
  expect(cities).toEqual(['Paris']);
});

test.each(['llama.cpp', 'ollama'])(
  '%s has no WebSocket and no stored responses, and the errors say so',
  async (name) => {
    const client = new ResponsesClient({ baseURL: inject(name) });
    expect((await failure(client.connect())).message).toContain('no WebSocket');
    expect((await failure(client.retrieve('resp_1'))).message).toContain('no endpoint but POST /responses');
  },
);
