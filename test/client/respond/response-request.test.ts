import fc from 'fast-check';
import { expect, test } from 'vitest';
import { json, loopback } from '../../support/loopback.ts';
import { socketServer } from '../../support/socket-server.ts';
import { message, responseOf, textEvents } from '../../support/wire.ts';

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

test('half a character is sent as U+FFFD, and all else as it is', async () => {
  const { client, requests } = await loopback(json(responseOf()));
  const text = fc.string({ unit: fc.constantFrom('\ud83d', '\ude00', '\\', 'ud83d', '"', 'a') });
  const property = fc.asyncProperty(text, async (input) => {
    await client().create({ input, metadata: { [input]: 'key' } });
    expect(requests.at(-1).body).toEqual({ input: input.toWellFormed(), metadata: { [input.toWellFormed()]: 'key' } });
  });
  await fc.assert(property, { numRuns: 60 });
});

test('a socket mends half a character too', async () => {
  const server = await socketServer({ answer: ({ send }) => send(textEvents(['Hi'])) });
  await (await server.connect()).create({ input: 'Great \ud83d' });
  expect(server.frames[0].input).toBe('Great \ufffd');
});

test.each(['parse', 'parseStream'])('%s() takes its input and a plain schema when it is called', async (method) => {
  const { client, requests } = await loopback(json(responseOf([message('{"n":1}')])));
  const question = { role: 'user', content: '' };
  const schema = { type: 'object', description: '', properties: { n: { type: 'number' } }, required: ['n'] };
  const calls = ['a', 'b'].map((text) => {
    question.content = schema.description = text;
    const call = client()[method]({ input: [question], schema });
    return call.final?.() ?? call;
  });
  await Promise.all(calls);
  expect(requests.map(({ body }) => body.input[0].content + body.text.format.schema.description).sort()).toEqual([
    'aa',
    'bb',
  ]);
});
