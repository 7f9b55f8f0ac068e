import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { socketFront } from '../../../examples/support/socket-front.ts';

const weather = defineTool({
  name: 'get_weather',
  description: 'The weather in a city',
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => `Sunny in ${city}`,
});

async function socketTo(server, options = {}) {
  const front = await socketFront(server);
  onTestFinished(front.close);
  return new ResponsesClient({ baseURL: front.baseURL, ...options }).connect();
}

test('a chained thread runs its tools over a socket, sending only what is new', async () => {
  const server = scriptedServer([reply.functionCall('get_weather', { city: 'Paris' }), 'It is sunny.']);
  const thread = new Thread(await socketTo(server), { model: 'm', tools: [weather], chain: true });
  expect(await thread.send('Weather?').final()).toMatchObject({ status: 'completed', text: 'It is sunny.' });
  expect(server.requests[1].body).toMatchObject({
    previous_response_id: expect.stringMatching(/^resp_/),
    input: [{ type: 'function_call_output', output: 'Sunny in Paris' }],
  });
});

test("a thread whose chain the socket has lost sends its history, and says so through the client's hook", async () => {
  const onWarning = vi.fn();
  const server = scriptedServer(['First.', reply.httpError(400, { code: 'previous_response_not_found' }), 'Second.']);
  const thread = new Thread(await socketTo(server, { onWarning }), { model: 'm', chain: true });
  await thread.send('One').final();
  expect((await thread.send('Two').final()).text).toBe('Second.');
  expect(server.requests[2].body.input).toHaveLength(3);
  expect(onWarning).toHaveBeenCalledWith(expect.objectContaining({ code: 'history_resent' }));
});

test('threads share one socket without hearing each other', async () => {
  const server = scriptedServer(({ body }) => `I heard ${JSON.stringify(body.input).match(/n\d/g)}`, { delayMs: 1 });
  const socket = await socketTo(server);
  const turns = ['n1', 'n2', 'n3'].map((input) => new Thread(socket, { model: 'm' }).send(input).final());
  expect((await Promise.all(turns)).map(({ text }) => text)).toEqual(['I heard n1', 'I heard n2', 'I heard n3']);
});
