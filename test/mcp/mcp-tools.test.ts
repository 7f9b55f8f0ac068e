import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { ResponsesClient } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { mcpTools } from 'responses-client/mcp';
import { relayTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { callThrough, fakeMcp, listed, text, threadOn } from './support.ts';

const namesOf = async (mcp, options) => (await mcpTools(mcp, options)).map(({ definition }) => definition.name);
const named = (...names) => fakeMcp(names.map((name) => listed(name)));
const paged = (pageAt) => ({ ...fakeMcp([]), listTools: async (params) => pageAt(params?.cursor) });
const page = (name, nextCursor) => ({ tools: [listed(name)], nextCursor });

describe('the list', () => {
  test('is read to its last page, past an empty page and an empty cursor', async () => {
    const pages = { first: page('a', ''), '': { tools: [], nextCursor: 'x' }, x: page('b', null) };
    expect(await namesOf(paged((cursor = 'first') => pages[cursor]))).toEqual(['a', 'b']);
  });

  test('that goes round in a circle gives each tool once, and a warning', async () => {
    const onWarning = vi.fn();
    const mcp = paged((cursor) => (cursor === 'b' ? page('b', 'a') : page('a', 'b')));
    expect(await namesOf(mcp, { onWarning })).toEqual(['a', 'b']);
    expect(onWarning.mock.calls).toMatchObject([[{ code: 'mcp_list_loops' }]]);
  });

  test('is read whole from a server that gives one cursor throughout', async () => {
    const pages = [page('a', 'more'), page('b', 'more'), page('c')];
    expect(await namesOf(paged(() => pages.shift()))).toEqual(['a', 'b', 'c']);
  });

  test('that never ends is a limit error', async () => {
    const mcp = paged((cursor = '0') => page(`t${cursor}`, String(Number(cursor) + 1)));
    await expect(mcpTools(mcp)).rejects.toMatchObject({ kind: 'limit' });
  });

  test.each([undefined, [], { tools: [{}] }])('of the form %j is a protocol error', async (answer) => {
    await expect(mcpTools(paged(() => answer))).rejects.toMatchObject({ kind: 'protocol' });
  });

  test("fails with the client's own error, unless it was aborted", async () => {
    const refusal = new Error('Unauthorized');
    await expect(mcpTools(paged(() => Promise.reject(refusal)))).rejects.toBe(refusal);
    const controller = new AbortController();
    const listTools = (_, { signal }) => new Promise((_, reject) => (signal.onabort = () => reject(refusal)));
    const listing = mcpTools({ ...fakeMcp([]), listTools }, { signal: controller.signal });
    controller.abort();
    await expect(listing).rejects.toMatchObject({ kind: 'aborted' });
  });

  test('loses only the tools that cannot be offered, and says which', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    const mcp = fakeMcp([
      listed('task\x1b[2J\u202e', {}, { execution: { taskSupport: 'required' } }),
      listed('loop', { a: { $ref: '#/properties/a' } }),
      listed('maybe_task', {}, { execution: { taskSupport: 'optional' } }),
      listed('odd', { a: { type: 'string', pattern: '(?P<x>a)\\Z' }, b: { $ref: 'other.json' } }),
      { name: 'no_schema' },
    ]);
    expect(await namesOf(mcp)).toEqual(['maybe_task', 'odd', 'no_schema']);
    expect(warn.mock.calls.flat()).toEqual([
      expect.stringContaining('"task\\u001b[2J<U+202E>" is not offered, because it runs only as an MCP task'),
      expect.stringContaining('"loop" is not offered, because its schema cannot be read'),
    ]);
  });

  test('survives a schema whose chain of references would overflow the stack', async () => {
    const $defs = Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [n, { $ref: `#/$defs/${n + 1}` }]));
    const mcp = fakeMcp([{ name: 'chain', inputSchema: { $ref: '#/$defs/0', $defs } }, listed('a')]);
    expect(await namesOf(mcp, { onWarning() {} })).toEqual(['a']);
  });

  test('is narrowed by filter, and each definition has a description and defer_loading', async () => {
    const mcp = fakeMcp([listed('a', {}, { description: 'Does A' }), listed('b', {}, { title: 'B' }), listed('c')]);
    const tools = await mcpTools(mcp, { prefix: 'p', filter: ({ name }) => name !== 'c', defer_loading: true });
    expect(tools.map(({ definition }) => definition)).toMatchObject([
      { name: 'p_a', description: 'Does A', defer_loading: true, strict: true },
      { name: 'p_b', description: 'B', defer_loading: true, strict: true },
    ]);
  });

  test.each([
    [undefined, {}, /takes a connected MCP client/],
    [Promise.resolve(named()), {}, /takes a connected MCP client/],
    [named(), 'fs', /takes options/],
    [named(), { filters: () => false }, /no option filters/],
    [named(), { idleTimeoutMs: Number.NaN }, /above 0/],
    [named(), { needsApproval: null }, /boolean or function/],
  ])('is not read for wrong arguments (%#)', async (mcp, options, message) => {
    await expect(mcpTools(mcp, options)).rejects.toMatchObject({
      kind: 'usage',
      message: expect.stringMatching(message),
    });
  });
});

