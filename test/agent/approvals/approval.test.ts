import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import {
  askWeather,
  collect,
  deferred,
  failureOf,
  keysOf,
  kinds,
  ofType,
  outputs,
  setup,
  usage,
  weather,
} from '../setup.ts';

const askPay = (amount, call_id = `pay_${amount}`) => reply.functionCall('pay', { amount }, { call_id });
const askMcp = {
  type: 'mcp_approval_request',
  id: 'mcpr_1',
  server_label: 'links',
  name: 'shorten',
  arguments: '{"url":"x"}',
};

/** A thread whose model has made `calls`, and says "Done" from then on. */
async function paused(calls, { needsApproval = true, ...options } = {}) {
  const execute = vi.fn(({ amount }) => `Paid ${amount}`);
  const pay = defineTool({ name: 'pay', parameters: z.object({ amount: z.number() }), needsApproval, execute });
  const context = setup(() => 'Done', { tools: [pay, weather], ...options });
  context.server.enqueue(calls);
  return { ...context, execute, result: await context.thread.send('Go').final() };
}

/** A claim hook on a store that several machines would share. */
function sharedClaims() {
  const keys = [];
  return { keys, claim: async (key) => !keys.includes(key) && keys.push(key) > 0 };
}

describe('a call that needs approval', () => {
  test('pauses the turn while its siblings run, and runs once approved in a restored thread', async () => {
    const { result, execute, restore, input } = await paused([askPay(5), askWeather()]);
    expect(result).toMatchObject({
      status: 'awaiting_approval',
      pending: [{ call_id: 'pay_5', name: 'pay', arguments: '{"amount":5}' }],
    });
    expect(execute).not.toHaveBeenCalled();
    const later = restore();
    expect(later.pending).toEqual(result.pending);
    expect(await later.decide({ approve: keysOf(later, 'pay_5') }).final()).toMatchObject({
      status: 'completed',
      text: 'Done',
      pending: [],
    });
    expect(outputs(input())).toEqual(['Paid 5', 'Sunny in Paris']);
  });

  test('can be rejected, with a reason for the model', async () => {
    const { thread, execute, input } = await paused(askPay(5));
    await thread.decide({ reject: keysOf(thread, 'pay_5'), reason: 'Too dear.' }).final();
    expect([outputs(input()), execute.mock.calls]).toEqual([
      [expect.stringMatching(/^Error: .*rejected.*Too dear\.$/)],
      [],
    ]);
  });

  test('is picked out by a predicate, which sees only valid arguments', async () => {
    const { thread, result } = await paused([askPay(5), askPay(500), askPay('all')], {
      needsApproval: async ({ amount }) => !(amount < 100),
    });
    expect(result.pending.map(({ call_id }) => call_id)).toEqual(['pay_500']);
    expect(outputs(thread.history)).toEqual(['Paid 5', expect.stringMatching(/INVALID_ARGS/)]);
  });

  test('does not run when the predicate throws', async () => {
    const { execute, input } = await paused(askPay(5), { needsApproval: () => Promise.reject(new Error('No policy')) });
    expect([outputs(input()), execute.mock.calls]).toEqual([['Error: The tool failed.'], []]);
  });

  test('goes on waiting while others are decided, and nothing is sent meanwhile', async () => {
    const { thread, server, input } = await paused([askPay(1), askPay(2)]);
    expect(await thread.decide({ approve: keysOf(thread, 'pay_2') }).final()).toMatchObject({
      status: 'awaiting_approval',
      pending: [{ call_id: 'pay_1' }],
    });
    expect([(await thread.send().final()).status, server.requests.length]).toEqual(['awaiting_approval', 1]);
    await thread.decide({ approve: keysOf(thread, 'pay_1') }).final();
    expect(outputs(input())).toEqual(['Paid 1', 'Paid 2']);
  });

  test('is refused by a new message', async () => {
    const { thread, execute, input } = await paused(askPay(5));
    await thread.send('Forget it').final();
    expect(kinds(input())).toEqual(['user', 'function_call', 'function_call_output', 'user']);
    expect([thread.pending, execute.mock.calls]).toEqual([[], []]);
  });

  test('is refused, and the message is kept, even if that turn stops at its first event', async () => {
    const { thread } = await paused(askPay(5));
    for await (const _ of thread.send('Forget it')) break;
    expect(kinds(thread.history)).toEqual(['user', 'function_call', 'function_call_output', 'user']);
  });

  test('is not approved by a repeated click on an earlier call with the same call_id', async () => {
    const { thread, server, execute } = await paused(askPay(5, 'call_0'));
    server.enqueue(askPay(500, 'call_0'));
    const click = { approve: keysOf(thread) };
    expect((await thread.decide(click).final()).status).toBe('awaiting_approval');
    expect(() => thread.decide(click)).toThrow(usage(/not waiting/));
    expect(execute.mock.calls.map(([{ amount }]) => amount)).toEqual([5]);
  });

  test.each([
    [() => ({ approve: ['other'] }), /"other" is not waiting.*by key: [\w-]+:0/],
    [() => ({ approve: ['pay_5'] }), /is a call_id.*pending\[0\]\.key/],
    [(key) => ({ approve: [key], reject: [key] }), /both/],
    [(key) => ({ approve: key }), /Name the calls/],
    [() => ({}), /Name the calls/],
  ])('stays pending after decision %#, which is refused', async (decision, message) => {
    const { thread } = await paused(askPay(5));
    expect(() => thread.decide(decision(keysOf(thread)[0]))).toThrow(usage(message));
    expect(thread.pending).toHaveLength(1);
  });

  test('stays pending, and unclaimed, when it is approved without its tool', async () => {
    const { keys, claim } = sharedClaims();
    const { thread } = await paused(askPay(5), { claim });
    const turn = thread.decide({ approve: keysOf(thread) }, { tools: [weather] });
    expect(await failureOf(turn)).toEqual(usage(/approved tool pay is not among/));
    expect([thread.pending.length, keys]).toEqual([1, []]);
  });
});

