import { getEventListeners } from 'node:events';
import { setImmediate as tick } from 'node:timers/promises';
import { defineTool, Thread } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { loopback, sse } from '../../support/loopback.ts';
import { textEvents } from '../../support/wire.ts';
import { askWeather, collect, deferred, failureOf, kinds, ofType, outputs, setup, usage, weather } from '../setup.ts';

const script = () => [[reply.text('Let me look.', { phase: 'commentary' }), askWeather()], 'It is sunny.'];

describe('reading a turn', () => {
  test('it runs model and tools until there is an answer', async () => {
    const { thread, body } = setup(script(), { instructions: 'Be brief.' });
    const result = await thread.send('Weather?').final();
    expect(result).toMatchObject({ status: 'completed', text: 'It is sunny.', pending: [], responses: { length: 2 } });
    expect(body()).toMatchObject({ model: 'test', instructions: 'Be brief.', store: false });
    expect(kinds(thread.history)).toEqual(['user', 'assistant', 'function_call', 'function_call_output', 'assistant']);
  });

  test('tool events come between those of the responses', async () => {
    const types = (await collect(setup(script()).thread.send('Go'))).map(({ type }) => type);
    expect(types.filter((type) => /^tool\.(call|result)|^response\.(created|completed)/.test(type))).toEqual([
      ...[
        'response.created',
        'response.completed',
        'tool.call',
        'tool.result',
        'response.created',
        'response.completed',
      ],
    ]);
  });

  test.each(['openai', 'llama.cpp', 'lmstudio'])('arguments are shown as they grow, on %s', async (dialect) => {
    const { thread } = setup(script(), {}, { dialect, split: (text) => text });
    const events = await collect(thread.send('Go'));
    const partials = ofType(events, 'tool.arguments');
    expect(partials.at(-1)).toMatchObject({
      name: 'weather',
      key: ofType(events, 'tool.call')[0].key,
      partial: { city: 'Paris' },
    });
    if (dialect !== 'lmstudio') expect(partials.map(({ partial }) => partial.city)).toContain('Pa');
  });

  test("a server's event cannot pass for one of a tool", async () => {
    const frames = [
      { type: 'tool.result' },
      { type: 'response.completed', response: { id: 'r', status: 'completed', output: [reply.text('Hi')] } },
    ];
    const body = frames.map((frame) => `data: ${JSON.stringify(frame)}\n\n`).join('');
    const { thread } = setup([new Response(body, { headers: { 'content-type': 'text/event-stream' } })]);
    expect((await collect(thread.send('Go'))).map(({ type }) => type)).toEqual(['response.completed']);
  });

  test('text() gives the text of every response', async () => {
    expect((await collect(setup(script()).thread.send('Go').text())).join('')).toBe('Let me look.\n\nIt is sunny.');
  });

  test.each(['before', 'inside', 'after'])('final() can be called %s the loop, which misses nothing', async (when) => {
    const expected = (await collect(setup(script()).thread.send('Go'))).map(({ type }) => type);
    const turn = setup(script()).thread.send('Go');
    if (when === 'before') turn.final();
    const types = [];
    for await (const { type } of turn) {
      if (when === 'inside') await turn.final();
      types.push(type);
    }
    expect([types, (await turn.final()).text]).toEqual([expected, 'It is sunny.']);
  });

  test('it runs before anyone reads it, and a late loop misses nothing', async () => {
    const { thread } = setup(script());
    const turn = thread.send('Go');
    await expect.poll(() => thread.history.length, { timeout: 10_000 }).toBe(5);
    expect((await collect(turn.text())).join('')).toBe('Let me look.\n\nIt is sunny.');
  });

  test('options that are undefined count as absent', async () => {
    const { thread } = setup(['Hi'], { previous_response_id: undefined, signal: undefined });
    expect((await thread.send('Go', null).final()).text).toBe('Hi');
  });

  test('it can be read only once', async () => {
    const turn = setup(script()).thread.send('Go');
    await turn.final();
    expect(() => turn.text()).toThrow(usage(/only once/));
  });

  test('a tool does not start until the event of its call has been taken and the loop asks for more', async () => {
    const execute = vi.fn();
    const { thread } = setup([reply.functionCall('tool')], { tools: [defineTool({ name: 'tool', execute })] });
    for await (const event of thread.send('Go')) {
      await tick();
      if (event.type === 'tool.call') break;
    }
    await tick();
    expect(execute).not.toHaveBeenCalled();
  });

  test('usage is summed, details included, and is unknown when the server gives none', async () => {
    const tokens = { input_tokens: 10, input_tokens_details: { cached_tokens: 4 }, output_tokens: 2, total_tokens: 12 };
    const { thread } = setup([
      { output: askWeather(), usage: tokens },
      { output: 'Done', usage: tokens },
      { output: 'Hi', usage: null },
    ]);
    expect((await thread.send('Go').final()).usage).toEqual({
      input_tokens: 20,
      input_tokens_details: { cached_tokens: 8 },
      output_tokens: 4,
      total_tokens: 24,
    });
    expect((await thread.send('Again').final()).usage).toBeUndefined();
  });

  test('call options reach every request, and the signal is let go', async () => {
    const { thread, server } = setup(script());
    const { signal } = new AbortController();
    await thread.send('Go', { signal, headers: { 'x-trace': '7' } }).final();
    expect(server.requests.map(({ headers }) => headers['x-trace'])).toEqual(['7', '7']);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });
});

