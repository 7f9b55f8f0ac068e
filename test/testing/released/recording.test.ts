import { ResponsesClient } from 'responses-client';
import { replayServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { filesProgram } from './files-program.ts';
import { localProgram } from './local-program.ts';
import { PROGRAM } from './program.ts';

const booking = { kind: 'booking', day: '2027-05-01', note: 'By the window' };
const RESULTS = {
  messages: ['Rebonjour.', 'Encore bonjour.'],
  parse: [booking, booking],
  mcp: 'Northwind, since 1998.',
  turn: 'Réservé, mais pas facturé.',
};

// Each file was written by the release that had its format. Never record one again.
describe.each([
  ['recording-v1.json', 31],
  ['recording-v2.json', 67],
])('%s', (file, tokens) => {
  const connect = async () => {
    const server = await replayServer(new URL(file, import.meta.url));
    return new ResponsesClient({ ...server.clientOptions, onWarning() {} });
  };

  test.each(Object.keys(PROGRAM))('answers the program that made it: %s', async (part) => {
    expect(await PROGRAM[part](await connect())).toEqual({ ...RESULTS, tokens }[part]);
  });

  test('refuses a program that says something else', async () => {
    const client = await connect();
    await expect(client.create({ model: 'test-model', input: 'Goodbye' })).rejects.toMatchObject({
      code: 'not_recorded',
    });
  });
});

test('recording-v2.json answers an upload and a download', async () => {
  const server = await replayServer(new URL('recording-v2.json', import.meta.url));
  expect(await filesProgram(new ResponsesClient(server.clientOptions))).toEqual([137, 80, 78, 71, 0, 255]);
});

const GREETING = 'Hello from a tiny model 👋';

test.each([
  ['recording-v1-ollama.json', [GREETING, GREETING, '{"city":"Paris"}', 'function_call', GREETING]],
  ['recording-v1-llama-cpp.json', [GREETING, GREETING, GREETING, GREETING, 'http']],
])('%s answers the program that made it, and no request is mended', async (file, results) => {
  const server = await replayServer(new URL(file, import.meta.url));
  expect(await localProgram(new ResponsesClient(server.clientOptions))).toEqual(results);
  expect(server.requests).toHaveLength(results.length);
});
