import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { askWeather, failureOf, keysOf, kinds, outputs, setup, usage } from '../setup.ts';

// Users hold saves like these. They must open in every later release, so they are never edited or regenerated.
const VERSION_1 = readFileSync(new URL('saved-v1.json', import.meta.url), 'utf8');
const VERSION_1_MIXED = readFileSync(new URL('saved-v1-mixed.json', import.meta.url), 'utf8');

const tools = [
  defineTool({
    name: 'find',
    parameters: z.object({ pattern: z.string() }),
    execute: () => 'Not to be run again',
    presentResult: (_, { meta, isError }) => ({ card: 'generic', title: isError ? 'Failed' : meta.paths.join() }),
  }),
  defineTool({
    name: 'remove',
    parameters: z.object({ path: z.string() }),
    needsApproval: true,
    execute: ({ path }) => `Removed ${path}`,
  }),
];

function changed(change) {
  const saved = JSON.parse(VERSION_1);
  change(saved);
  return saved;
}

/** Version 2 has the same steps, with each omission under the name for every server, and two fields added. */
function expectWhole(thread, text) {
  const { id, steps } = JSON.parse(text);
  const migrated = steps.map((step) => ({
    key: expect.any(String),
    ...step,
    ...(step.omit && { omit: { '*': step.omit } }),
  }));
  const saved = JSON.parse(JSON.stringify(thread), (name, value) => (name === 'closed' ? undefined : value));
  expect(saved).toEqual(expect.objectContaining({ version: 2, id, steps: migrated }));
}

test('a save of format 1 is not decided on without a hook, nor after its old claim was won', async () => {
  const { restore } = setup([], { tools });
  const approve = keysOf(restore(VERSION_1));
  expect(() => restore(VERSION_1).decide({ approve })).toThrow(usage(/claim hook/));
  expect((await failureOf(restore(VERSION_1, { claim: () => false }).decide({ approve }))).code).toBe(
    'already_claimed',
  );
});

test('a save of format 1 opens, draws its cards and resumes its approval under the same claim key', async () => {
  const claim = vi.fn(() => true);
  const { restore, input, server } = setup(['Gone.'], { tools, claim });
  const thread = restore(VERSION_1);
  expectWhole(thread, VERSION_1);
  expect(thread.cards().map(({ card }) => card.result?.title)).toEqual(['app.log', 'Failed', undefined]);
  expect((await thread.decide({ approve: keysOf(thread) }).final()).text).toBe('Gone.');
  expect(claim.mock.calls).toEqual([['5b0c1d52-7a43-4f0e-9d6b-2f1c8e7a9b30:d2a8f6c0-9e17-4b3d-a5c1-6e7f8091a2b3:1']]);
  expect(outputs(input())).toEqual(['1 file', 'Error: Bad pattern', 'Removed app.log']);
  expect([server.requests.length, kinds(input()).includes('reasoning')]).toEqual([1, false]);
});