describe('an MCP approval request', () => {
  test.each([
    ['approve', { approve: true }],
    ['reject', { approve: false, reason: expect.stringMatching(/rejected/) }],
  ])('pauses the turn until someone says %s', async (verdict, answer) => {
    const { result, restore, input } = await paused(askMcp);
    expect(result.pending).toMatchObject([{ call_id: 'mcpr_1', name: 'shorten', item: { server_label: 'links' } }]);
    await restore()
      .decide({ [verdict]: keysOf(result) })
      .final();
    expect(input().at(-1)).toEqual({ type: 'mcp_approval_response', approval_request_id: 'mcpr_1', ...answer });
  });

  test('is approved by one copy of the thread only', async () => {
    const { thread, restore } = await paused(askMcp);
    await restore()
      .decide({ approve: keysOf(thread) })
      .final();
    expect((await failureOf(thread.decide({ approve: keysOf(thread) }))).code).toBe('already_claimed');
  });
});

const STORES = [
  ['in one process with no hook', () => ({})],
  ['through a claim hook', () => ({ claim: sharedClaims().claim })],
];

describe('the tool runs once', () => {
  test('when its call is approved twice', async () => {
    const { thread, execute } = await paused(askPay(5));
    const [key] = keysOf(thread);
    await thread.decide({ approve: [key, key] }).final();
    expect(() => thread.decide({ approve: [key] })).toThrow(usage(/not waiting/));
    expect(execute).toHaveBeenCalledOnce();
  });

  test.each(STORES)('when two copies each approve one call %s, and the loser reloads', async (_, options) => {
    const { thread, restore, execute, input } = await paused([askPay(1), askPay(2)], options());
    const [first, second] = keysOf(thread);
    const winner = restore();
    const turns = [winner.decide({ approve: [first] }), restore().decide({ approve: [second] })];
    const [won, lost] = await Promise.allSettled(turns.map((turn) => turn.final()));
    expect([won.value.status, lost.reason.code]).toEqual(['awaiting_approval', 'already_claimed']);
    await restore(JSON.stringify(winner))
      .decide({ approve: [second] })
      .final();
    expect([outputs(input()), execute.mock.calls.length]).toEqual([['Paid 1', 'Paid 2'], 2]);
  });

  test('or not at all, when a rejection got there first', async () => {
    const { thread, restore, execute } = await paused(askPay(5));
    await restore()
      .decide({ reject: keysOf(thread) })
      .final();
    const lost = await failureOf(thread.decide({ approve: keysOf(thread) }));
    expect([lost.code, execute.mock.calls]).toEqual(['already_claimed', []]);
  });

  test('and the loser, which is unchanged, can go on without claiming that nothing happened', async () => {
    const { thread, restore, input } = await paused(askPay(5));
    const [before, approve] = [thread.toJSON(), keysOf(thread)];
    await restore().decide({ approve }).final();
    await failureOf(thread.decide({ approve }));
    expect(thread.toJSON()).toEqual(before);
    await thread.send('Well?').final();
    expect(outputs(input())).toEqual([expect.stringMatching(/handled elsewhere/)]);
  });

  test('when the request after it fails', async () => {
    const { thread, server, execute, input } = await paused(askPay(5));
    server.enqueue(reply.httpError(500));
    await failureOf(thread.decide({ approve: keysOf(thread) }));
    await thread.send().final();
    expect([outputs(input()), execute.mock.calls.length]).toEqual([['Paid 5'], 1]);
  });

  test('when the thread is saved while the tool runs', async () => {
    const { thread, restore, execute, input } = await paused(askPay(5));
    const saved = deferred();
    execute.mockImplementation(() => saved.resolve(JSON.stringify(thread)));
    await thread.decide({ approve: keysOf(thread) }).final();
    const copy = restore(await saved.promise);
    await copy.send().final();
    expect([outputs(input()), execute.mock.calls.length]).toEqual([[expect.stringMatching(/may or may not/)], 1]);
  });
});

