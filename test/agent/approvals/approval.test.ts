import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { askWeather, collect, deferred, failureOf, kinds, ofType, outputs, setup, usage, weather } from '../setup.ts';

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
    expect(await later.decide({ approve: ['pay_5'] }).final()).toMatchObject({
      status: 'completed',
      text: 'Done',
      pending: [],
    });
    expect(outputs(input())).toEqual(['Paid 5', 'Sunny in Paris']);
  });

  test('can be rejected, with a reason for the model', async () => {
    const { thread, execute, input } = await paused(askPay(5));
    await thread.decide({ reject: ['pay_5'], reason: 'Too dear.' }).final();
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
    expect([outputs(input()), execute.mock.calls]).toEqual([['Error: No policy'], []]);
  });

  test('goes on waiting while others are decided, and nothing is sent meanwhile', async () => {
    const { thread, server, input } = await paused([askPay(1), askPay(2)]);
    expect(await thread.decide({ approve: ['pay_2'] }).final()).toMatchObject({
      status: 'awaiting_approval',
      pending: [{ call_id: 'pay_1' }],
    });
    expect([(await thread.send().final()).status, server.requests.length]).toEqual(['awaiting_approval', 1]);
    await thread.decide({ approve: ['pay_1'] }).final();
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

  test('needs approval anew when the server uses its call_id again', async () => {
    const { thread, server, execute } = await paused(askPay(1, 'call_0'));
    server.enqueue(askPay(2, 'call_0'));
    expect((await thread.decide({ approve: ['call_0'] }).final()).status).toBe('awaiting_approval');
    await thread.decide({ approve: ['call_0'] }).final();
    expect(execute.mock.calls.map(([{ amount }]) => amount)).toEqual([1, 2]);
  });

  test.each([
    [{ approve: ['other'] }, /"other" is not waiting.*pay_5/],
    [{ approve: ['pay_5'], reject: ['pay_5'] }, /both/],
    [{ approve: 'pay_5' }, /Name the calls/],
    [{}, /Name the calls/],
  ])('stays pending after the decision %j, which is refused', async (decision, message) => {
    const { thread } = await paused(askPay(5));
    expect(() => thread.decide(decision)).toThrow(usage(message));
    expect(thread.pending).toHaveLength(1);
  });
});

describe('an MCP approval request', () => {
  test.each([
    [{ approve: ['mcpr_1'] }, { approve: true }],
    [{ reject: ['mcpr_1'] }, { approve: false, reason: expect.stringMatching(/rejected/) }],
  ])('pauses the turn until %j', async (decision, answer) => {
    const { result, restore, input } = await paused(askMcp);
    expect(result.pending).toMatchObject([{ call_id: 'mcpr_1', name: 'shorten', item: { server_label: 'links' } }]);
    await restore().decide(decision).final();
    expect(input().at(-1)).toEqual({ type: 'mcp_approval_response', approval_request_id: 'mcpr_1', ...answer });
  });

  test('is approved by one copy of the thread only', async () => {
    const { thread, restore } = await paused(askMcp);
    await restore()
      .decide({ approve: ['mcpr_1'] })
      .final();
    expect((await failureOf(thread.decide({ approve: ['mcpr_1'] }))).code).toBe('already_claimed');
  });
});

describe('the tool runs once', () => {
  const approve = { approve: ['pay_5'] };

  test('when its call is approved twice', async () => {
    const { thread, execute } = await paused(askPay(5));
    await thread.decide({ approve: ['pay_5', 'pay_5'] }).final();
    expect(() => thread.decide(approve)).toThrow(usage(/not waiting/));
    expect(execute).toHaveBeenCalledOnce();
  });

  test.each([
    ['in one process with no hook', () => ({})],
    ['through a claim hook', () => ({ claim: sharedClaims().claim })],
  ])('when one save is resumed twice %s, and one copy wins every call', async (_, options) => {
    const { restore, execute, server } = await paused([askPay(1), askPay(2)], options());
    const turns = [
      restore().decide({ approve: ['pay_1', 'pay_2'] }),
      restore().decide({ approve: ['pay_2', 'pay_1'] }),
    ];
    const settled = await Promise.allSettled(turns.map((turn) => turn.final()));
    expect(settled.map(({ value, reason }) => value?.status ?? reason.code).sort()).toEqual([
      'already_claimed',
      'completed',
    ]);
    expect([execute.mock.calls.length, server.requests.length]).toEqual([2, 2]);
  });

  test('or not at all, when a rejection got there first', async () => {
    const { thread, restore, execute } = await paused(askPay(5));
    await restore()
      .decide({ reject: ['pay_5'] })
      .final();
    expect([(await failureOf(thread.decide(approve))).code, execute.mock.calls]).toEqual(['already_claimed', []]);
  });

  test('and the loser, which is unchanged, can go on without claiming that nothing happened', async () => {
    const { thread, restore, input } = await paused(askPay(5));
    const before = thread.toJSON();
    await restore().decide(approve).final();
    await failureOf(thread.decide(approve));
    expect(thread.toJSON()).toEqual(before);
    await thread.send('Well?').final();
    expect(outputs(input())).toEqual([expect.stringMatching(/handled elsewhere/)]);
  });

  test('when the request after it fails', async () => {
    const { thread, server, execute, input } = await paused(askPay(5));
    server.enqueue(reply.httpError(500));
    await failureOf(thread.decide(approve));
    await thread.send().final();
    expect([outputs(input()), execute.mock.calls.length]).toEqual([['Paid 5'], 1]);
  });

  test('when the thread is saved while the tool runs', async () => {
    const { thread, restore, execute, input } = await paused(askPay(5));
    const saved = deferred();
    execute.mockImplementation(() => saved.resolve(JSON.stringify(thread)));
    await thread.decide(approve).final();
    const copy = restore(await saved.promise);
    await copy.send().final();
    expect([outputs(input()), execute.mock.calls.length]).toEqual([[expect.stringMatching(/may or may not/)], 1]);
  });
});

describe('the claim hook', () => {
  test('gets a different key for each thread, response and call, even where the server repeats its ids', async () => {
    const { keys, claim } = sharedClaims();
    const response = { id: 'resp_0', output: [askPay(1), askPay(2)] };
    const both = { approve: ['pay_1', 'pay_2'] };
    for (const _ of [1, 2]) {
      const { thread, server } = await paused(response, { claim });
      server.enqueue(response);
      await thread.decide(both).final();
      await thread.decide(both).final();
    }
    expect(keys).toHaveLength(8);
  });

  test('that fails runs nothing, and the same decision can be made again', async () => {
    const { claim } = sharedClaims();
    const outage = new Error('Redis is down');
    const flaky = vi.fn(claim).mockImplementationOnce(claim).mockRejectedValueOnce(outage);
    const { thread, execute } = await paused([askPay(1), askPay(2)], { claim: flaky });
    const both = { approve: ['pay_1', 'pay_2'] };
    expect(await failureOf(thread.decide(both))).toMatchObject({ code: 'claim_failed', cause: outage });
    expect([execute.mock.calls, thread.pending.length]).toEqual([[], 2]);
    expect(ofType(await collect(thread.decide(both)), 'tool.result').map(({ output }) => output)).toEqual([
      'Paid 1',
      'Paid 2',
    ]);
  });

  test('that forgets to answer is a usage error', async () => {
    const { thread } = await paused(askPay(5), { claim: async () => {} });
    expect(await failureOf(thread.decide({ approve: ['pay_5'] }))).toEqual(usage(/true or false/));
  });
});
