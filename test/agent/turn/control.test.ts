import { setImmediate as tick } from 'node:timers/promises';
import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { askWeather, collect, deferred, failureOf, keysOf, kinds, outputs, setup, usage, weather } from '../setup.ts';

const payTool = (execute = () => 'Paid') => defineTool({ name: 'pay', needsApproval: true, execute });
const said = (items) => items.filter(({ role }) => role === 'user').map(({ content }) => content);
const tokens = (input_tokens, output_tokens) => ({
  input_tokens,
  output_tokens,
  total_tokens: input_tokens + output_tokens,
});

test("context reaches tools and prepareStep, a turn's in place of the thread's, and is never sent or saved", async () => {
  const seen = [];
  const note = (_, { context }) => void seen.push(context.user);
  const tools = [defineTool({ name: 'look', needsApproval: note, execute: note })];
  const script = [reply.functionCall('look'), 'Done', 'Done'];
  const { thread, server } = setup(script, {
    tools,
    context: { user: 'first-user' },
    prepareStep: (step) => note(0, step),
  });
  await thread.send('Go', { context: { user: 'second-user' } }).final();
  await thread.send('Go').final();
  expect(seen).toEqual([...Array(4).fill('second-user'), 'first-user']);
  expect(JSON.stringify([thread, server.requests.map(({ body }) => body)])).not.toContain('-user');
});

describe('prepareStep', () => {
  test('changes one step, and is told where the turn stands', async () => {
    const prepareStep = vi.fn(async ({ index }) =>
      index === 1 ? { model: 'careful', tools: [], headers: { 'x-step': '1' } } : undefined,
    );
    const { thread, server } = setup([askWeather(), 'Sunny', 'Bye'], { prepareStep });
    await thread.send('Go').final();
    await thread.send('Thanks').final();
    const sent = server.requests.map(({ body, headers }) => [body.model, body.tools?.length, headers['x-step']]);
    expect(sent).toEqual([
      ['test', 1, undefined],
      ['careful', undefined, '1'],
      ['test', 1, undefined],
    ]);
    expect(prepareStep.mock.calls.map(([step]) => [step.index, step.responses.length, step.thread === thread])).toEqual(
      [
        [0, 0, true],
        [1, 1, true],
        [0, 0, true],
      ],
    );
  });

  test('can force a call in any step, also in a typed turn', async () => {
    const tool_choice = { type: 'function', name: 'weather' };
    const { thread, body } = setup([askWeather(), askWeather(), '{"warm":true}'], {
      prepareStep: ({ index }) => (index === 1 ? { tool_choice } : {}),
    });
    const result = await thread.send('Go', { schema: z.object({ warm: z.boolean() }) }).final();
    expect([body(1).tool_choice, body(1).text.format.type, result.output_parsed]).toEqual([
      tool_choice,
      'json_schema',
      { warm: true },
    ]);
  });

  test('ends the turn with `stopped`, from which send() goes on', async () => {
    const { thread, restore, server } = setup([askWeather(), 'Sunny']);
    const { status } = await thread.send('Go', { prepareStep: ({ index }) => ({ stop: index === 1 }) }).final();
    expect([status, server.requests.length, (await restore().send().final()).text]).toEqual(['stopped', 1, 'Sunny']);
  });

  test('a tool that it has not offered does not run', async () => {
    const { thread } = setup([askWeather(), 'Sorry'], { prepareStep: () => ({ tools: [] }) });
    await thread.send('Go').final();
    expect(outputs(thread.history)).toEqual([expect.stringMatching(/^Error: There is no tool/)]);
  });

  test('is asked again for the step that paused, also after a restore, and the count goes on', async () => {
    const prepareStep = vi.fn(({ index }) => ({ tools: index === 1 ? [payTool()] : [weather] }));
    const { thread, restore, input } = setup([askWeather(), reply.functionCall('pay'), 'Done'], { prepareStep });
    await thread.send('Go').final();
    await restore()
      .decide({ approve: keysOf(thread) })
      .final();
    expect([prepareStep.mock.calls.map(([{ index }]) => index), outputs(input())[1]]).toEqual([[0, 1, 1, 2], 'Paid']);
  });

  test('an approved tool that it no longer offers is a usage error, before any claim', async () => {
    const [claim, tools] = [vi.fn(() => true), [payTool()]];
    const { thread } = setup([reply.functionCall('pay')], { claim, prepareStep: () => ({ tools }) });
    await thread.send('Go').final();
    tools.pop();
    expect(await failureOf(thread.decide({ approve: keysOf(thread) }))).toEqual(usage(/approved tool pay/));
    expect([claim.mock.calls, thread.pending.length]).toEqual([[], 1]);
  });

  test.each([
    [() => Promise.reject(new Error('No plan')), { kind: 'callback', cause: { message: 'No plan' } }],
    [() => 'cheap', usage(/must return an object/)],
    [() => ({ maxSteps: 2 }), usage(/whole turn/)],
    [() => ({ input: [] }), usage(/no option called input/)],
  ])('fails the turn by mistake %#, and the message stays', async (prepareStep, error) => {
    const { thread } = setup(['Hi']);
    expect(await failureOf(thread.send('Go', { prepareStep }))).toMatchObject(error);
    expect((await thread.send().final()).text).toBe('Hi');
  });
});