describe('how a turn ends', () => {
  test('at maxSteps, with every call answered, and send() carries on', async () => {
    const { thread } = setup([askWeather(), askWeather(), 'Done'], { maxSteps: 2 });
    expect((await thread.send('Go').final()).status).toBe('max_steps');
    expect(outputs(thread.history)).toHaveLength(2);
    expect((await thread.send().final()).text).toBe('Done');
  });

  test.each([
    ['cut text', reply.incomplete('It is')],
    ['reasoning alone, though the server says completed', reply.reasoning('Hm')],
    ['no output at all', []],
  ])('as incomplete on %s', async (_, answer) => {
    expect((await setup([answer]).thread.send('Go').final()).status).toBe('incomplete');
  });

  test('with the refusal, when the model declines', async () => {
    expect(
      await setup([reply.refusal('No.')])
        .thread.send('Go')
        .final(),
    ).toMatchObject({ text: '', refusal: 'No.' });
  });

  test.each([
    ['required', 'auto'],
    [{ type: 'function', name: 'weather' }, 'auto'],
    [
      { type: 'allowed_tools', mode: 'required', tools: [] },
      { type: 'allowed_tools', mode: 'auto', tools: [] },
    ],
  ])('a forced tool_choice gives way once a tool has answered: %j', async (tool_choice, relaxed) => {
    const { thread, server } = setup([...script(), 'Hi'], { tool_choice });
    await thread.send('Go').final();
    await thread.send('Again').final();
    expect(server.requests.map(({ body }) => body.tool_choice)).toEqual([tool_choice, relaxed, tool_choice]);
  });
});

describe('misuse', () => {
  test('a second send() during a turn is a usage error, and harms nothing', async () => {
    const { thread } = setup(script());
    const turn = thread.send('Go');
    expect(() => thread.send('Again')).toThrow(usage(/middle of a turn/));
    expect((await turn.final()).text).toBe('It is sunny.');
  });

  test.each([
    [undefined, /thread is empty/],
    [42, /not an item/],
    [{ role: 'user' }, /without content/],
    [[{ role: 'tool', content: 'x' }], /Chat Completions/],
    [{ id: 'msg_1' }, /item itself/],
  ])('send(%j) is refused, and leaves the thread as it was', (given, message) => {
    const { thread } = setup([]);
    expect(() => thread.send(given)).toThrow(usage(message));
    expect(thread.history).toEqual([]);
  });

  test.each([
    [{ maxSteps: 0 }, /maxSteps/],
    [{ toolConcurrency: Number.NaN }, /toolConcurrency/],
    [{ previous_response_id: 'resp_1' }, /chain: true/],
    [{ history: '[]' }, /array/],
  ])('the option %j is refused', (options, message) => {
    expect(() => setup([], options)).toThrow(usage(message));
  });
});

