import { defineTool, Thread, ToolError } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { collect, connect, keysOf, ofType, outputs, setup, usage } from '../../setup.ts';

const tool = (name, says, options = {}) => defineTool({ name, execute: () => says, ...options });
const group = (name, ...tools) => ({ type: 'namespace', name, description: `All of ${name}`, tools });
const call = (name, namespace?) => reply.functionCall(name, {}, namespace && { namespace });
const DEFERRED = { defer_loading: true };

describe('namespaces', () => {
  const note = defineTool({ type: 'custom', name: 'note', execute: (text) => `noted ${text}` });
  const toolsWith = (options?) => [
    tool('lookup', 'top'),
    group('crm', tool('lookup', 'crm', options), note),
    group('billing', tool('lookup', 'billing'), tool('billing', 'inner')),
  ];

  test('each call reaches the tool of its own namespace, and is replayed as it came', async () => {
    const calls = [
      ...[call('lookup', 'billing'), call('lookup', 'crm'), call('lookup'), call('lookup', 'lookup')],
      ...[
        call('lookup', 'functions'),
        call('billing', 'billing'),
        reply.customCall('note', 'hi', { namespace: 'crm' }),
      ],
    ];
    const { thread, body, input } = setup([calls, 'Done'], { tools: toolsWith() });
    const { responses } = await thread.send('Go').final();
    expect(body().tools[1]).toMatchObject(
      group('crm', { type: 'function', name: 'lookup' }, { type: 'custom', name: 'note' }),
    );
    expect(outputs(input())).toEqual(['billing', 'crm', 'top', 'top', 'top', 'inner', 'noted hi']);
    expect(input().slice(1, 8)).toEqual(responses[0].output);
  });

  test.each([
    ['an unknown namespace', call('lookup', 'gone'), 'gone.lookup'],
    ["another namespace's tool", call('billing', 'crm'), 'crm.billing'],
    ['a member without its namespace', call('billing'), 'billing'],
  ])('a call to %s runs nothing', async (_, made, name) => {
    const { thread, input } = setup([made, 'Done'], { tools: toolsWith() });
    await thread.send('Go').final();
    expect(outputs(input())).toEqual([
      `Error: There is no tool named "${name}". The tools are: lookup, crm.lookup, crm.note, billing.lookup, billing.billing.`,
    ]);
  });

  test('an approver, the events and a middleware are told the namespace', async () => {
    const { thread, restore, input } = setup([call('lookup', 'crm'), 'Done'], {
      tools: toolsWith({ needsApproval: true }),
    });
    const events = await collect(thread.send('Go'));
    const named = { name: 'lookup', namespace: 'crm' };
    for (const event of events.filter(({ type }) => type.startsWith('tool.'))) expect(event).toMatchObject(named);
    expect(restore().pending).toMatchObject([{ ...named, card: { call: { title: 'crm.lookup' } } }]);
    const layer = vi.fn((_, next) => next());
    await restore()
      .decide({ approve: keysOf(thread) }, { middleware: [{ tool: layer }] })
      .final();
    expect([layer.mock.calls[0][0], outputs(input())]).toMatchObject([named, ['crm']]);
  });

  test("opening a tool's results to a page does not open those of its namesakes", async () => {
    const { thread } = setup([[call('lookup'), call('lookup', 'crm')], 'Done'], { tools: toolsWith() });
    await thread.send('Go').final();
    const shown = (results) =>
      thread.transcript({ results }).flatMap(({ name, output }) => (output ? [[name, output]] : []));
    expect([shown(['lookup']), shown(['crm.lookup'])]).toEqual([[['lookup', 'top']], [['crm.lookup', 'crm']]]);
  });

  test('an approval does not pass to a namesake when the namespace is gone', async () => {
    const { thread, restore } = setup([call('lookup', 'crm')], { tools: toolsWith({ needsApproval: true }) });
    await thread.send('Go').final();
    const restored = restore(undefined, { tools: [tool('lookup', 'top')] });
    await expect(restored.decide({ approve: keysOf(thread) }).final()).rejects.toEqual(usage(/not among the tools/));
  });

  test.each([
    [{ type: 'function', name: 'lookup' }, ['top']],
    [{ type: 'function', name: 'lookup', namespace: 'crm' }, ['crm']],
    [{ type: 'function', name: 'billing' }, ['inner']],
    [{ type: 'namespace', name: 'billing' }, ['billing', 'inner']],
    [{ type: 'lookup' }, []],
  ])('allowed_tools with %j lets only those calls run', async (entry, expected) => {
    const calls = [call('lookup'), call('lookup', 'crm'), call('lookup', 'billing'), call('billing', 'billing')];
    const tool_choice = { type: 'allowed_tools', mode: 'auto', tools: [entry] };
    const { thread, input } = setup([calls, 'Done'], { tools: toolsWith(), tool_choice }, { strict: false });
    await thread.send('Go').final();
    expect(outputs(input()).filter((text) => !text.startsWith('Error'))).toEqual(expected);
  });

  const a = tool('a', '');
  test.each([
    [[group('crm', a, a)], /named crm.a/],
    [[group('crm', a), group('crm', tool('b', ''))], /named crm\./],
    [[group('a', a), a], /named a\./],
    [[group('crm', a), tool('crm__a', '')], /named crm__a/],
    [[group('crm')], /has no tools/],
    [[group('c r m', a)], /cannot name/],
    [[{ ...group('crm', a), ...DEFERRED }], /each of its tools/],
    [[group('crm', a.definition)], /tools\[0\].tools\[0\].*defineTool/],
    [[group('crm', group('inner', a))], /cannot be in a namespace/],
    [[group('crm', defineTool({ type: 'shell', execute() {} }))], /cannot be in a namespace/],
  ])('mistake %# is named', (tools, message) => {
    expect(() => new Thread(connect([]).client, { model: 'test', tools })).toThrow(usage(message));
  });
});

