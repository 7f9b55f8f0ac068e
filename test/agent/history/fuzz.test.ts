import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { ResponsesClient, ResponsesError } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { renderCard } from 'responses-client/cards';
import { reply } from 'responses-client/testing';
import { expect } from 'vitest';
import { fuzz } from '../../support/fuzz.ts';
import { keysOf, setup, weather } from '../setup.ts';
import { EDIT, ran } from '../tools/built-in/setup.ts';

const SAVES = ['saved-v1.json', 'saved-v1-mixed.json'].map((name) =>
  readFileSync(new URL(name, import.meta.url), 'utf8'),
);

const builtIns = (native) => [
  defineTool({ type: 'shell', native, execute: () => [ran('x'.repeat(200))] }),
  defineTool({ type: 'apply_patch', native, execute() {} }),
  defineTool({ type: 'tool_search', needsApproval: true, execute: () => ['crm'] }),
  { type: 'namespace', name: 'crm', tools: [weather] },
];

/** A save with native calls that have their results, and others that wait. */
async function builtInSave() {
  const calls = [reply.shellCall('ls'), reply.applyPatchCall(EDIT), reply.clientToolSearch({ query: 'crm' })];
  const { thread } = setup(() => calls, { tools: builtIns(true) });
  await thread.send('Go').final();
  await thread.decide({ approve: keysOf(thread) }).final();
  return JSON.stringify(thread);
}
SAVES.push(await builtInSave());

/** Every member of a value, as its owner and its key. */
const membersOf = (owner) =>
  owner && typeof owner === 'object'
    ? Object.keys(owner).flatMap((key) => [[owner, key], ...membersOf(owner[key])])
    : [];

const DEEP = '<deep>';
const junk = fc.constantFrom(
  ...[undefined, null, -1, 0.5, 2 ** 32, '', 'x', true, [], [null], {}, { toString: 1 }, DEEP],
  ...['__proto__', 'reasoning', 'message', 'computer_call', 'mcp_approval_response', 'additional_tools', 'imported'],
);
const field = fc.constantFrom('__proto__', 'content', 'output', 'tools', 'environment', 'caller', 'pending', 'reason');
const edit = fc.record({
  at: fc.nat(),
  from: fc.nat(),
  junk,
  field,
  how: fc.constantFrom('replace', 'copy', 'add', 'remove'),
});

function damaged(text, edits, depth) {
  const saved = JSON.parse(text);
  for (const { at, from, junk, field, how } of edits) {
    const members = membersOf(saved);
    const [owner, key] = members[at % members.length];
    const [source, sourceKey] = members[from % members.length];
    const value = structuredClone(how === 'copy' ? source[sourceKey] : junk);
    if (how === 'remove' && Array.isArray(owner)) owner.splice(key, 1);
    else Object.defineProperty(owner, how === 'add' ? field : key, { value, enumerable: true, configurable: true });
  }
  return JSON.stringify(saved).replaceAll(`"${DEEP}"`, '['.repeat(depth) + ']'.repeat(depth));
}

const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Fine' }] };
const client = new ResponsesClient({
  baseURL: 'http://127.0.0.1/v1',
  fetch: async () => Response.json({ id: 'resp_1', status: 'completed', output: [message] }),
  onWarning() {},
});

const hasItsTool = ({ item }) =>
  /^(mcp_approval_request|(shell|apply_patch|tool_search)_call)$/.test(item.type) ||
  (item.type === 'function_call' && item.name === 'remove');

fuzz(
  'a damaged save is refused, or else lists its cards and history, sends, and saves again',
  fc.asyncProperty(
    fc.constantFrom(...SAVES),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    fc.record({
      depth: fc.constantFrom(200, 20_000),
      chain: fc.boolean(),
      approves: fc.boolean(),
      native: fc.boolean(),
    }),
    async (save, edits, { depth, chain, approves, native }) => {
      const options = {
        model: 'm',
        tools: [weather, defineTool({ name: 'remove', execute() {} }), ...builtIns(native)],
        maxResultLength: 100,
        chain,
        claim: () => true,
      };
      let thread;
      try {
        thread = Thread.restore(client, damaged(save, edits, depth), options);
      } catch (error) {
        if (!(error instanceof ResponsesError)) throw error;
        return void expect(error.code).toMatch(/^(damaged|newer)_save$/);
      }
      for (const { card } of thread.cards()) renderCard(card);
      const approve = approves ? thread.pending.filter(hasItsTool).map(({ key }) => key) : [];
      if (approve.length > 0) await thread.decide({ approve }).final();
      expect((await thread.send('Go').final()).text).toBe('Fine');
      expect(Thread.restore(client, JSON.stringify(thread), options).history).toHaveLength(thread.history.length);
    },
  ),
);
