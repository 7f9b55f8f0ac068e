import { setImmediate as tick } from 'node:timers/promises';
import { type } from 'arktype';
import { filePart, imagePart } from 'responses-client';
import { defineTool, ToolError } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { askWeather, collect, deferred, kinds, ofType, outputs, setup, usage, weather } from '../setup.ts';

/** Has the model call a tool once, and gives what came of it. */
async function callOnce(tool, args = {}, threadOptions = {}) {
  const tools = [defineTool({ name: 'tool', ...tool })];
  const { thread, input, body } = setup([reply.functionCall('tool', args), 'Done'], { tools, ...threadOptions });
  const [result] = ofType(await collect(thread.send('Go')), 'tool.result');
  return { result, sent: outputs(input())[0], definition: body().tools[0], input: input() };
}

describe('definitions', () => {
  test('a tool with an optional key is strict, and no blank is invented for the key', async () => {
    const execute = vi.fn();
    const parameters = z.object({ city: z.string(), unit: z.string().optional(), days: z.number().default(3) });
    const { definition } = await callOnce({ parameters, execute }, { city: 'Oslo', unit: null, days: null });
    expect(definition).toMatchObject({ strict: true, parameters: { required: ['city', 'unit', 'days'] } });
    expect(execute.mock.calls[0][0]).toStrictEqual({ city: 'Oslo', days: 3 });
  });

  test('strict: false is sent too, with the schema as it is', async () => {
    const parameters = z.object({ tags: z.record(z.string(), z.number()) });
    const { definition, sent } = await callOnce(
      { parameters, strict: false, execute: (args) => args },
      { tags: { a: 1 } },
    );
    expect([definition.strict, sent]).toEqual([false, '{"tags":{"a":1}}']);
  });

  test.each([
    ['ArkType', type({ n: 'number' })],
    ['plain JSON Schema', { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }],
  ])('parameters can be %s', async (_, parameters) => {
    const execute = ({ n }) => n * 2;
    expect((await callOnce({ parameters, execute }, { n: 21 })).sent).toBe('42');
    expect((await callOnce({ parameters, execute }, { n: 'x' })).result.isError).toBe(true);
  });

  test('a tool without parameters runs on empty arguments', async () => {
    const { sent, input } = await callOnce({ execute: () => 'pong' }, '');
    expect([sent, input[1].arguments]).toEqual(['pong', '{}']);
  });

  test('a custom tool gets its free text, and stands beside hosted tools', async () => {
    const shout = defineTool({ type: 'custom', name: 'shout', execute: (text) => text.toUpperCase() });
    const tools = [shout, { type: 'web_search' }];
    const { thread, input, body } = setup([reply.customCall('shout', 'not {json'), 'Done'], { tools });
    const events = await collect(thread.send('Go'));
    expect(body().tools).toEqual([{ type: 'custom', name: 'shout' }, { type: 'web_search' }]);
    expect(input().at(-1)).toEqual({ type: 'custom_tool_call_output', call_id: 'call_1', output: 'NOT {JSON' });
    expect(ofType(events, 'tool.arguments').map(({ partial }) => partial)).toEqual(['not', 'not {json']);
  });

  test.each([
    [{ name: 'get weather', execute() {} }, /cannot name a tool/],
    [{ name: 'a' }, /execute function/],
    [{ name: 'a', execute() {}, requiresApproval: true }, /no option called requiresApproval/],
    [{ name: 'a', execute() {}, needsApproval: 'always' }, /must be a boolean/],
    [{ name: 'a', execute() {}, parameters: z.object({ when: z.date() }) }, /when/],
  ])('a tool that cannot work is refused when it is defined: %#', (options, message) => {
    expect(() => defineTool(options)).toThrow(usage(message));
  });

  test.each([
    [[weather, weather], /Two tools are named weather/],
    [[{ type: 'function', name: 'bare' }], /defineTool/],
    [[undefined], /tools\[0\] is not a tool/],
    [{ weather }, /must be an array/],
  ])('a list of tools that cannot work is refused: %#', (tools, message) => {
    expect(() => setup([], { tools })).toThrow(usage(message));
  });
});

