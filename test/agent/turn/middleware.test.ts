import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { askWeather, connect, failureOf, kinds, outputs, setup } from '../setup.ts';

/** Notes the start and the end of everything that it runs around. */
function tracer(log) {
  const around = (name, summary) => async (given, next) => {
    log.push(`${name} begins`);
    const outcome = await next(given).catch((error) => {
      log.push(`${name} fails: ${error.kind}`);
      throw error;
    });
    log.push(`${name} ends: ${summary(outcome)}`);
    return outcome;
  };
  return {
    turn: around('turn', ({ status, usage }) => `${status} ${usage.total_tokens}`),
    response: around('response', ({ status }) => status),
    tool: around('tool', ({ output, isError }) => `${output} ${isError}`),
  };
}

test('a turn is around its responses and its tool calls', async () => {
  const log = [];
  const usage = { input_tokens: 2, output_tokens: 1, total_tokens: 3 };
  const { thread } = setup(
    [
      { output: askWeather(), usage },
      { output: 'Sunny.', usage },
    ],
    { middleware: [tracer(log)] },
  );
  await thread.send('Weather?').final();
  const response = ['response begins', 'response ends: completed'];
  const tool = ['tool begins', 'tool ends: Sunny in Paris false'];
  expect(log).toEqual(['turn begins', ...response, ...tool, ...response, 'turn ends: completed 6']);
});

test('it is told which thread and call it serves', async () => {
  const [turn, tool] = [vi.fn((_, next) => next()), vi.fn((_, next) => next())];
  const { thread } = setup([askWeather('Oslo', { call_id: 'c1' }), 'Snow.']);
  await thread.send('Weather?', { model: 'cheap', middleware: [{ turn, tool }] }).final();
  expect(turn.mock.calls[0][0]).toMatchObject({ threadId: thread.id, params: { model: 'cheap' } });
  const [{ key }] = thread.cards();
  const call = { threadId: thread.id, key, callId: 'c1', name: 'weather', arguments: '{"city":"Oslo"}' };
  expect(tool.mock.calls[0][0]).toMatchObject(call);
});

test('a turn sees its abort, even while a tool pays no heed to it', async () => {
  const log = [];
  const tools = [defineTool({ name: 'stuck', execute: () => new Promise(() => turn.abort()) })];
  const turn = setup([reply.functionCall('stuck')], { tools, middleware: [tracer(log)] }).thread.send('Go');
  expect((await failureOf(turn)).kind).toBe('aborted');
  await vi.waitFor(() => expect(log.at(-1)).toBe('turn fails: aborted'));
});

describe('a turn middleware', () => {
  const run = async (script, turn) => {
    const { thread, server } = setup(script, { middleware: [{ turn }] });
    return { error: await failureOf(thread.send('Go')), thread, server };
  };

  test('refuses a turn by throwing, and the thread stays as it was', async () => {
    const { error, thread, server } = await run([], () => Promise.reject(new Error('Closed.')));
    expect([error.kind, error.cause.message, thread.history, server.requests]).toEqual(['callback', 'Closed.', [], []]);
  });

  test('cannot turn a failure into a success', async () => {
    const { error } = await run([reply.httpError(400)], (_, next) => next().catch(() => ({ status: 'completed' })));
    expect(error.status).toBe(400);
  });

  test('must call next() exactly once', async () => {
    expect((await run([], async () => ({ status: 'completed' }))).error.message).toMatch('without calling next');
    expect((await run(['Hi'], (_, next) => next().then(() => next()))).error.message).toMatch('twice');
  });
});

describe('a tool middleware', () => {
  test('decides what the model is told, and what is saved', async () => {
    const tool = async (_, next) => ({ ...(await next()), output: '[withheld]' });
    const { thread, input } = setup([askWeather(), 'Done.'], { middleware: [{ tool }] });
    await thread.send('Weather?').final();
    expect([outputs(input()), outputs(thread.history)]).toEqual([['[withheld]'], ['[withheld]']]);
  });

  test('can answer without running the tool', async () => {
    const execute = vi.fn();
    const middleware = [{ tool: async () => ({ output: 'Not on Sundays.', isError: true }) }];
    const { thread } = setup([reply.functionCall('pay'), 'Sorry.'], {
      tools: [defineTool({ name: 'pay', execute })],
      middleware,
    });
    await thread.send('Pay').final();
    expect([execute.mock.calls, outputs(thread.history)]).toEqual([[], ['Error: Not on Sundays.']]);
  });

  test('sees what the tool threw, and nothing of a call that waits', async () => {
    const [seen, thrown] = [[], new Error('No stock.')];
    const tools = [
      defineTool({ name: 'stock', execute: () => Promise.reject(thrown) }),
      defineTool({ name: 'pay', needsApproval: true, execute() {} }),
    ];
    const tool = (call, next) =>
      next().then((outcome) => seen.push([call.name, outcome.isError, outcome.error]) && outcome);
    const { thread } = setup([[reply.functionCall('stock'), reply.functionCall('pay')]], {
      tools,
      middleware: [{ tool }],
    });
    await thread.send('Go').final();
    expect(seen).toEqual([['stock', true, thrown]]);
  });

  test('fails the turn by throwing, and the thread goes on afterwards', async () => {
    const { thread } = setup([askWeather(), 'Hello.']);
    const middleware = [{ tool: () => Promise.reject(new Error('The log is full.')) }];
    expect((await failureOf(thread.send('Weather?', { middleware }))).kind).toBe('callback');
    expect((await thread.send('Hi').final()).text).toBe('Hello.');
  });
});

test('paramsFor() gives a chained step with its whole history, for another server', async () => {
  const spare = connect(['From the spare.']);
  const { thread } = setup(['Hello.'], { chain: true });
  await thread.send('Hi').final();
  const move = (request, next) => {
    expect(request.params.previous_response_id).toBeDefined();
    return next({ ...request, client: spare.client, params: request.paramsFor(spare.client) });
  };
  expect((await thread.send('Again', { middleware: [move] }).final()).text).toBe('From the spare.');
  expect([kinds(spare.input()), spare.body().previous_response_id]).toEqual([['user', 'assistant', 'user'], undefined]);
});