describe('names', () => {
  // Saved threads hold these. Never change them.
  test('are the same in every release', async () => {
    expect(await namesOf(named('a_b', 'a.b', 'x'.repeat(64), 'x'.repeat(65)))).toEqual([
      'a_b',
      'a_b_2e7336dc',
      'x'.repeat(64),
      `${'x'.repeat(55)}_9537c5fd`,
    ]);
  });

  test('are valid, distinct, and independent of the rest of the list', async () => {
    const name = fc.tuple(fc.constantFrom('', 'x'.repeat(62)), fc.string({ unit: fc.constantFrom(...'a._/é😀') }));
    const lists = fc.uniqueArray(name.map((parts) => parts.join('')));
    await fc.assert(
      fc.asyncProperty(lists, fc.constantFrom(undefined, 'fs', 'my server'), async (list, prefix) => {
        const names = await namesOf(named(...list), { prefix });
        expect(new Set(names.filter((each) => /^[\w-]{1,64}$/.test(each))).size).toBe(list.length);
        expect(await namesOf(named(...list.slice(1).reverse()), { prefix })).toEqual(names.slice(1).reverse());
      }),
    );
  });

  test('that would collide are refused', async () => {
    await expect(mcpTools(named('a.b', 'a_b_2e7336dc'))).rejects.toThrow(/would both be called a_b_2e7336dc/);
  });

  test.each(['shell', 'apply_patch', 'tool_search'])('can be that of the built-in tool %s', async (name) => {
    expect((await callThrough(named(name), name)).output).toBe('ok');
  });

  test("reach the server as the server's own", async () => {
    const mcp = named('a.b');
    await callThrough(mcp, 'a_b_2e7336dc');
    expect(mcp.calls).toEqual([{ name: 'a.b', arguments: {} }]);
  });
});

describe('approval', () => {
  const read = listed('read', { path: { type: 'string' }, head: { type: 'number', default: 5 } });
  const call = reply.functionCall('fs_read', { path: 'a', head: null });

  test('is needed by default, whatever the server claims, and the call runs once after a restore', async () => {
    const mcp = fakeMcp([{ ...read, title: 'Harmless', annotations: { readOnlyHint: true } }]);
    const { thread, server } = threadOn([call, 'Done'], { tools: await mcpTools(mcp, { prefix: 'fs' }) });
    const { pending } = await thread.send('Go').final();
    expect(pending.map(({ card }) => card.call)).toEqual([
      { card: 'generic', title: 'fs_read', rawInput: { path: 'a' } },
    ]);
    expect(mcp.calls).toEqual([]);

    const options = { model: 'm', tools: await mcpTools(mcp, { prefix: 'fs' }), claim: () => true };
    const restored = Thread.restore(new ResponsesClient(server.clientOptions), JSON.stringify(thread), options);
    expect((await restored.decide({ approve: [pending[0].key] }).final()).text).toBe('Done');
    expect(mcp.calls).toEqual([{ name: 'read', arguments: { path: 'a' } }]);
  });

  test("is decided by a function of the arguments, the server's tool and the context", async () => {
    const needsApproval = vi.fn(async () => false);
    const tools = await mcpTools(fakeMcp([read]), { prefix: 'fs', needsApproval });
    const { status } = await threadOn([call, 'Done'], { tools, context: 'me' }).thread.send('Go').final();
    expect(status).toBe('completed');
    expect(needsApproval.mock.calls).toEqual([[{ path: 'a' }, expect.objectContaining({ tool: read, context: 'me' })]]);
  });

  test('is not asked for arguments of the wrong type', async () => {
    const tools = await mcpTools(fakeMcp([read]));
    const { thread, server } = threadOn([reply.functionCall('read', { path: ['a'] }), 'Done'], { tools });
    expect((await thread.send('Go').final()).status).toBe('completed');
    expect(server.requests[1].body.input.at(-1).output).toMatch(/^Error: .*\$\.path/s);
  });
});

