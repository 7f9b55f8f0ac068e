import { ResponsesClient } from 'responses-client';
import { defineTool, Thread, threadTool } from 'responses-client/agent';
import { budget } from 'responses-client/middleware';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { askWeather, collect, connect, deferred, failureOf, ofType, outputs, usage, weather } from '../setup.ts';

const delegate = (task = 'Find out', name = 'helper') => reply.functionCall(name, { task });
const askPay = (amount) => reply.functionCall('pay', { amount });
const costing = (output, input_tokens) => ({
  output,
  usage: { input_tokens, output_tokens: 0, total_tokens: input_tokens },
});

/** A parent and its sub-agent, each with a server of its own. */
function family(parentScript, childScript, { child: childOptions = {}, tool = {}, ...parentOptions } = {}) {
  const [parent, child] = [connect(parentScript), connect(childScript)];
  const paid = vi.fn(({ amount }) => `Paid ${amount}`);
  const pay = defineTool({
    name: 'pay',
    parameters: z.object({ amount: z.number() }),
    needsApproval: true,
    execute: paid,
    presentCall: ({ amount }) => ({ card: 'generic', title: `Pay ${amount}` }),
  });
  const helper = threadTool({
    name: 'helper',
    client: child.client,
    options: { model: 'small', tools: [weather, pay], ...childOptions },
    ...tool,
  });
  const options = { model: 'big', tools: [helper], ...parentOptions };
  const thread = new Thread(parent.client, options);
  const restore = (from = thread) => Thread.restore(parent.client, JSON.stringify(from), options);
  return { parent, child, thread, restore, paid, helper };
}

const states = (thread) =>
  thread.transcript().flatMap((entry) => (entry.type === 'tool' ? `${entry.name} ${entry.state}` : []));

describe('a sub-agent', () => {
  test('is not mistaken for a tool whose progress has the same shape', async () => {
    const data = { type: 'text', text: 'Hi' };
    const tools = [defineTool({ name: 'helper', execute: (_, { progress }) => progress(data) })];
    const { client } = connect([reply.functionCall('helper'), 'Done']);
    const [event] = ofType(await collect(new Thread(client, { model: 'm', tools }).send('Go')), 'tool.progress');
    expect([event.data, event.subAgent]).toEqual([data, undefined]);
  });

  test('gets the task alone, gives its final text, and shows its work as progress', async () => {
    const { thread, parent, child } = family([delegate(), 'Done'], [['Looking.', askWeather()], 'It is sunny']);
    const progress = ofType(await collect(thread.send('Go')), 'tool.progress');
    expect(child.body(0)).toMatchObject({ model: 'small', input: [{ role: 'user', content: 'Find out' }] });
    expect(outputs(parent.input())).toEqual(['It is sunny']);
    expect(new Set(progress.map(({ name }) => name))).toEqual(new Set(['helper']));
    const data = progress.map((event) => event.data);
    expect(progress.map((event) => event.subAgent)).toEqual(data);
    expect(
      ofType(data, 'text')
        .map(({ text }) => text)
        .join(''),
    ).toBe('Looking.It is sunny');
    expect(data.filter(({ type }) => type !== 'text')).toMatchObject([
      { type: 'tool.call', name: 'weather', view: { rawInput: { city: 'Paris' } } },
      { type: 'tool.result', name: 'weather', isError: false },
    ]);
    expect(JSON.stringify(thread)).not.toContain('Paris');
  });

  test("adds its tokens to the parent's, also when it fails", async () => {
    const { thread, parent } = family(
      [costing(delegate(), 1), costing('Done', 10)],
      [costing(askWeather(), 100), reply.httpError(400)],
    );
    const result = await thread.send('Go').final();
    expect([result.usage.input_tokens, thread.usage.input_tokens]).toEqual([111, 111]);
    expect(parent.codes()).toEqual(['tool_failed']);
  });

  test("tells the parent's model that an approved call stands, when it fails afterwards", async () => {
    const { thread, parent, paid } = family([delegate(), 'Done'], [askPay(5), reply.httpError(401)]);
    const { pending } = await thread.send('Go').final();
    await thread.decide({ approve: [pending[0].key] }).final();
    expect(paid).toHaveBeenCalledOnce();
    expect(outputs(parent.input())).toEqual([expect.stringMatching(/^Error: The tool failed\..*stands\.$/)]);
  });

  test('speaks of no calls when it fails before any', async () => {
    const { thread, parent } = family([delegate(), 'Done'], [reply.httpError(401)]);
    await thread.send('Go').final();
    expect(outputs(parent.input())).toEqual(['Error: The tool failed.']);
  });

  test.each([
    [[reply.incomplete('Half an')], {}, /^Error: The sub-agent was cut off .*Half an/],
    [[askWeather()], { maxSteps: 1 }, /^Error: The sub-agent used all of its steps/],
    [[reply.refusal('No.')], {}, /^Error: The sub-agent declined the task. No\./],
  ])('that does not finish is an error result', async (script, child, expected) => {
    const { thread, parent } = family([delegate(), 'Done'], script, { child });
    await thread.send('Go').final();
    expect(outputs(parent.input())[0]).toMatch(expected);
  });

  test("gets the parent turn's context and signal", async () => {
    const started = deferred();
    const look = defineTool({
      name: 'look',
      execute: (_, call) =>
        new Promise((resolve) => call.signal.addEventListener('abort', resolve) ?? started.resolve(call)),
    });
    const { thread } = family([delegate()], [reply.functionCall('look')], { child: { tools: [look] } });
    const turn = thread.send('Go', { context: { user: 7 } });
    const { context, signal } = await started.promise;
    turn.abort();
    await turn.settled;
    expect([context, signal.aborted, (await failureOf(turn)).kind]).toEqual([{ user: 7 }, true, 'aborted']);
  });

  test("runs inside the parent turn's middleware, and that of a shared client runs once", async () => {
    const log = [];
    const logging = (label) => ({
      response: (request, next) => log.push(`${label} ${request.params.model}`) && next(request),
      tool: (call, next) => log.push(`${label} ${call.name}`) && next(),
    });
    const { server } = connect([delegate(), askWeather(), 'Sunny', 'Done']);
    const client = new ResponsesClient({ ...server.clientOptions, middleware: [logging('client')] });
    const options = { model: 'small', tools: [weather], middleware: [logging('own')] };
    const thread = new Thread(client, { model: 'big', tools: [threadTool({ name: 'helper', client, options })] });
    await thread.send('Go', { middleware: [logging('turn')] }).final();
    const around = (labels) => (name) => labels.map((label) => `${label} ${name}`);
    const [outer, inner] = [around(['client', 'turn']), around(['client', 'turn', 'own'])];
    expect(log).toEqual([
      ...['big', 'helper'].flatMap(outer),
      ...['small', 'weather', 'small'].flatMap(inner),
      ...outer('big'),
    ]);
  });

  test("is stopped by the parent turn's budget", async () => {
    const { thread, child } = family([costing(delegate(), 1)], () => costing(askWeather(), 1));
    const cap = budget({ maxUsd: 3, price: () => 1 });
    expect((await failureOf(thread.send('Go', { middleware: [cap] }))).kind).toBe('budget');
    expect([child.server.requests.length, cap.spentUsd]).toEqual([2, 3]);
  });

  test('refuses options that cannot work when it is made', () => {
    const { client } = connect([]);
    const make = (changes) => () => threadTool({ name: 'helper', client, options: { model: 'm' }, ...changes });
    expect(make({ name: 'a b' })).toThrow(usage('cannot name a tool'));
    expect(make({ client: undefined })).toThrow(usage('takes a client'));
    expect(make({ model: 'm' })).toThrow(usage('model'));
    expect(make({ options: { claim: () => true } })).toThrow(usage('parent thread'));
  });
});

