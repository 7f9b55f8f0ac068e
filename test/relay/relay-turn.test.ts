import { defineTool } from 'responses-client/agent';
import { readTurn } from 'responses-client/page';
import { pipeResponse, relay, relayTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { deferred, failureOf, keysOf, setup, usage } from '../agent/setup.ts';
import { loopback } from '../support/loopback.ts';

const pay = defineTool({ name: 'pay', needsApproval: true, execute: () => 'Paid' });

describe('onEnd', () => {
  test.each([
    ['Hi', { result: { status: 'completed' }, error: undefined }],
    [reply.incomplete('H'), { result: { status: 'incomplete' } }],
    [reply.functionCall('pay'), { result: { status: 'awaiting_approval' } }],
    [reply.httpError(401), { result: undefined, error: { status: 401 } }],
  ])('runs after the last checkpoint and before the end frame', async (answer, expected) => {
    const log = [];
    const slowly = (name) => () => new Promise(setImmediate).then(() => log.push(name));
    const { thread } = setup([answer], { tools: [pay], onCheckpoint: slowly('checkpoint') });
    const onEnd = vi.fn(slowly('onEnd'));
    await Promise.allSettled([readTurn(relayTurn(thread.send('Go'), { onEnd })).final()]);
    expect(log.slice(-2)).toEqual(['checkpoint', 'onEnd']);
    expect(onEnd.mock.calls).toMatchObject([[expected]]);
    expect(onEnd.mock.calls[0][0].thread).toBe(thread);
  });

  test('waits for a tool that outlasts an abort, and runs though nobody reads', async () => {
    const [started, finish, ended] = [deferred(), deferred(), deferred()];
    const tools = [defineTool({ name: 'slow', execute: () => started.resolve() ?? finish.promise })];
    const { thread } = setup([reply.functionCall('slow')], { tools });
    const turn = thread.send('Go');
    await started.promise;
    relayTurn(turn, { onEnd: () => ended.resolve(thread.transcript().at(-1).state) });
    turn.abort();
    setImmediate(finish.resolve, 'Finished');
    expect(await ended.promise).toBe('done');
  });

  test.each([
    ['its time-out', { toolTimeoutMs: 5000 }, 5000],
    ['30 seconds', {}, 30_000],
  ])('runs after %s for a tool that ignores an abort and never returns', async (_, options, waitMs) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => vi.useRealTimers());
    const [started, onEnd] = [deferred(), vi.fn()];
    const tools = [defineTool({ name: 'stuck', execute: () => new Promise(() => started.resolve()) })];
    const { thread } = setup([reply.functionCall('stuck')], { tools, ...options });
    const turn = thread.send('Go');
    const failure = failureOf(readTurn(relayTurn(turn, { onEnd })));
    await started.promise;
    turn.abort();
    await vi.advanceTimersByTimeAsync(waitMs - 1);
    expect(onEnd).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(1);
    expect((await failure).kind).toBe('aborted');
    expect(onEnd).toHaveBeenCalledOnce();
    expect(thread.transcript().at(-1).state).toBe('cancelled');
  });

  test('that throws makes a failure of the turn', async () => {
    const onError = vi.fn();
    const onEnd = () => Promise.reject(new Error('SECRET'));
    const error = await failureOf(readTurn(relayTurn(setup(['Hi']).thread.send('Go'), { onEnd, onError })));
    expect(error).toMatchObject({ kind: 'callback', message: 'The application could not finish the answer.' });
    expect(onError.mock.calls).toMatchObject([[{ cause: { message: 'SECRET' } }]]);
  });

  test('does not run for a copy that was aborted while it was losing its claim', async () => {
    const { thread, restore } = setup([reply.functionCall('pay')], { tools: [pay] });
    await thread.send('Go').final();
    const [asked, answer, onEnd] = [deferred(), deferred(), vi.fn()];
    const copy = restore(undefined, { claim: () => asked.resolve() ?? answer.promise });
    const response = relayTurn(copy.decide({ approve: keysOf(thread) }), { onEnd });
    await asked.promise;
    const left = response.body.cancel();
    answer.resolve(false);
    await left;
    expect(onEnd).not.toHaveBeenCalled();
  });

  test.each([
    ['its claim hook fails', { claim: () => Promise.reject(new Error('Redis is away')) }],
    ['prepareStep fails', { prepareStep: () => Promise.reject(new Error('No tools')) }],
  ])('does not run for a copy that cannot know who decided, since %s', async (_, options) => {
    const { thread, restore } = setup([reply.functionCall('pay'), 'Done'], { tools: [pay] });
    await thread.send('Go').final();
    const [copy, decision, onEnd, onError] = [
      restore(undefined, options),
      { approve: keysOf(thread) },
      vi.fn(),
      vi.fn(),
    ];
    await thread.decide(decision).final();
    await failureOf(readTurn(relayTurn(copy.decide(decision), { onEnd, onError })));
    expect(onError).toHaveBeenCalledOnce();
    expect(onEnd).not.toHaveBeenCalled();
  });

  test('does not run for a copy that lost its claim', async () => {
    const { thread, restore } = setup([reply.functionCall('pay'), 'Done'], { tools: [pay] });
    await thread.send('Go').final();
    const [copy, decision, onEnd] = [restore(), { approve: keysOf(thread) }, vi.fn()];
    await thread.decide(decision).final();
    const error = await failureOf(readTurn(relayTurn(copy.decide(decision), { onEnd })));
    expect(error).toMatchObject({
      kind: 'usage',
      code: 'already_claimed',
      message: expect.stringContaining('decided'),
    });
    expect(onEnd).not.toHaveBeenCalled();
  });
});