describe('results', () => {
  const image = imagePart(new Uint8Array([1, 2, 3]), 'image/png');
  const file = filePart(new Uint8Array([4]), 'a.pdf', 'application/pdf');

  test.each([
    ['text', 'plain', 'plain'],
    ['JSON', { a: [1, null] }, '{"a":[1,null]}'],
    ['a list of strings', ['a', 'b'], '["a","b"]'],
    ['an empty list', [], '[]'],
    ['nothing', undefined, 'Done.'],
    ['maps, sets and bigints', new Map([['ids', new Set([1n])]]), '{"ids":["1"]}'],
    ['text cut inside a character', '👋'.slice(0, 1), '\uFFFD'],
    ['an image', image, [image]],
    ['text and a file', ['See:', file], [{ type: 'input_text', text: 'See:' }, file]],
  ])('a tool can return %s', async (_, value, expected) => {
    const { sent, result } = await callOnce({ execute: () => value });
    expect(sent).toEqual(expected);
    expect(result).toMatchObject({ output: expected, isError: false });
  });

  const loop = {};
  loop.self = loop;
  test.each([
    ['a cycle', () => loop, /circular/],
    ['raw bytes', () => Buffer.from('x'), /imagePart/],
    ['more than a server takes', () => 'x'.repeat(10_485_761), /limit is 10485760/],
  ])('a value with %s becomes an error that says the tool ran', async (_, execute, reason) => {
    const { sent } = await callOnce({ execute });
    expect(sent).toMatch(/^Error: The tool ran/);
    expect(sent).toMatch(reason);
  });

  test('execute is told the call id, and a key that differs where the id does not', async () => {
    const contexts = [];
    const tools = [defineTool({ name: 'tool', execute: (_, context) => contexts.push(context) })];
    const call = reply.functionCall('tool', {}, { call_id: 'call_0' });
    const { thread, input } = setup([call, call, 'Done'], { tools });
    await thread.send('Go').final();
    expect(contexts.map(({ callId }) => callId)).toEqual(['call_0', 'call_0']);
    expect(contexts[0].key).not.toBe(contexts[1].key);
    expect(outputs(input())).toEqual(['1', '2']);
  });
});

describe('errors that the model can correct', () => {
  test('an issue that ends in a full stop does not get a second one', async () => {
    const parameters = z.object({ city: z.string('Name a city.'), day: z.string('Name a day.') });
    const tools = [defineTool({ name: 'weather', parameters, execute: () => 'Sunny' })];
    const { thread, input } = setup([reply.functionCall('weather', { city: 7, day: 7 }), 'Done'], { tools });
    await thread.send('Go').final();
    expect(outputs(input())[0]).toContain('$.city: Name a city; $.day: Name a day. Call the function');
  });

  test('bad arguments are listed with their paths, and a second try runs', async () => {
    const { thread, input } = setup([reply.functionCall('weather', { city: 7 }), askWeather(), 'Done']);
    const [failed] = ofType(await collect(thread.send('Go')), 'tool.result');
    expect(outputs(input())).toEqual([expect.stringMatching(/^Error: INVALID_ARGS.*\$\.city/), 'Sunny in Paris']);
    expect(failed.error).toMatchObject({ kind: 'invalid_output', issues: [{ path: ['city'] }] });
  });

  test.each(['{city: Paris}', `${'['.repeat(5000)}${']'.repeat(5000)}`])(
    'arguments that cannot be read never run, and go back as an empty object: %#',
    async (text) => {
      const execute = vi.fn();
      const { result, input } = await callOnce({ parameters: z.object({ city: z.string() }), execute }, text);
      expect([result.isError, execute.mock.calls, input[1].arguments]).toEqual([true, [], '{}']);
    },
  );

  test.each([reply.functionCall('constructor'), reply.customCall('weather', 'Paris')])(
    'an unknown name is answered with the known ones: $type',
    async (call) => {
      const { thread, input } = setup([call, 'Done']);
      const [result] = ofType(await collect(thread.send('Go')), 'tool.result');
      expect(outputs(input())).toEqual([expect.stringMatching(/^Error: There is no tool.*The tools are: weather/)]);
      expect(result.error.code).toBe('unknown_tool');
    },
  );

  test.each([
    [new ToolError('No such city\nTry another'), 'Error: No such city\nTry another'],
    ['offline', 'Error: The tool failed.'],
    [{ status: 503 }, 'Error: The tool failed.'],
    [Object.create(null), 'Error: The tool failed.'],
    [new ToolError(), 'Error: The tool failed.'],
  ])('the model reads only a ToolError, and the application gets whatever was thrown: %#', async (thrown, told) => {
    const { sent, result } = await callOnce({ execute: () => Promise.reject(thrown) });
    expect(sent).toBe(told);
    expect(result.error).toBe(thrown);
  });

  test('a call past its time is told to stop, and the turn goes on without it', async () => {
    let signal;
    const execute = (_, context) => {
      signal = context.signal;
      return new Promise(() => {});
    };
    const { sent, result } = await callOnce({ execute }, {}, { toolTimeoutMs: 5 });
    expect(sent).toMatch(/timed out after 5 ms/);
    expect([result.error.kind, signal.aborted]).toEqual(['timeout', true]);
  });
});