test('so does one with every other status, omission and kind of call', async () => {
  const { restore, input } = setup(['Sent.'], { claim: () => true }, { strict: false });
  const thread = restore(VERSION_1_MIXED);
  expectWhole(thread, VERSION_1_MIXED);
  expect(thread.cards().map(({ card }) => card.result?.card)).toEqual([
    'web',
    'generic',
    'generic',
    'terminal',
    undefined,
    undefined,
  ]);
  await thread.decide({ approve: keysOf(thread) }).final();
  expect(input().map(({ type }) => type)).toEqual([
    ...['message', 'custom_tool_call', 'custom_tool_call_output'],
    ...['reasoning', 'function_call', 'function_call_output', 'message'],
    ...['shell_call', 'shell_call_output', 'acme:note'],
    ...['function_call', 'mcp_approval_request', 'function_call_output', 'mcp_approval_response'],
  ]);
  expect(outputs(input())).toEqual([
    expect.stringMatching(/^\[An image/),
    'Error: Cut off',
    expect.any(Array),
    expect.stringMatching(/cancelled/),
  ]);
});

test('a restored thread sends what the original would, and shares nothing with its save', async () => {
  const { thread, restore, input } = setup([askWeather(), 'Sunny', 'Bye', 'Bye'], {
    history: [{ role: 'system', content: 'Be kind' }],
  });
  await thread.send('Go').final();
  const saved = thread.toJSON();
  const text = JSON.stringify(saved);
  const copy = restore(saved);
  await thread.send('Thanks').final();
  await copy.send('Thanks').final();
  expect([input(-1), copy.id, JSON.stringify(saved)]).toEqual([input(-2), thread.id, text]);
});

test.each([
  { type: 'function_call_output', call_id: 'server' },
  { type: 'tool_search_call', execution: 'client', arguments: {} },
  { type: 'function_call', call_id: 'nameless', arguments: '{}' },
  { type: 'computer_call', action: { type: 'screenshot' } },
])('a thread that met an odd $type can still be restored', async (item) => {
  const { thread, restore } = setup([item, 'Sorry'], {}, { strict: false });
  await thread.send('Go').final();
  expect(restore().history).toEqual(thread.history);
  for (const { card } of restore().cards()) expect(card.call.title).toBeTypeOf('string');
});

test('an MCP approval is paired by its id, even if it also has a call_id', async () => {
  const request = { type: 'mcp_approval_request', id: 'mcpr_1', call_id: 'other', server_label: 's', name: 'n' };
  const { thread, restore } = setup([{ ...request, arguments: '{}' }, 'Done'], {}, { strict: false });
  await thread.send('Go').final();
  await thread.decide({ approve: keysOf(thread) }).final();
  expect(restore().history).toEqual(thread.history);
});

describe('a save that is kept in a jsonb column', () => {
  /** The column refuses NUL and half of a surrogate pair, and keeps keys in an order of its own. */
  const throughJsonb = (thread) =>
    JSON.parse(JSON.stringify(thread), (key, value) => {
      for (const text of [key, value]) if (typeof text === 'string') expect(text).not.toMatch(/\0|\p{Surrogate}/u);
      return value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    });

  test('gives back NUL, and whatever resembles the way that it is stored', () => {
    const piece = fc.constantFrom('\0', '\\', 'u0000', 'ud83d', '\uFDD0', '0', '1', '"', '😀');
    fc.assert(
      fc.property(fc.string({ unit: piece }), (text) => {
        const { thread, restore } = setup([], { history: [{ role: 'user', content: text, [text]: text }] });
        expect(restore(throughJsonb(thread)).history).toEqual(thread.history);
      }),
    );
  });

  test('holds no half of an emoji, whoever wrote it', async () => {
    const half = '👋'.slice(0, 1);
    const { thread, restore } = setup([`Hi ${half}`], {}, { strict: false });
    await thread.send([{ type: 'input_text', text: `Thanks ${half}` }]).final();
    expect(JSON.stringify(restore(throughJsonb(thread)).history).match(/\uFFFD/g)).toHaveLength(2);
  });

  test('still knows the same message when it is sent again', async () => {
    const { thread, restore, input } = setup([reply.httpError(429), 'Hello']);
    await failureOf(thread.send('Hi'));
    await restore(throughJsonb(thread)).send('Hi').final();
    expect(kinds(input())).toEqual(['user']);
  });
});

describe('secrets', () => {
  const mcp = {
    type: 'mcp',
    server_label: 'crm',
    server_url: 'https://me:SECRET@example.com/SECRET?key=SECRET',
    authorization: 'SECRET',
    headers: { 'x-key': 'SECRET' },
  };
  const network_policy = {
    type: 'allowlist',
    allowed_domains: [],
    domain_secrets: [{ domain: 'a', name: 'b', value: 'SECRET' }],
  };
  const request = { type: 'function', name: 'request', parameters: { properties: { headers: {} } } };
  const history = [
    {
      type: 'additional_tools',
      role: 'developer',
      tools: [mcp, request, { type: 'shell', environment: { type: 'container_auto', network_policy } }],
    },
  ];
  const found = { type: 'tool_search_output', execution: 'server', tools: [mcp] };

  test('are not saved, wherever they are, and come back from the options', async () => {
    const { thread, restore, input, warnings } = setup(
      [[found, 'Hi'], 'Bye'],
      { history, tools: [mcp] },
      { strict: false },
    );
    await thread.send('Go').final();
    expect(JSON.stringify(thread)).not.toMatch(/SECRET|scripted-key/);
    expect(thread.history[0]).toEqual(history[0]);
    await restore().send('Thanks').final();
    expect([input()[0].tools.slice(0, 2), input()[2].tools, warnings]).toEqual([[mcp, request], [mcp], []]);
  });

  test('that the options do not bring back are missed aloud', () => {
    const { restore, codes } = setup([], { history });
    restore();
    expect(codes()).toEqual(['mcp_tool_missing']);
  });
});

describe('a save that cannot be trusted', () => {
  const { restore } = setup(() => 'Fine', { tools, claim: () => true }, { strict: false });

  test.each([
    [null, /not a saved thread/],
    [[{ role: 'user', content: 'Hi' }], /history option/],
    [VERSION_1.slice(0, 500), /not JSON/],
    [changed((saved) => (saved.version = 3)), /version 3.*Upgrade/],
    [changed((saved) => (saved.version = 2)), /omit should be/],
    [{ ...restore(VERSION_1).toJSON(), claims: [] }, /claims should be/],
    [changed((saved) => delete saved.version), /version should be 1/],
    [changed((saved) => (saved.steps[0].items = [null])), /steps\[0\]\.items\[0\]/],
    [changed((saved) => delete saved.steps[3].calls[0].result), /steps\[3\]\.calls\[0\]\.result/],
    [changed((saved) => (saved.steps[3].calls[0].result.item.call_id = 'x')), /the result of that call/],
    [changed((saved) => (saved.steps[3].calls[0].pending = true)), /pending/],
    [changed((saved) => (saved.steps[4].calls[0].index = 0)), /the place of a call/],
    [changed((saved) => saved.steps.splice(3, 0, saved.steps[3])), /steps\[4\]\.key/],
  ])('is refused with the place of the damage: %#', (saved, message) => {
    expect(() => restore(saved)).toThrow(usage(message));
  });
});