test('the page gets an outline of a failure, and onError gets the whole, even if it throws', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  const onError = vi.fn(() => Promise.reject(new Error('The log is full')));
  const { thread } = setup([reply.httpError(429, { message: 'SECRET' })]);
  const error = await failureOf(readTurn(relayTurn(thread.send('Go'), { onError })));
  expect({ ...error }).toEqual({ kind: 'http', code: 'rate_limit_exceeded', retryable: true });
  expect(onError.mock.calls).toMatchObject([[{ status: 429, message: expect.stringContaining('SECRET') }]]);
  expect(logged).toHaveBeenCalledOnce();
  logged.mockRestore();
});

test('a delta costs under 45 bytes beside its text', async () => {
  const body = await relayTurn(setup(['word '.repeat(1000)]).thread.send('Go')).text();
  const deltas = body.split('\n\n').filter((frame) => frame.startsWith('data: ['));
  expect(deltas.length).toBeGreaterThanOrEqual(1000);
  expect((body.length - 5000) / deltas.length).toBeLessThan(45);
});

test('a mistake is named, and the turn that nobody will read is stopped', async () => {
  const { thread, client } = setup(() => reply.stall());
  for (const [options, cause] of [
    [{ protocol: 'sse' }, 'protocol'],
    [{ results: 'a' }, 'results'],
    [{ onFinish() {} }, 'onFinish'],
    [{ onEnd: 1 }, 'onEnd'],
  ]) {
    const turn = thread.send('Go');
    expect(() => relayTurn(turn, options)).toThrow(usage(cause));
    expect((await failureOf(turn)).kind).toBe('aborted');
  }
  const [turn, stream] = [thread.send('Go'), client.stream({ model: 'm', input: 'x' })];
  expect(() => relay(turn)).toThrow(usage('relayTurn'));
  expect(() => relayTurn(stream)).toThrow(usage(/use relay\(\)/));
  turn.text();
  expect(() => relayTurn(turn)).toThrow(usage('only once'));
  for (const each of [turn, stream]) each.abort();
});

describe('pipeResponse()', () => {
  test('streams a turn through node:http, and a page that leaves stops it', async () => {
    const ended = deferred();
    const { thread } = setup([reply.stall('Half an answer')]);
    const { baseURL } = await loopback((res) =>
      pipeResponse(res, relayTurn(thread.send('Go'), { onEnd: ended.resolve })),
    );
    for await (const _ of readTurn(await fetch(baseURL)).text()) break;
    expect((await ended.promise).error.kind).toBe('aborted');
  });

  test('passes on a status with no body', async () => {
    const { baseURL } = await loopback((res) =>
      pipeResponse(res, Promise.resolve(new Response(null, { status: 204 }))),
    );
    expect((await fetch(baseURL)).status).toBe(204);
  });

  test('breaks the connection when the body fails', async () => {
    const [read, failure] = [deferred(), deferred()];
    const body = new ReadableStream({
      pull: (controller) => read.promise.then(() => controller.error(new Error('Lost'))),
    });
    const { baseURL } = await loopback((res) => pipeResponse(res, new Response(body)).catch(failure.resolve));
    const response = await fetch(baseURL);
    read.resolve();
    await expect(response.text()).rejects.toThrow();
    expect((await failure.promise).message).toBe('Lost');
  });
});
