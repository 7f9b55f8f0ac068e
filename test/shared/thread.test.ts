import { readFileSync } from 'node:fs';
import { readStream } from 'responses-client';
import { defineTool } from 'responses-client/agent';
import { expect, test } from 'vitest';
import { collect, setup } from '../agent/setup.ts';
import { specErrors } from './spec.ts';

const read = (file) => readFileSync(`../shared/corpus/${file}`, 'utf8');
const manifest = JSON.parse(read('manifest.json'));
const entries = Array.isArray(manifest) ? manifest : manifest.files;

const replays = entries
  .filter(({ file }) => /^requests\/.*replay/.test(file))
  .map(({ file }) => [file, JSON.parse(read(file))]);

test.each(replays)(
  'a history that its server accepted is replayed with nothing lost: %s',
  async (_, { input, store = true }) => {
    const context = setup(['Fine'], { history: input, store }, { strict: false });
    await context.thread.send().final();
    // A message or a call keeps its id only beside reasoning, since an imported history may have lost that.
    const expected = input.map((item, index) => {
      const { id, status, ...bare } = item;
      const followsReasoning =
        input.slice(0, index).findLast(({ type }) => type !== 'function_call')?.type === 'reasoning';
      const isTied = item.role === 'assistant' || item.type === 'function_call';
      const sent = { type: 'message', ...(isTied && !followsReasoning ? bare : item) };
      // The published types allow output parts only in a message that has an id.
      const isText = sent.role === 'assistant' && !sent.id && Array.isArray(sent.content);
      return isText ? { ...sent, content: sent.content.map(({ text }) => text).join('') } : sent;
    });
    expect([context.input(), context.warnings]).toEqual([expected, []]);
  },
);

const streams = entries.filter(
  ({ file, expect: facts }) => file.startsWith('streams/') && /completed|incomplete/.test(facts.terminal),
);

test.each(streams)('a thread handles $file, and its next request is sound', async ({ file, expect: facts }) => {
  const { output, status } = await readStream([read(file)]).final();
  const ours = output.filter(({ type }) => /^(function|custom_tool)_call$/.test(type) && !file.includes('x-search'));
  const runs = [];
  const tools = [...new Map(ours.map((call) => [call.name, call])).values()].map(({ type, name }) =>
    defineTool({
      name,
      ...(type === 'function_call' ? { parameters: { type: 'object' }, strict: false } : { type: 'custom' }),
      execute: (args) => runs.push([name, args]),
    }),
  );
  const { thread, server, restore, input } = setup(() => 'Fine', { tools, store: true }, { strict: false });
  server.enqueue(new Response(read(file), { headers: { 'content-type': 'text/event-stream' } }));
  const events = await collect(thread.send('Go'));

  const whole = status === 'completed' ? ours : [];
  expect(runs).toEqual(whole.map((call) => [call.name, call.input ?? JSON.parse(call.arguments)]));
  expect(ours.filter(({ type }) => type === 'function_call')).toHaveLength(facts.function_calls.length);
  const shown = new Map(events.filter(({ card }) => card).map(({ key, card }) => [key, card]));
  expect(shown).toEqual(
    new Map(
      restore()
        .cards()
        .map(({ key, card }) => [key, card]),
    ),
  );

  await restore().send('Thanks').final();
  const answered = input().filter(({ type }) => /^(function|custom_tool)_call_output$/.test(type));
  expect(answered.map(({ call_id }) => call_id)).toEqual(ours.map(({ call_id }) => call_id));
  const sentTypes = input().map(({ type }) => type);
  expect(sentTypes).toEqual(expect.arrayContaining(facts.output_types.filter((type) => type !== 'reasoning')));
  for (const [index, item] of input().entries()) {
    if (item.type !== 'reasoning') continue;
    expect(item).not.toHaveProperty('status');
    expect(input()[index + 1].role).not.toBe('user');
  }
  const added = input().filter(
    (item) => /_(output|response)$/.test(item.type) && !facts.output_types.includes(item.type),
  );
  for (const item of added) expect(specErrors('InputItem', item)).toEqual([]);
});