describe('steer()', () => {
  test.each([
    ['an answer', 'Hi'],
    ['a failure', reply.httpError(503)],
  ])('or else send() takes a message while the checkpoint after %s is being written', async (_, first) => {
    const [writing, written, saves] = [deferred(), deferred(), []];
    async function onCheckpoint(saved) {
      saves.push(said(saved.history));
      if (saves.length === 2) await (writing.resolve() ?? written.promise);
    }
    const { thread } = setup([first, 'Again'], { onCheckpoint });
    const turn = thread.send('One');
    await writing.promise;
    expect(turn.steer('Two')).toBe(false);
    const next = thread.send('Two');
    written.resolve();
    expect((await next.final()).text).toBe('Again');
    expect(saves.at(-1)).toEqual(['One', 'Two']);
  });

  async function steerAt(turn, type, text = 'Use pnpm.') {
    const answers = [];
    for await (const event of turn) if (event.type === type && answers.length === 0) answers.push(turn.steer(text));
    return answers[0];
  }

  test.each(['response.created', 'tool.call', 'tool.result'])(
    "at %s adds a message after the step's results",
    async (type) => {
      const { thread, input } = setup([askWeather(), 'Done']);
      expect(await steerAt(thread.send('Go'), type)).toBe(true);
      expect(kinds(input())).toEqual(['user', 'function_call', 'function_call_output', 'user']);
    },
  );

  test.each(['response.output_text.delta', 'response.completed'])(
    'at %s of the answer takes one more step',
    async (type) => {
      const { thread, input } = setup(['With npm.', 'With pnpm.']);
      const turn = thread.send('Go');
      await steerAt(turn, type);
      expect([(await turn.final()).text, kinds(input())]).toEqual(['With pnpm.', ['user', 'assistant', 'user']]);
    },
  );

  test('gives a typed turn the later answer', async () => {
    const turn = setup(['Not yet', '{"n":2}']).thread.send('Go', { schema: z.object({ n: z.number() }) });
    turn.steer('Make it two.');
    expect((await turn.final()).output_parsed).toEqual({ n: 2 });
  });

  test.each(['final', 'abort'])('returns false after %s(), and keeps nothing', async (method) => {
    const { thread } = setup(['Hi']);
    const turn = thread.send('Go');
    await turn[method]();
    expect([turn.steer('Too late'), said(thread.history)]).toEqual([false, ['Go']]);
  });

  test.each([
    ['an abort', reply.stall(), (turn) => turn.abort(), ['Go', 'Also', 'Also', 'Next']],
    ['a rejection', reply.httpError(400, { param: 'model' }), () => {}, ['Also', 'Also', 'Next']],
    ['the last allowed step', 'Hi', () => {}, ['Go', 'Also', 'Also', 'Next']],
  ])('is saved, and goes with the next request after %s', async (_, first, stop, expected) => {
    const { thread, server, restore, input } = setup(() => 'Fine', { maxSteps: 1 });
    server.enqueue(first);
    const turn = thread.send('Go');
    for (const _ of [1, 2]) turn.steer('Also');
    await vi.waitFor(() => expect(server.requests).toHaveLength(1));
    stop(turn);
    await turn.settled;
    await restore().send('Next').final();
    expect(said(input())).toEqual(expected);
  });

  test('refuses no waiting call, and follows its result', async () => {
    const { thread, restore, input } = setup([reply.functionCall('pay'), 'Done'], { tools: [payTool()] });
    const turn = thread.send('Go');
    await steerAt(turn, 'tool.call');
    expect((await turn.final()).status).toBe('awaiting_approval');
    await restore()
      .decide({ approve: keysOf(thread) })
      .final();
    expect([outputs(input()), input().at(-1).content]).toEqual([['Paid'], 'Use pnpm.']);
  });

  test("comes after the turn's own message, even if that is slow to be added", async () => {
    const { thread, input } = setup(['Hi'], { middleware: [{ turn: (_, next) => tick().then(next) }] });
    const turn = thread.send('First');
    turn.steer('Second');
    await turn.final();
    expect(said(input())).toEqual(['First', 'Second']);
  });

  test('takes only messages', () => {
    expect(() => setup(['Hi']).thread.send('Go').steer({ role: 'assistant', content: 'Hi' })).toThrow(
      usage(/takes a message/),
    );
  });
});

