import { expect, test } from 'vitest';
import { json, loopback } from '../../support/loopback.ts';
import { socketServer } from '../../support/socket-server.ts';
import { responseOf, textEvents } from '../../support/wire.ts';

const params = { model: 'm', input: [{ role: 'assistant', content: 'Hello' }] };
const sent = [{ type: 'message', role: 'assistant', content: 'Hello' }];

test.each(['create', 'countTokens', 'compact'])('%s() gives a message its type', async (method) => {
  const { client, requests } = await loopback(json(responseOf([], { input_tokens: 3 })));
  await client()[method](params);
  expect(requests[0].body.input).toEqual(sent);
});

test('a socket gives a message its type', async () => {
  const server = await socketServer({ answer: ({ send }) => send(textEvents(['Hi'])) });
  await (await server.connect()).create(params);
  expect(server.frames[0].input).toEqual(sent);
});

test.each(['create', 'countTokens', 'compact'])('%s() explains the rejection of a Chat message', async (method) => {
  const { client } = await loopback(json({ error: { message: 'Bad input' } }, 400));
  const input = [{ role: 'tool', content: '12 crates' }];
  await expect(client()[method]({ model: 'm', input })).rejects.toThrow('function_call_output');
});