describe('parallel calls', () => {
  test('run together up to the limit, and their results are sent in the order of the calls', async () => {
    const gates = Array.from({ length: 4 }, deferred);
    const started = [];
    const wait = defineTool({
      name: 'wait',
      parameters: z.object({ n: z.number() }),
      execute: ({ n }) => started.push(n) && gates[n].promise,
    });
    const calls = gates.map((_, n) => reply.functionCall('wait', { n }));
    const { thread, input } = setup([calls, 'Done'], { tools: [wait], toolConcurrency: 3 });
    const events = collect(thread.send('Go'));
    await vi.waitUntil(() => started.length >= 3, { timeout: 10_000 });
    await tick();
    expect(started).toEqual([0, 1, 2]);
    for (const n of [2, 3, 1, 0]) {
      gates[n].resolve(`result ${n}`);
      await tick();
    }
    expect(ofType(await events, 'tool.result').map(({ output }) => output.at(-1))).toEqual(['2', '3', '1', '0']);
    expect(outputs(input())).toEqual(['result 0', 'result 1', 'result 2', 'result 3']);
  });

  test('that share a call_id each get their own, and a call sent twice runs once', async () => {
    const same = { call_id: 'call_0' };
    const { thread, input } = setup([
      [askWeather('Oslo', same), askWeather('Rome', same), askWeather('Oslo', same)],
      'Done',
    ]);
    await thread.send('Go').final();
    expect(outputs(input())).toEqual(['Sunny in Oslo', 'Sunny in Rome']);
    expect(
      new Set(
        input()
          .slice(1)
          .map(({ call_id }) => call_id),
      ).size,
    ).toBe(2);
  });
});

describe('half-written calls', () => {
  const cut = reply.functionCall('weather', '{"city": "Par');

  test('no call of an incomplete response runs, and the thread goes on', async () => {
    const { thread, input } = setup([reply.incomplete([askWeather(), cut]), 'Fine']);
    expect((await thread.send('Go').final()).status).toBe('incomplete');
    await thread.send('Again').final();
    expect(outputs(input())).toEqual(Array(2).fill(expect.stringMatching(/cut off/)));
    expect(input()[2].arguments).toBe('{}');
  });

  test('a server that says completed at the token limit is not believed', async () => {
    const { thread } = setup([reply.incomplete(cut)], { max_output_tokens: 16 }, { dialect: 'llama.cpp' });
    expect((await thread.send('Go').final()).status).toBe('incomplete');
  });

  test('free text that ends exactly at the token limit does not run', async () => {
    const execute = vi.fn();
    const tools = [defineTool({ type: 'custom', name: 'shell', execute })];
    const tokens = { input_tokens: 1, output_tokens: 16, total_tokens: 17 };
    const { thread } = setup([{ output: reply.customCall('shell', 'rm -r /tmp'), usage: tokens }], {
      tools,
      max_output_tokens: 16,
    });
    expect([(await thread.send('Go').final()).status, execute.mock.calls]).toEqual(['incomplete', []]);
  });

  test('with no limit in sight the model gets one more try, not maxSteps of them', async () => {
    const { thread, server } = setup(() => reply.incomplete(cut), {}, { dialect: 'llama.cpp' });
    expect([(await thread.send('Go').final()).status, server.requests.length]).toEqual(['incomplete', 2]);
  });
});

describe('calls that are not ours', () => {
  test.each([
    ['a search that xAI ran', [reply.customCall('x_keyword_search', '{}', { call_id: 'xs_call_1' })]],
    ['a custom tool that was never offered', [reply.customCall('lookup', 'x')]],
    [
      'a function with its output',
      [askWeather('Oslo', { call_id: 'c' }), { type: 'function_call_output', call_id: 'c', output: 'Rain' }],
    ],
  ])('%s is never answered', async (_, items) => {
    const { thread, server } = setup([[...items, 'Found it']]);
    expect(await thread.send('Go').final()).toMatchObject({ status: 'completed', text: 'Found it' });
    expect([server.requests.length, thread.history.length]).toEqual([1, items.length + 2]);
  });

  test.each([
    { type: 'shell_call', action: { commands: ['ls'] } },
    { type: 'apply_patch_call', operation: { type: 'delete_file', path: 'a' } },
  ])('a local $type, which a thread cannot run, is closed with an error of its own type', async (call) => {
    const { thread, input } = setup([call, 'Sorry']);
    const [result] = ofType(await collect(thread.send('Go')), 'tool.result');
    expect(kinds(input())).toEqual(['user', call.type, `${call.type}_output`]);
    expect(result.error).toEqual(usage(/defineTool/));
  });

  test("a program's call is answered with its caller", async () => {
    const caller = { type: 'program', caller_id: 'call_p' };
    const { thread, input } = setup([askWeather('Oslo', { caller, status: 'in_progress' }), 'Done']);
    await thread.send('Go').final();
    expect(input().at(-1)).toMatchObject({ output: 'Sunny in Oslo', caller });
  });
});