describe('after an abort', () => {
  test('an open call is closed with a cancelled result before the next message', async () => {
    const { thread, input, codes } = setup([[reply.reasoning('Hm'), askWeather()], 'Fine']);
    const turn = thread.send('Go');
    for await (const event of turn)
      if (event.type === 'response.output_item.done' && event.item.type === 'function_call') break;
    expect(await failureOf(turn)).toMatchObject({ kind: 'aborted', partial: { output: { length: 2 } } });
    await thread.send('Never mind').final();
    expect(kinds(input())).toEqual(['user', 'reasoning', 'function_call', 'function_call_output', 'user']);
    expect([outputs(input()), codes()]).toEqual([[expect.stringMatching(/cancelled/)], ['history_repaired']]);
  });

  test('the text that the user saw is kept, and the thread takes a message at once', async () => {
    const { thread, input } = setup(['Once upon a time', 'Fine']);
    for await (const _ of thread.send('A story').text()) break;
    await thread.send('Shorter').final();
    expect(input()[1]).toEqual({
      type: 'message',
      role: 'assistant',
      content: 'Once',
    });
  });

  test('finished results are kept, and a tool that ignores its signal holds nothing up', async () => {
    let signal;
    const hang = defineTool({ name: 'hang', execute: (_, context) => new Promise(() => (signal = context.signal)) });
    const { thread, input } = setup([[reply.functionCall('hang'), askWeather()], 'Fine'], { tools: [hang, weather] });
    const controller = new AbortController();
    const turn = thread.send('Go', { signal: controller.signal });
    const loop = async () => {
      for await (const event of turn) if (event.type === 'tool.result') controller.abort('enough');
    };
    await expect(loop()).rejects.toMatchObject({ kind: 'aborted', cause: 'enough' });
    expect([signal.reason, turn.usage.total_tokens > 0]).toEqual(['enough', true]);
    await thread.send().final();
    expect(outputs(input())).toEqual([expect.stringMatching(/cancelled/), 'Sunny in Paris']);
  });

  test.each([
    ['before the next turn is kept', true, /^Paid$/],
    ['after the model was told of the cancellation changes nothing', false, /cancelled/],
  ])('a result that comes %s', async (_, early, expected) => {
    const [started, gate] = [deferred(), deferred()];
    const pay = defineTool({ name: 'pay', execute: () => started.resolve() ?? gate.promise });
    const { thread } = setup([reply.functionCall('pay'), 'Fine'], { tools: [pay] });
    const turn = thread.send('Go');
    turn.final();
    await started.promise;
    turn.abort();
    if (!early) await thread.send('Well?').final();
    gate.resolve('Paid');
    await tick();
    if (early) await thread.send('Well?').final();
    expect(outputs(thread.history)).toEqual([expect.stringMatching(expected)]);
  });

  test('a tool does not start when its approval predicate was still deciding', async () => {
    const [asked, answer, execute] = [deferred(), deferred(), vi.fn()];
    const pay = defineTool({ name: 'pay', needsApproval: () => asked.resolve() ?? answer.promise, execute });
    const turn = setup([reply.functionCall('pay')], { tools: [pay] }).thread.send('Go');
    await asked.promise;
    turn.abort();
    answer.resolve(false);
    await tick();
    expect(execute).not.toHaveBeenCalled();
  });

  test('a response that ended at that very moment is recorded once', async () => {
    const { client } = setup(['Hi']);
    const abortAtTheEnd = (request, next) => next(request).finally(() => turn.abort());
    const thread = new Thread(client, { model: 'test', middleware: [abortAtTheEnd] });
    const turn = thread.send('Go');
    await failureOf(turn);
    await tick();
    expect(kinds(thread.history)).toEqual(['user', 'assistant']);
  });

  test('a signal that had already aborted sends and changes nothing', async () => {
    const { thread, server } = setup([]);
    expect((await failureOf(thread.send('Go', { signal: AbortSignal.abort() }))).kind).toBe('aborted');
    expect([server.requests, thread.history]).toEqual([[], []]);
  });

  test('leaving the loop at the last event does not undo the answer', async () => {
    const turn = setup(['Hi']).thread.send('Go');
    for await (const { type } of turn) if (type === 'response.completed') break;
    expect((await turn.final()).text).toBe('Hi');
  });
});