describe('a save from another process', () => {
  async function elsewhere(options = {}) {
    const { thread, client, execute, options: given } = await paused(askPay(5));
    vi.resetModules();
    const { Thread } = await import('responses-client/agent');
    return { copy: Thread.restore(client, JSON.stringify(thread), { ...given, ...options }), execute };
  }

  test('cannot be decided on without a claim hook, but takes a new message', async () => {
    const { copy, execute } = await elsewhere();
    expect(() => copy.decide({ approve: keysOf(copy) })).toThrow(usage(/another process.*claim hook/));
    expect([(await copy.send('Forget it').final()).text, execute.mock.calls]).toEqual(['Done', []]);
  });

  test('can with one', async () => {
    const { copy, execute } = await elsewhere({ claim: sharedClaims().claim });
    await copy.decide({ approve: keysOf(copy) }).final();
    expect(execute).toHaveBeenCalledOnce();
  });
});

describe('a turn that wins and then stops leaves a save that can be decided', () => {
  async function decidesLater({ thread, restore, execute }, runs) {
    const [saved, approve] = [JSON.stringify(thread), keysOf(thread)];
    expect((await restore(saved).decide({ approve }).final()).status).toBe('completed');
    expect((await failureOf(restore(saved).decide({ approve }))).code).toBe('already_claimed');
    expect(execute.mock.calls.map(([{ amount }]) => amount)).toEqual(runs);
  }

  test('after an abort while the claim was on its way', async () => {
    const { claim } = sharedClaims();
    const slow = (key) => new Promise((resolve) => setTimeout(resolve, 30, claim(key)));
    const context = await paused(askPay(5), { claim: slow });
    const turn = context.thread.decide({ approve: keysOf(context.thread) });
    turn.abort();
    expect((await failureOf(turn)).kind).toBe('aborted');
    await decidesLater(context, [5]);
  });

  test.each(STORES)('after the loop was left before the tool began, %s', async (_, options) => {
    const context = await paused(askPay(5), options());
    for await (const _ of context.thread.decide({ approve: keysOf(context.thread) })) break;
    await decidesLater(context, [5]);
  });

  test('after an abort between two approved calls', async () => {
    const context = await paused([askPay(1), askPay(2)], { toolConcurrency: 1 });
    context.execute.mockImplementationOnce(() => turn.abort());
    const turn = context.thread.decide({ approve: keysOf(context.thread) });
    await failureOf(turn);
    await decidesLater(context, [1, 2]);
  });
});

describe('the claim hook', () => {
  test('gets one new key for each decision, even where the server repeats its ids', async () => {
    const claim = vi.fn(() => true);
    const response = { id: 'resp_0', output: [askPay(1), askPay(2)] };
    for (const _ of [1, 2]) {
      const { thread, server } = await paused(response, { claim });
      server.enqueue(response);
      await thread.decide({ approve: keysOf(thread) }).final();
      await thread.decide({ approve: keysOf(thread, 'pay_1') }).final();
      await thread.decide({ reject: keysOf(thread) }).final();
    }
    expect([claim.mock.calls.length, new Set(claim.mock.calls.flat()).size]).toEqual([6, 6]);
  });

  test('that fails runs nothing, and the same decision can be made again', async () => {
    const outage = new Error('Redis is down');
    const flaky = vi.fn(sharedClaims().claim).mockRejectedValueOnce(outage);
    const { thread, execute } = await paused([askPay(1), askPay(2)], { claim: flaky });
    const both = { approve: keysOf(thread) };
    expect(await failureOf(thread.decide(both))).toMatchObject({ code: 'claim_failed', cause: outage });
    expect([execute.mock.calls, thread.pending.length]).toEqual([[], 2]);
    expect(ofType(await collect(thread.decide(both)), 'tool.result').map(({ output }) => output)).toEqual([
      'Paid 1',
      'Paid 2',
    ]);
  });

  test('that forgets to answer is a usage error', async () => {
    const { thread } = await paused(askPay(5), { claim: async () => {} });
    expect(await failureOf(thread.decide({ approve: keysOf(thread) }))).toEqual(usage(/true or false/));
  });
});