describe('onCheckpoint', () => {
  test('is awaited before each request, before tools run, and at the end', async () => {
    const log = [];
    const tools = [defineTool({ name: 'look', execute: () => void log.push('tool') })];
    const onCheckpoint = (thread) => tick().then(() => log.push(`save ${thread.history.length}`));
    const middleware = [(request, next) => log.push('request') && next(request)];
    await setup([reply.functionCall('look'), 'Done'], { tools, onCheckpoint, middleware })
      .thread.send('Go')
      .final();
    expect(log).toEqual(['save 1', 'request', 'save 2', 'tool', 'save 3', 'request', 'save 4']);
  });

  test.each([false, true])(
    'the save before a tool runs says that it may have (approved: %s)',
    async (needsApproval) => {
      let [stored, atRun] = [];
      const execute = vi.fn(() => {
        atRun = stored;
      });
      const tools = [defineTool({ name: 'pay', needsApproval, execute })];
      const { thread, server, restore, input } = setup(() => 'Done', {
        tools,
        onCheckpoint: (each) => (stored = JSON.stringify(each)),
      });
      server.enqueue(reply.functionCall('pay'));
      await thread.send('Go').final();
      if (needsApproval) await thread.decide({ approve: keysOf(thread) }).final();
      await restore(atRun).send('Well?').final();
      expect([outputs(input()), execute.mock.calls.length]).toEqual([[expect.stringMatching(/may or may not/)], 1]);
    },
  );

  test('never runs twice at once, even across an abort', async () => {
    let [running, most] = [0, 0];
    async function onCheckpoint() {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 5));
      running--;
    }
    const { thread } = setup(() => 'Hi', { onCheckpoint });
    const first = thread.send('One');
    first.abort();
    await Promise.all([thread.send('Two').final(), first.settled]);
    expect([most, running]).toEqual([1, 0]);
  });

  test.each([0, 1, 2, 3])('fails the turn when save %i rejects, and nothing is lost or run twice', async (failing) => {
    const execute = vi.fn(() => 'Seen');
    let saves = 0;
    const onCheckpoint = () => (saves++ === failing ? Promise.reject(new Error('Disk full')) : undefined);
    const script = ({ body }) => (body.input.length === 1 ? reply.functionCall('look') : 'Done');
    const { thread } = setup(script, { tools: [defineTool({ name: 'look', execute })], onCheckpoint });
    expect(await failureOf(thread.send('Go'))).toMatchObject({ kind: 'callback', cause: { message: 'Disk full' } });
    expect((await thread.send().final()).text).toBe('Done');
    expect([outputs(thread.history), execute.mock.calls.length]).toEqual(
      failing === 1 ? [[expect.stringMatching(/did not run/)], 0] : [['Seen'], 1],
    );
  });

  test('saves a failed turn, whose own error comes first', async () => {
    const onCheckpoint = vi.fn().mockResolvedValueOnce(undefined).mockRejectedValueOnce(new Error('Disk full'));
    const { thread, codes } = setup([reply.httpError(429)], { onCheckpoint });
    expect([(await failureOf(thread.send('Go'))).status, codes()]).toEqual([429, ['hook_failed']]);
  });

  test('does not run in a turn that lost its claim, or that never made one', async () => {
    const { thread, restore } = setup([reply.functionCall('pay'), 'Done', 'Hi'], { tools: [payTool()] });
    await thread.send('Go').final();
    const [onCheckpoint, saved, approve] = [vi.fn(), JSON.stringify(thread), keysOf(thread)];
    await thread.decide({ approve }).final();
    const stale = () => restore(saved, { onCheckpoint });
    for (const turn of [stale().decide({ approve }), stale().send(), stale().send('Hello?')]) await turn.settled;
    expect(onCheckpoint).not.toHaveBeenCalled();
  });
});

