import { defineTool, Thread } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { socketServer } from '../support/socket-server.ts';
import { askWeather, connect, failureOf, outputs, setup, usage } from './setup.ts';

describe('what is given to send() or decide() holds for that turn', () => {
  test('request fields reach each of its steps, and no later turn', async () => {
    const { thread, server } = setup([askWeather(), 'Soleil.', 'Hello.'], { temperature: 1 }, { strict: false });
    await thread
      .send('Weather?', { model: 'cheap', instructions: 'French.', top_k: 5, temperature: undefined })
      .final();
    await thread.send('Hi').final();
    const sent = server.requests.map(({ body }) => [body.model, body.instructions, body.top_k, body.temperature]);
    expect(sent).toEqual([
      ['cheap', 'French.', 5, 1],
      ['cheap', 'French.', 5, 1],
      ['test', undefined, undefined, 1],
    ]);
  });

  test('they are taken when the turn begins', async () => {
    const { thread, body } = setup([askWeather(), 'Sunny.']);
    const metadata = { order: '1' };
    const turn = thread.send('Weather?', { metadata });
    metadata.order = '2';
    await turn.final();
    expect(body().metadata).toEqual({ order: '1' });
  });

  test('decide() takes them too', async () => {
    const tools = [defineTool({ name: 'pay', needsApproval: true, execute: () => 'Paid' })];
    const { thread, body } = setup([reply.functionCall('pay'), 'Done.'], { tools });
    const { pending } = await thread.send('Pay').final();
    await thread.decide({ approve: [pending[0].key] }, { model: 'careful' }).final();
    expect(body().model).toBe('careful');
  });

  test('its own tools run, and go on drawing their cards', async () => {
    const presentCall = () => ({ card: 'terminal', title: 'date' });
    const tools = [defineTool({ name: 'clock', execute: () => 'Noon', presentCall })];
    const { thread, server } = setup([reply.functionCall('clock'), 'Noon.', 'Hello.']);
    await thread.send('Time?', { tools }).final();
    await thread.send('Hi').final();
    expect(server.requests.map(({ body }) => body.tools[0].name)).toEqual(['clock', 'clock', 'weather']);
    expect(outputs(thread.history)).toEqual(['Noon']);
    expect(thread.cards()[0].card.call).toEqual(presentCall());
  });

  test('so does its own limit', async () => {
    const { thread } = setup(() => askWeather());
    expect(await thread.send('Go', { maxSteps: 2 }).final()).toMatchObject({
      status: 'max_steps',
      responses: { length: 2 },
    });
  });
});

describe('call options given to a thread', () => {
  test("apply to its requests, under those of the turn, and are not in the request's body", async () => {
    const { thread, server, body } = setup(['Hi'], { headers: { 'x-team': 'a', 'x-user': 'a' }, query: { v: 1 } });
    await thread.send('Go', { headers: { 'X-User': 'b' } }).final();
    expect(server.requests[0].headers).toMatchObject({ 'x-team': 'a', 'x-user': 'b' });
    expect(server.requests[0].url.search).toBe('?v=1');
    expect(Object.keys(body()).sort()).toEqual(['include', 'input', 'model', 'store', 'stream', 'tools']);
  });

  test('set its deadlines and retries', async () => {
    const { thread, server } = setup(() => reply.stall(), { timeoutMs: 20, maxRetries: 1, maxRetryDelayMs: 1 });
    expect((await failureOf(thread.send('Go'))).kind).toBe('timeout');
    expect(server.requests).toHaveLength(2);
  });

  test('are refused where a socket cannot honour them', async () => {
    const socket = await (await socketServer()).connect();
    expect(() => new Thread(socket, { headers: { a: 'b' } })).toThrow(usage(/Pass them to connect/));
    expect(() => new Thread(socket, { maxRetries: 3 })).toThrow(usage(/never sent again/));
  });
});

describe('an option that can have no effect names the right place for it', () => {
  const anywhere = [
    [{ onFinish() {} }, /onFinish.*await final\(\)/],
    [{ apiKey: 'made-up' }, /apiKey.*new ResponsesClient/],
    [{ onWarning() {} }, /onWarning.*new ResponsesClient/],
    [{ defaultHeaders: {} }, /Use headers/],
    [{ max_steps: 3 }, /Use maxSteps/],
    [{ maxOutputTokens: 30 }, /max_output_tokens/],
    [{ maxCorrections: 1 }, /Use maxSteps/],
    [{ stream: false }, /await final/],
    [{ previous_response_id: 'resp_1' }, /chain: true/],
  ];

  test.each([...anywhere, [{ mode: 'tool' }, /Pass it to send/], [{ schema: z.string() }, /Pass it to send/]])(
    'on a thread: %o',
    (options, words) => {
      expect(() => new Thread(connect([]).client, options)).toThrow(usage(words));
    },
  );

  test.each([
    ...anywhere,
    [{ chain: true }, /new Thread/],
    [{ history: [] }, /new Thread/],
    [{ mode: 'tool' }, /schema too/],
  ])('on a turn, before the thread has changed: %o', (options, words) => {
    const { thread } = setup([]);
    expect(() => thread.send('Hi', options)).toThrow(usage(words));
    expect(thread.history).toEqual([]);
  });
});

test.each([
  ['maxStep', 'maxSteps'],
  ['toolTimeout', 'toolTimeoutMs'],
])('%s is taken for a slip, and not sent as a field of the request', (name, meant) => {
  expect(() => setup([], { [name]: 5 })).toThrow(usage(`Use ${meant}`));
});
