import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { budget, costOf } from 'responses-client/middleware';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';

const ask = { model: 'm', input: 'Hi' };
const usage = (more = {}) => ({ input_tokens: 10, output_tokens: 5, total_tokens: 15, ...more });
const OVER = { kind: 'budget', code: 'over_budget', retryable: false };

function setUp(script, middleware = [], options = {}) {
  const server = scriptedServer(script, options);
  return { server, client: new ResponsesClient({ ...server.clientOptions, maxRetries: 0, middleware }) };
}

describe('costOf', () => {
  test.each([
    [{ cost: 0.25 }, 0.25],
    [{ cost: 0 }, 0],
    [{ cost: 0.25, is_byok: false, cost_details: { upstream_inference_cost: 1 } }, 0.25],
    [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 1 } }, 1.25],
    [{ cost_in_usd_ticks: 5e9 }, 0.5],
    [{ cost: 0.25, is_byok: true }, 7],
    [{ cost: null }, 7],
    [{ cost: -1 }, 7],
  ])('%j gives %d', (more, cost) => expect(costOf({ usage: usage(more) }, () => 7)).toBe(cost));

  test.each([undefined, () => null, () => Number.NaN, () => -1, async () => 1])('is unknown with %s', (price) => {
    expect([costOf({ usage: usage() }, price), costOf({ usage: null }, price)]).toEqual([undefined, undefined]);
  });
});

test('the response that reaches the cap is returned, and the next request is not sent', async () => {
  const cap = budget({ maxUsd: 1, price: () => 0.1 });
  const { client, server } = setUp(() => 'Done.', [cap]);
  for (let i = 0; i < 10; i++) await (i % 2 ? client.create(ask) : client.stream(ask).final());
  await expect(client.create(ask)).rejects.toMatchObject(OVER);
  await expect(client.stream(ask).final()).rejects.toMatchObject(OVER);
  expect([cap.spentUsd, server.requests.length]).toEqual([1, 10]);
});

test('nothing is reserved, and clients can share it', async () => {
  const cap = budget({ maxUsd: 1, price: () => 2 });
  await Promise.all([1, 2, 3].map(() => setUp(['Done.'], [cap]).client.create(ask)));
  expect(cap.spentUsd).toBe(6);
});

test('a budget that is given twice counts once', async () => {
  const cap = budget({ maxUsd: 9, price: () => 1 });
  await setUp(['Done.'], [cap]).client.create(ask, { middleware: [cap] });
  expect(cap.spentUsd).toBe(1);
});

test('each correction of parse() is priced by itself', async () => {
  const price = vi.fn(() => 1);
  const cap = budget({ maxUsd: 9, price });
  const answers = ['one', 1].map((n) => reply.functionCall('structured_output', { n }));
  await setUp(answers, [cap]).client.parse({ ...ask, schema: z.object({ n: z.number() }), mode: 'tool' });
  expect([cap.spentUsd, price.mock.calls.length]).toEqual([2, 2]);
});

test('compaction is counted under the model that was asked, and refused over the cap', async () => {
  const cap = budget({ maxUsd: 3, price: ({ model }) => ({ m: 3 })[model] });
  const intercept = () => Response.json({ id: 'cmp_1', object: 'response.compaction', output: [], usage: usage() });
  const { client } = setUp([], [cap], { intercept });
  await client.compact(ask);
  expect(cap.spentUsd).toBe(3);
  await expect(client.compact(ask)).rejects.toMatchObject(OVER);
});

test.each([
  ['no price', undefined, undefined],
  ['an unknown model', () => undefined, undefined],
  ['a price that throws', () => JSON.parse('{'), expect.any(SyntaxError)],
])('with %s, the response is returned and the next request refused', async (_, price, cause) => {
  const { client, server } = setUp(() => 'Done.', [budget({ maxUsd: 1, price })]);
  expect((await client.create(ask)).output_text).toBe('Done.');
  const error = await client.create(ask).catch((error) => error);
  expect([error.kind, error.code, error.cause, server.requests.length]).toEqual(['budget', 'price_unknown', cause, 1]);
});

test('a failure counts if it reports usage, and never makes the price unknown', async () => {
  const cap = budget({ maxUsd: 1 });
  const failures = [
    reply.httpError(500),
    { ...reply.fail('Half'), usage: null },
    { ...reply.fail('Half'), usage: usage({ cost: 0.25 }) },
  ];
  const { client } = setUp([...failures, { output: 'Done.', usage: usage({ cost: 0.5 }) }], [cap]);
  for (const _ of failures) await expect(client.create(ask)).rejects.not.toMatchObject({ kind: 'budget' });
  await client.create(ask);
  expect(cap.spentUsd).toBe(0.75);
});