test('settled waits for a tool that outlasts an abort, whose result is then saved', async () => {
  const [work, saves] = [deferred(), []];
  const execute = () => {
    turn.abort();
    return work.promise;
  };
  const options = {
    tools: [defineTool({ name: 'slow', execute })],
    onCheckpoint: (thread) => saves.push(outputs(thread.history)),
  };
  const turn = setup([reply.functionCall('slow')], options).thread.send('Go');
  await failureOf(turn);
  expect(await Promise.race([turn.settled, tick('pending')])).toBe('pending');
  work.resolve('Late');
  expect([await turn.settled, saves.at(-1)]).toEqual([undefined, ['Late']]);
});

test('a call that never began is said not to have run, live and restored', async () => {
  const { thread, restore, input } = setup([askWeather(), 'Fine', 'Fine']);
  for await (const { type } of thread.send('Go')) if (type === 'tool.call') break;
  for (const copy of [restore(), thread]) {
    await copy.send().final();
    expect(outputs(input())).toEqual([expect.stringMatching(/so it did not run/)]);
  }
});

describe('partials()', () => {
  const schema = z.object({ city: z.string() });

  test.each([
    ['text', '{"city":"New York"}'],
    ['tool', reply.functionCall('structured_output', { city: 'New York' })],
  ])('shows the answer of a turn in %s mode, and nothing of the calls before it', async (mode, answer) => {
    const turn = setup([askWeather(), answer]).thread.send('Go', { schema, mode });
    const partials = await collect(turn.partials());
    expect([partials.at(-1), partials.length > 1, JSON.stringify(partials).includes('Paris')]).toEqual([
      { city: 'New York' },
      true,
      false,
    ]);
  });

  test('needs a schema', () => {
    expect(() => setup(['Hi']).thread.send('Go').partials()).toThrow(usage(/with a schema/));
  });
});

test('usage counts failed responses, and is saved', async () => {
  const script = [
    { output: 'Hi', usage: tokens(10, 2) },
    { ...reply.fail('Half', { code: 'invalid_prompt' }), usage: tokens(50, 9) },
  ];
  const { thread, restore } = setup(script);
  expect(thread.usage).toBeUndefined();
  await thread.send('One').final();
  const turn = thread.send('Two');
  await failureOf(turn);
  expect([turn.usage, restore().usage]).toMatchObject([tokens(50, 9), tokens(60, 11)]);
});

test('allowed_tools holds for every step of a typed turn, and lets the answer through', async () => {
  const tools = ['read', 'erase'].map((name) => defineTool({ name, execute: () => `Did ${name}` }));
  const tool_choice = { type: 'allowed_tools', mode: 'auto', tools: [{ type: 'function', name: 'read' }] };
  const script = [
    reply.functionCall('read'),
    reply.functionCall('erase'),
    reply.functionCall('structured_output', { done: true }),
  ];
  const { thread, body, input } = setup(script, { tools, tool_choice });
  const schema = { type: 'object', properties: { done: { type: 'boolean' } }, required: ['done'] };
  expect((await thread.send('Go', { schema, mode: 'tool' }).final()).status).toBe('completed');
  expect(body().tool_choice.tools.map(({ name }) => name)).toEqual(['read', 'structured_output']);
  expect(outputs(input())).toEqual(['Did read', expect.stringMatching(/^Error: /)]);
});