const catalogue = [
  tool('weather', 'sunny', DEFERRED),
  group('crm', tool('lookup', 'found', DEFERRED), tool('update', 'updated', DEFERRED)),
];

test('what the server finds is run, and its items are replayed as they came, after a restore too', async () => {
  const output = [reply.serverToolSearch(['weather', 'crm']), call('weather', 'weather'), call('lookup', 'crm')].flat();
  const { thread, restore, body, input, warnings } = setup([output, 'Done', 'More'], {
    tools: [...catalogue, { type: 'tool_search' }],
  });
  const { responses } = await thread.send('Go').final();
  await restore().send('And?').final();
  expect(body().tools).toMatchObject([DEFERRED, { tools: [DEFERRED, DEFERRED] }, { type: 'tool_search' }]);
  expect(input().slice(1, 5)).toEqual(responses[0].output);
  expect([
    input()
      .slice(5, 7)
      .map((item) => item.output),
    warnings,
  ]).toEqual([['sunny', 'found'], []]);
});

describe('a search that the application runs', () => {
  const SEARCH = reply.clientToolSearch({ query: 'customers' });
  const searching = (options, script = [SEARCH, 'Done'], others = []) =>
    setup(script, { tools: [defineTool({ type: 'tool_search', ...options }), ...catalogue, ...others] });

  test('it loads whole definitions, whose calls then run', async () => {
    const execute = vi.fn(() => ['crm.lookup', 'weather', 'weather']);
    const { thread, restore, body, input } = searching({ execute }, [SEARCH, call('lookup', 'crm'), 'Done']);
    const events = await collect(thread.send('Go'));
    const [search, weather, crm] = body().tools;
    expect(search).toMatchObject({ type: 'tool_search', execution: 'client', parameters: { required: ['query'] } });
    expect(execute.mock.calls[0][0]).toEqual({ query: 'customers' });
    expect(input()[2]).toEqual({
      type: 'tool_search_output',
      call_id: input()[1].call_id,
      execution: 'client',
      tools: [weather, { ...crm, tools: [crm.tools[0]] }],
    });
    expect(input().at(-1).output).toBe('found');
    const card = { call: { kind: 'search' }, result: { content: [{ text: 'weather\ncrm.lookup' }] } };
    expect([ofType(events, 'tool.result')[0], restore().cards()[0]]).toMatchObject([
      { card },
      { name: 'tool_search', card },
    ]);
  });

  test('it takes a schema, can wait for approval, and can load a whole namespace', async () => {
    const execute = vi.fn(() => ['crm']);
    const parameters = z.object({ goal: z.string(), limit: z.number().default(3) });
    const script = [reply.clientToolSearch({ goal: 'x' }), 'Done'];
    const { thread, restore, input, body } = searching({ parameters, needsApproval: true, execute }, script);
    await thread.send('Go').final();
    await restore()
      .decide({ approve: keysOf(thread) })
      .final();
    expect([execute.mock.calls[0][0], input().at(-1).tools]).toEqual([{ goal: 'x', limit: 3 }, [body().tools[2]]]);
  });

  test("a hosted tool's credentials reach the server, but no middleware or save", async () => {
    const mcp = {
      type: 'mcp',
      server_label: 'wiki',
      server_url: 'https://wiki.example/mcp',
      authorization: 'hunter2',
      ...DEFERRED,
    };
    const { thread, input } = searching({ execute: () => ['wiki'] }, undefined, [mcp]);
    const layer = vi.fn((_, next) => next());
    await thread.send('Go', { middleware: [{ tool: layer }] }).final();
    expect(JSON.stringify([thread, await layer.mock.results[0].value])).not.toContain('hunter2');
    expect([input().at(-1).tools, mcp.authorization]).toEqual([[mcp], 'hunter2']);
  });

  test.each([
    ['throws', () => Promise.reject(new ToolError('Down.')), /Down/],
    ['names a tool that the thread lacks', () => ['weather', 'crm.erase'], /crm.erase.*`tools`/],
    ['returns no names', () => catalogue, /list of names/],
  ])('one that %s finds nothing, and the application hears why', async (_, execute, message) => {
    const { thread, input, warnings } = searching({ execute });
    const [event] = ofType(await collect(thread.send('Go')), 'tool.result');
    expect(event).toMatchObject({ isError: true, error: { message: expect.stringMatching(message) } });
    expect(input().at(-1).tools).toEqual([]);
    expect(warnings.map(({ code }) => code)).toEqual(message.test('Down') ? [] : ['tool_failed']);
  });
});
