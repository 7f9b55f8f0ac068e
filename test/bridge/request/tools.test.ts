import { describe, expect, test } from 'vitest';
import { bridgeOver, calls, completion, fn, stops, streamed } from '../chat.ts';

const space = (name, tools, description?) => ({ type: 'namespace', name, description, tools });
const tools = [fn('clock'), space('crm', [fn('find'), fn('drop')]), space('mail', [fn('find')])];
const allowing = (...entries) => ({ type: 'allowed_tools', mode: 'required', tools: entries });

async function post(params) {
  const bridge = bridgeOver([completion({ content: 'Hi' })]);
  const reply = await bridge.post(params);
  const offered = bridge.sent[0]?.body.tools?.map((tool) => tool.function);
  return { status: reply.status, error: (await reply.json()).error, offered };
}

describe('allowed_tools', () => {
  test.each([
    [{ type: 'namespace', name: 'crm' }, ['crm__find', 'crm__drop']],
    [{ type: 'function', name: 'find' }, ['crm__find', 'mail__find']],
    [{ type: 'function', name: 'find', namespace: 'mail' }, ['mail__find']],
    [{ type: 'function', name: 'crm.drop' }, ['crm__drop']],
  ])('with %j offers %j', async (entry, names) => {
    expect((await post({ tools, tool_choice: allowing(entry) })).offered.map(({ name }) => name)).toEqual(names);
  });

  test.each(['namespace', 'function'])('with a %s that is not there is refused', async (type) => {
    const { error } = await post({ tools, tool_choice: allowing({ type, name: 'shop' }) });
    expect(error).toMatchObject({ param: 'tool_choice.tools[0]', message: expect.stringContaining('"shop"') });
  });

  test.each(['crm__drop', 'drop'])('keeps a call to %s, which it rules out, from the caller', async (name) => {
    const params = { tools, tool_choice: allowing({ type: 'function', name: 'clock' }) };
    const { events, response } = await streamed([calls({ name, args: '{}' }), stops()], params);
    expect([events.filter(({ item }) => item), response.error.code]).toEqual([[], 'tool_choice_ignored']);
  });
});

test("the request's definition of a tool wins over one that an earlier search found", async () => {
  const input = [
    { role: 'user', content: 'Hi' },
    { type: 'tool_search_call', execution: 'client', call_id: 'c', arguments: {} },
    { type: 'tool_search_output', execution: 'client', call_id: 'c', tools: [fn('tide', { description: 'Old' })] },
  ];
  const { offered } = await post({ input, tools: [fn('tide', { description: 'New' })] });
  expect(offered).toMatchObject([{ name: 'tide', description: 'New' }]);
});

const members = Array.from({ length: 1000 }, (_, index) => fn(`f${index}`));

test.each([
  ['a long description for many members', { tools: [space('a', members, 'x'.repeat(10_000))] }, 'tools[0].tools'],
  ['a long name for many members', { tools: [space('a'.repeat(10_000), members)] }, 'tools[0].tools'],
  ['very many items', { input: Array(100_001).fill({}) }, 'input'],
  ['very many allowed tools', { tools, tool_choice: allowing(...Array(1001).fill(fn('clock'))) }, 'tool_choice.tools'],
])('a small request with %s is refused', async (_, params, param) => {
  expect(await post(params)).toMatchObject({ status: 400, error: { param }, offered: undefined });
});