describe('after a failure', () => {
  test.each([
    ['an HTTP error', reply.httpError(500), 'http'],
    ['a failed response', reply.fail('It is'), 'failed'],
    ['a dropped connection', reply.cut('It is sunny', { clean: true }), 'truncated'],
  ])('send() carries on from the tool result: %s', async (_, fault, kind) => {
    const { thread, input } = setup([askWeather(), fault, 'It is sunny.']);
    expect((await failureOf(thread.send('Go'))).kind).toBe(kind);
    expect((await thread.send().final()).text).toBe('It is sunny.');
    expect(input()).toEqual(input(-2));
  });

  test('sending the same message again does not double it', async () => {
    const { thread, input } = setup([reply.httpError(429), 'Hi']);
    await failureOf(thread.send('Go'));
    await thread.send('Go').final();
    expect(kinds(input())).toEqual(['user']);
  });

  test('a message that the server refuses is taken back, so that it cannot fail every later turn', async () => {
    const { thread, input } = setup(['Hi', reply.httpError(400, { code: 'context_length_exceeded' }), 'Fine']);
    await thread.send('Hello').final();
    expect((await failureOf(thread.send('A whole book'))).code).toBe('context_length_exceeded');
    await thread.send('A page').final();
    expect(
      input()
        .filter(({ role }) => role === 'user')
        .map(({ content }) => content),
    ).toEqual(['Hello', 'A page']);
  });

  test('so is one that was refused only on a later try, but never the imported history', async () => {
    const history = [{ type: 'message', role: 'system', content: 'Be kind' }];
    const { thread } = setup([reply.httpError(500), reply.httpError(400)], { history });
    await failureOf(thread.send('A whole book'));
    await failureOf(thread.send());
    expect(thread.history).toEqual(history);
  });

  test('a turn that nobody reads can fail without an unhandled rejection', async () => {
    const { thread, server } = setup([reply.httpError(400), 'Hi']);
    thread.send('Go');
    await vi.waitUntil(() => thread.history.length === 0, { timeout: 10_000 });
    await thread.send('Again').final();
    expect(server.requests).toHaveLength(2);
  });
});

describe('a typed answer', () => {
  const schema = z.object({ sky: z.string(), wind: z.number().optional() });
  const answer = (args) => reply.functionCall('structured_output', args);

  test('comes after the tools, and the schema lasts for one turn', async () => {
    const { thread, body } = setup([askWeather(), '{"sky":"clear","wind":null}', 'Hi']);
    expect((await thread.send('Go', { schema }).final()).output_parsed).toStrictEqual({ sky: 'clear' });
    expect(body().text.format).toMatchObject({ type: 'json_schema', strict: true });
    await thread.send('Thanks').final();
    expect(body().text).toBeUndefined();
  });

  test.each([
    ['refused', reply.refusal('No.'), 'text'],
    ['incomplete', reply.incomplete('{"sky":'), 'text'],
    ['invalid_output', '{"sky":1}', 'text'],
    ['incomplete', reply.incomplete(answer('{"sky":')), 'tool'],
    ['invalid_output', 'It is clear.', 'tool'],
  ])('fails as %s, and the thread goes on: %#', async (kind, bad, mode) => {
    const { thread } = setup([bad, 'Fine']);
    expect((await failureOf(thread.send('Go', { schema, mode }))).kind).toBe(kind);
    expect((await thread.send('Again').final()).text).toBe('Fine');
  });

  test('in tool mode it is corrected, ends the turn, and refuses only the calls after it', async () => {
    const last = [askWeather('Oslo'), answer({ sky: 'clear', wind: 3 }), askWeather('Rome')];
    const { thread, input } = setup([answer({ sky: 1 }), last, 'Fine'], {}, { dialect: 'deepseek' });
    const result = await thread.send('Go', { schema, mode: 'tool' }).final();
    expect(result).toMatchObject({
      status: 'completed',
      output_parsed: { sky: 'clear', wind: 3 },
      responses: { length: 2 },
    });
    await thread.send('Thanks').final();
    expect(outputs(input())).toEqual([
      expect.stringMatching(/INVALID_ARGS/),
      'Sunny in Oslo',
      '{"recorded":true}',
      expect.stringMatching(/already given/),
    ]);
  });

  test.each(['text', 'tool'])('survives a pause for approval in %s mode', async (mode) => {
    const tools = [defineTool({ name: 'pay', needsApproval: true, execute: () => 'Paid' })];
    const early = mode === 'tool' ? [answer({ sky: 'guess' })] : [];
    const final = mode === 'tool' ? answer({ sky: 'clear' }) : '{"sky":"clear"}';
    const { thread } = setup([[reply.functionCall('pay'), ...early], final], { tools });
    const paused = await thread.send('Go', { schema, mode }).final();
    expect([paused.status, paused.output_parsed]).toEqual(['awaiting_approval', undefined]);
    const done = await thread.decide({ approve: [paused.pending[0].key] }, { schema, mode }).final();
    expect(done.output_parsed).toEqual({ sky: 'clear' });
  });
});

test.each(['response.completed', 'response.done'])(
  'the thread holds a response by the time %s is seen',
  async (type) => {
    const events = textEvents(['Hel', 'lo']);
    const { client } = await loopback(sse(events.with(-1, { ...events.at(-1), type })));
    const thread = new Thread(client(), { model: 'test' });
    const seen = [];
    for await (const event of thread.send('Hi')) if (event.type === type) seen.push(kinds(thread.history));
    expect(seen).toEqual([['user', 'assistant']]);
  },
);
