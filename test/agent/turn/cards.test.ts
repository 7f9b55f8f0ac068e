import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { collect, ofType, outputs, setup } from '../setup.ts';

const glob = (changes = {}) =>
  defineTool({
    name: 'glob',
    parameters: z.object({ pattern: z.string() }),
    execute: () => ['a.ts', 'b.ts'],
    output: {
      render: (_, paths) => `${paths.length} files`,
      presentationMeta: (_, paths) => ({ shape: 'paths', paths, truncated: false, total: paths.length }),
    },
    presentCall: ({ pattern }) => ({ card: 'generic', kind: 'search', title: `Find ${pattern}` }),
    presentResult: (_, { meta }) => meta && { card: 'search', ...meta },
    ...changes,
  });
const askGlob = reply.functionCall('glob', { pattern: '*.ts' });

async function run(tool, output = askGlob) {
  const context = setup([output, 'Done'], { tools: [tool] });
  const events = await collect(context.thread.send('Go'));
  return { ...context, events, result: ofType(events, 'tool.result')[0] };
}

/** What a UI that keys its cards by `key` ends up showing. */
function lastShown(events) {
  const shown = new Map();
  for (const { key, card } of events) if (card) shown.set(key, card);
  return Object.fromEntries(shown);
}

test('events carry the views of the presenters, and the metadata is saved but never sent', async () => {
  const { events, result, thread, server, input } = await run(glob());
  expect(ofType(events, 'tool.call')[0].card).toEqual({
    call: { card: 'generic', kind: 'search', title: 'Find *.ts' },
  });
  expect(result.card.result).toEqual({
    card: 'search',
    shape: 'paths',
    paths: ['a.ts', 'b.ts'],
    truncated: false,
    total: 2,
  });
  expect(outputs(input())).toEqual(['2 files']);
  expect(JSON.stringify(thread)).toContain('a.ts');
  expect(JSON.stringify([server.requests.map(({ body }) => body), thread.history])).not.toContain('a.ts');
});

test.each(['openai', 'copilot', 'codex'])(
  'live and restored cards are equal on %s, hosted ones too',
  async (dialect) => {
    const container = { type: 'container_reference', container_id: 'c' };
    const output = [
      reply.reasoning('Hm'),
      {
        type: 'web_search_call',
        action: { type: 'search', query: 'ts', sources: [{ type: 'url', url: 'https://example.com' }] },
      },
      { type: 'shell_call', call_id: 'sh', action: { commands: ['ls'] }, environment: container },
      {
        type: 'shell_call_output',
        call_id: 'sh',
        output: [{ stdout: 'a', stderr: '', outcome: { type: 'exit', exit_code: 0 } }],
      },
      askGlob,
      reply.functionCall('missing'),
    ];
    const { thread, restore } = setup([output, 'Done'], { tools: [glob()] }, { dialect });
    const events = await collect(thread.send('Go'));
    const restored = restore().cards();
    expect(restored.map(({ card }) => card.result.card)).toEqual(['web', 'terminal', 'search', 'generic']);
    expect(restored).toEqual(thread.cards());
    expect(lastShown(events)).toEqual(lastShown(restored));
    for (const type of ['tool.call', 'tool.result'])
      expect(new Set(ofType(events, type).map(({ key }) => key)).size).toBe(4);
  },
);

test('a hosted call is announced while the response is still being written', async () => {
  const { thread } = setup([[{ type: 'web_search_call', action: { type: 'search', query: 'ts' } }, 'Found']]);
  const types = (await collect(thread.send('Go'))).map(({ type }) => type);
  expect(types.filter((type) => /^tool|text\.delta/.test(type))).toEqual([
    'tool.call',
    'tool.result',
    'response.output_text.delta',
  ]);
});

const fail = () => {
  throw new Error('Broken');
};
const GENERIC = {
  call: { card: 'generic', title: 'glob', rawInput: { pattern: '*.ts' } },
  result: { card: 'generic', content: [{ type: 'text', text: '2 files' }] },
};

test('presenters that throw give the generic card, and the turn goes on', async () => {
  const { result } = await run(glob({ presentCall: fail, presentResult: fail }));
  expect(result).toMatchObject({ isError: false, card: GENERIC });
});

test.each([
  ['is gone', []],
  ['has another schema', [glob({ parameters: z.object({ query: z.string() }) })]],
])('a restored call whose tool %s gets the generic card', async (_, tools) => {
  const { restore } = await run(glob());
  expect(restore(undefined, { tools }).cards()[0].card).toEqual(GENERIC);
});

test.each([
  ['throws', fail],
  ['gives a Date', () => ({ at: new Date() })],
  ['gives NaN', () => [Number.NaN]],
  ['is async', async () => fail()],
])('a projection that %s fails the call', async (_, presentationMeta) => {
  const { result } = await run(glob({ output: { presentationMeta } }));
  expect(result).toMatchObject({ isError: true, output: expect.stringMatching(/^Error: The tool ran/) });
});

test('search metadata is cut to 65,536 bytes, and keeps its total', async () => {
  const paths = Array.from({ length: 9000 }, (_, n) => `源/${n}.ts`);
  const { card, ...meta } = (await run(glob({ execute: () => paths }))).result.card.result;
  expect(meta).toMatchObject({ truncated: true, total: 9000, paths: paths.slice(0, meta.paths.length) });
  expect(Buffer.byteLength(JSON.stringify(meta))).toBeLessThanOrEqual(65_536);
  expect(Buffer.byteLength(JSON.stringify(meta))).toBeGreaterThan(65_500);
});