test('a background job is counted when its result is handed in', async () => {
  const cap = budget({ maxUsd: 5, price: () => 1 });
  const { client } = setUp(['Done.'], [cap]);
  const { id } = await client.create({ ...ask, background: true });
  expect(cap.spentUsd).toBe(0);
  await client.retrieve(id);
  cap.count(await client.retrieve(id));
  expect(cap.spentUsd).toBe(1);
});

describe('a thread goes on with send()', () => {
  test('after a stop in the middle of a turn, and runs no tool again', async () => {
    const execute = vi.fn(() => '12:00');
    const { client, server } = setUp([reply.functionCall('clock'), 'Noon.']);
    const thread = new Thread(client, { model: 'm', tools: [defineTool({ name: 'clock', execute })] });
    const middleware = [budget({ maxUsd: 1, price: () => 1 })];
    await expect(thread.send('Time?', { middleware }).final()).rejects.toMatchObject(OVER);
    expect((await thread.send().final()).text).toBe('Noon.');
    expect(execute).toHaveBeenCalledOnce();
    expect(JSON.stringify(server.requests[1].history)).toMatch(/Time\?.*12:00/);
  });

  test('after its first request was refused, once the cap is raised', async () => {
    const cap = budget({ maxUsd: 0, price: () => 1 });
    const { client, server } = setUp(['Hello.'], [cap]);
    const thread = new Thread(client, { model: 'm' });
    await expect(thread.send('Kept?').final()).rejects.toMatchObject(OVER);
    cap.maxUsd = 5;
    expect((await thread.send().final()).text).toBe('Hello.');
    expect(JSON.stringify(server.requests[0].history)).toContain('Kept?');
  });
});

test.each([
  undefined,
  5,
  {},
  { maxUsd: '5' },
  { maxUsd: Number.NaN },
  { maxUsd: 5, price: 1 },
  { maxUsd: 5, prices: {} },
])('%j is refused', (options) => expect(() => budget(options)).toThrow(expect.objectContaining({ kind: 'usage' })));

describe('a batch that is started all at once', () => {
  const price = () => 1;
  const outcomes = async (calls) =>
    (await Promise.allSettled(calls)).map(({ reason }) => (reason ? `${reason.kind} ${reason.code}` : 'answered'));
  const stopped = (count) => Array(count).fill('budget over_budget');

  // One request leaves at once, and the next would have to wait for a minute.
  function paced(middleware, script = () => 'Hi') {
    const server = scriptedServer(script);
    const client = new ResponsesClient({ ...server.clientOptions, middleware, pace: { requestsPerMinute: 1 } });
    return { server, client };
  }

  test.each([
    ['create()', (client) => client.create(ask)],
    ['stream()', (client) => client.stream(ask).final()],
    ['a turn', (client) => new Thread(client, { model: 'm' }).send('Hi').final()],
  ])('stops at the cap while %s waits in the queue', async (_, call) => {
    const cap = budget({ maxUsd: 1, price });
    const { server, client } = paced([cap]);
    expect(await outcomes(Array.from({ length: 5 }, () => call(client)))).toEqual(['answered', ...stopped(4)]);
    expect([server.requests.length, cap.spentUsd]).toEqual([1, 1]);
  });

  test('is stopped by the outer of two budgets, and in the queue of another client', async () => {
    const { server, client: other } = paced([]);
    const reroute = (request, next) => next({ ...request, client: other });
    const { client } = setUp([], [budget({ maxUsd: 1, price }), budget({ maxUsd: 9, price }), reroute]);
    expect(await outcomes([client.create(ask), client.create(ask)])).toEqual(['answered', ...stopped(1)]);
    expect(server.requests).toHaveLength(1);
  });

  test('is stopped by lowering the cap, but keeps the response that was on its way', async () => {
    const cap = budget({ maxUsd: 9, price });
    const { client } = paced([cap], () => {
      cap.maxUsd = 0;
      return 'Hi';
    });
    expect(await outcomes([client.create(ask), client.create(ask)])).toEqual(['answered', ...stopped(1)]);
  });

  test('does not retry a 429 once the cap is reached', async () => {
    const server = scriptedServer(['Hi', reply.httpError(429, { retryAfterMs: 100 }), 'Too dear']);
    const client = new ResponsesClient({ ...server.clientOptions, middleware: [budget({ maxUsd: 1, price })] });
    expect(await outcomes([client.create(ask), client.create(ask)])).toEqual(['answered', ...stopped(1)]);
    expect(server.requests).toHaveLength(2);
  });
});