describe('a call that pauses inside a sub-agent', () => {
  test("waits in the parent under its own tool's name, survives a save, and runs once", async () => {
    const { thread, restore, paid, parent, child } = family([delegate(), 'Done'], [askPay(5), 'Paid it']);
    const turn = thread.send('Go');
    const announced = ofType(await collect(turn), 'tool.call');
    const { status, pending } = await turn.final();
    expect(status).toBe('awaiting_approval');
    expect(pending).toMatchObject([{ name: 'pay', arguments: '{"amount":5}', card: { call: { title: 'Pay 5' } } }]);
    expect(announced.map(({ name }) => name)).toEqual(['helper', 'pay']);
    const [first, second] = [restore(), restore()];
    expect(first.pending).toEqual(pending);
    expect(states(first)).toEqual(['helper running', 'pay awaiting_approval']);

    const decision = { approve: [pending[0].key] };
    const results = ofType(await collect(first.decide(decision)), 'tool.result');
    expect(results.map(({ name, output }) => [name, output])).toEqual([
      ['pay', 'Paid 5'],
      ['helper', 'Paid it'],
    ]);
    expect((await failureOf(second.decide(decision))).code).toBe('already_claimed');
    expect(paid).toHaveBeenCalledOnce();
    expect([outputs(child.input()), outputs(parent.input())]).toEqual([['Paid 5'], ['Paid it']]);
    expect(states(restore(first))).toEqual(['helper done', 'pay done']);
    expect(restore(first).cards()).toEqual(first.cards());
    expect(JSON.stringify(first.toJSON().steps[1].calls[0].subAgent)).not.toContain('Find out');
  });

  test('can be decided one at a time, and a rejection goes to the sub-agent', async () => {
    const { thread, restore, paid, child } = family(
      [delegate(), 'Done'],
      [[askPay(1), askPay(2)], askPay(3), 'Paid some'],
    );
    const { pending } = await thread.send('Go').final();
    let later = restore();
    expect((await later.decide({ reject: [pending[0].key], reason: 'Too much.' }).final()).pending).toEqual([
      pending[1],
    ]);
    later = restore(later);
    const next = await later.decide({ approve: [pending[1].key] }).final();
    expect(outputs(child.input())).toEqual([expect.stringContaining('Too much.'), 'Paid 2']);
    later = restore(later);
    expect((await later.decide({ approve: [next.pending[0].key] }).final()).text).toBe('Done');
    expect(paid.mock.calls.map(([{ amount }]) => amount)).toEqual([2, 3]);
    expect(states(later)).toEqual(['helper done', 'pay refused', 'pay done', 'pay done']);
  });

  test('in two sub-agents at once is decided for each alone', async () => {
    const child = ({ body }) => (body.input.length > 1 ? 'Paid' : askPay(Number(body.input[0].content)));
    const { thread, paid } = family([[delegate('1'), delegate('2')], 'Done'], child);
    const { pending } = await thread.send('Go').final();
    expect((await thread.decide({ approve: [pending[1].key] }).final()).pending).toEqual([pending[0]]);
    expect((await thread.decide({ reject: [pending[0].key] }).final()).status).toBe('completed');
    expect(paid.mock.calls.map(([{ amount }]) => amount)).toEqual([2]);
  });

  test('two levels down reaches the top', async () => {
    const { helper, paid } = family([], [askPay(5), 'Paid it']);
    const top = family([delegate(), 'Done'], [delegate(), 'Passed on'], { child: { tools: [helper] } });
    const { pending } = await top.thread.send('Go').final();
    const later = top.restore();
    expect(later.pending).toMatchObject([{ key: pending[0].key, name: 'pay', card: { call: { title: 'Pay 5' } } }]);
    expect((await later.decide({ approve: [pending[0].key] }).final()).text).toBe('Done');
    expect(paid).toHaveBeenCalledOnce();
    expect(states(top.restore(later))).toEqual(['helper done', 'pay done']);
  });

  test("is not approved through the sub-agent's own key", async () => {
    const { thread } = family([delegate()], [askPay(5)]);
    await thread.send('Go').final();
    expect(() => thread.decide({ approve: [thread.cards()[0].key] })).toThrow(usage('not waiting'));
  });

  test('is refused by a new message, and waits again if that message is rejected', async () => {
    const { thread, paid, parent } = family(
      [delegate(), reply.httpError(400, { param: 'model' }), 'Fine'],
      [askPay(5)],
    );
    const { pending } = await thread.send('Go').final();
    await failureOf(thread.send('Bad'));
    expect(thread.pending).toEqual(pending);
    await thread.send('Never mind').final();
    expect(outputs(parent.input())[0]).toContain('what it did before that stands');
    expect([paid.mock.calls, thread.pending, states(thread)]).toEqual([[], [], ['helper refused', 'pay refused']]);
  });

  test('does not run again from a checkpoint that was taken after its approval', async () => {
    const saves = [];
    const onCheckpoint = (thread) => saves.push(JSON.parse(JSON.stringify(thread)));
    const { thread, restore, paid } = family([delegate(), 'Done', 'Sorry'], [askPay(5), 'Paid it'], { onCheckpoint });
    const { pending } = await thread.send('Go').final();
    saves.length = 0;
    await thread.decide({ approve: [pending[0].key] }).final();
    const crashed = restore(saves[0]);
    expect([crashed.pending, states(crashed)]).toEqual([[], ['helper cancelled', 'pay cancelled']]);
    await crashed.send().final();
    expect(paid).toHaveBeenCalledOnce();
  });

  test('is shown to tool middleware as paused, and a middleware that tries again starts nothing', async () => {
    const seen = [];
    const tool = async (call, next) => {
      await next();
      return seen[seen.push({ name: call.name, ...(await next()) }) - 1];
    };
    const { thread, child } = family([delegate()], [askPay(5)], { middleware: [{ tool }] });
    expect((await thread.send('Go').final()).status).toBe('awaiting_approval');
    expect([seen, child.server.requests.length]).toMatchObject([[{ name: 'helper', paused: true }], 1]);
  });

  test("in a damaged save is found when the parent's is opened", async () => {
    const { thread, restore } = family([delegate()], [askPay(5)]);
    await thread.send('Go').final();
    const saved = thread.toJSON();
    saved.steps[1].calls[0].subAgent.history.steps[1].calls[0].index = 9;
    expect(() => restore(saved)).toThrow(usage(/damaged.*subAgent\.history\.steps\[1\]/));
  });
});

test("a sub-agent's <think> blocks are in neither its progress nor its result", async () => {
  const script = [['<think>SECRET one</think>Looking.', askWeather()], '<think>SECRET two</think> Sunny.'];
  const { thread, parent } = family([delegate(), 'Done'], script);
  const progress = ofType(await collect(thread.send('Go')), 'tool.progress').map(({ data }) => data.text ?? '');
  expect([progress.join(''), outputs(parent.input())]).toEqual(['Looking.Sunny.', ['Sunny.']]);
});