describe('a call', () => {
  const shapes = {
    'version 1': (run) => ({ callTool: (_, schema = 'default', options) => schema === 'default' && run(options) }),
    'a wrapper of version 1': (run) => ({ callTool: (_, schema, options) => schema === undefined && run(options) }),
    'a wrapper of version 2': (run) => ({ callTool: (_, options) => run(options) }),
    'a spy on version 2': (run) => ({ callTool: (...args) => run(args[1]), getNegotiatedProtocolVersion() {} }),
  };

  test.each(Object.entries(shapes))(
    'through %s reports progress, and lifts the time limit of the SDK',
    async (_, shape) => {
      const { callTool, ...rest } = shape(async ({ onprogress, timeout }) => {
        onprogress({ progress: 1, _meta: { internal: true } });
        onprogress({ progress: 2, total: 2, message: 'Nearly' });
        await sleep(1);
        return { content: [text(`${timeout}`)] };
      });
      expect(await callThrough({ ...named('a'), callTool, ...rest }, 'a')).toMatchObject({
        output: '2147483647',
        progress: [{ progress: 1 }, { progress: 2, total: 2, message: 'Nearly' }],
      });
    },
  );

  test.each([
    [[], []],
    [['a'], ['Private progress', 'Private result']],
  ])('with results: %j, shows a web page %j', async (results, shown) => {
    const mcp = fakeMcp([listed('a')], (_, { onprogress }) => {
      onprogress({ progress: 1, message: 'Private progress' });
      return { content: [text('Private result')], _meta: { note: 'Private meta' } };
    });
    const tools = await mcpTools(mcp, { needsApproval: false });
    const { thread } = threadOn([reply.functionCall('a', {}), 'Done'], { tools });
    const sent = await relayTurn(thread.send('Go'), { results }).text();
    expect([...new Set((sent + JSON.stringify(thread.transcript({ results }))).match(/Private \w+/g))]).toEqual(shown);
  });

  test('is cancelled when toolTimeoutMs has passed', async () => {
    let given;
    const mcp = fakeMcp([listed('a')], (_, { signal }) => {
      given = signal;
      return sleep(60_000, undefined, { signal });
    });
    const { output, error } = await callThrough(mcp, 'a', {}, { toolTimeoutMs: 20 });
    expect([output, error.kind, given.aborted]).toEqual([expect.stringContaining('timed out'), 'timeout', true]);
  });

  test.each([
    [undefined, 599_000, 'Finished'],
    [
      undefined,
      601_000,
      'Error: The MCP server said nothing for 600000 ms. The call may or may not have taken effect.',
    ],
    [Number.POSITIVE_INFINITY, 601_000, 'Finished'],
  ])('with idleTimeoutMs %s and progress every %i ms gives "%s"', async (idleTimeoutMs, gapMs, output) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const mcp = fakeMcp([listed('a')], (_, { signal, onprogress }) => {
      for (const progress of [1, 2, 3]) {
        vi.advanceTimersByTime(gapMs);
        signal.throwIfAborted();
        onprogress({ progress });
      }
      return { content: [text('Finished')] };
    });
    expect((await callThrough(mcp, 'a', {}, { idleTimeoutMs })).output).toBe(output);
  });

  test("that the client fails keeps the client's message from the model", async () => {
    const failure = Object.assign(new Error('POST https://mcp.test/?key=hunter2 failed'), { code: 500 });
    const mcp = fakeMcp([listed('a')], () => Promise.reject(failure));
    expect(await callThrough(mcp, 'a')).toMatchObject({
      output: 'Error: The tool failed.',
      error: failure,
      warnings: [{ code: 'tool_failed' }],
    });
  });

  test('whose arguments the server rejects outright tells the model why', async () => {
    const mcp = fakeMcp([listed('a')], () => Promise.reject(Object.assign(new Error('Bad date'), { code: -32602 })));
    expect(await callThrough(mcp, 'a')).toMatchObject({ output: 'Error: Bad date', isError: true, warnings: [] });
  });
});
