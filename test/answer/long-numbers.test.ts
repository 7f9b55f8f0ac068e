import { createPartialReader, ResponsesClient } from 'responses-client';
import { defineTool } from 'responses-client/agent';
import { createBridge } from 'responses-client/bridge';
import { hostedCards, renderCard } from 'responses-client/cards';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { collect, connect, outputs, setup } from '../agent/setup.ts';

const ID = '1234567890123456789';
const rounded = `{"ids":[1,${ID}]}`;
const corrected = `{"ids":[1,"${ID}"]}`;
const ask = { model: 'm', input: 'Which?' };
const answerCall = (text) => reply.functionCall('structured_output', text);

describe.each([
  ['zod', z.object({ ids: z.array(z.union([z.number(), z.string()])) })],
  ['JSON Schema', { type: 'object', properties: { ids: { type: 'array', items: { type: ['integer', 'string'] } } } }],
])('an id above 2^53, under %s,', (_, schema) => {
  const issue = { kind: 'invalid_output', issues: [{ path: ['ids', 1], message: expect.stringMatching(/2\^53/) }] };

  test.each([true, false])('is an issue in an answer, with strict: %s', async (strict) => {
    await expect(connect([rounded]).client.parse({ ...ask, schema, strict })).rejects.toMatchObject(issue);
    await expect(setup([rounded]).thread.send('Which?', { schema, strict }).final()).rejects.toMatchObject(issue);
  });

  test('is corrected in tool mode, and no partial shows it rounded', async () => {
    const { client, input } = connect([answerCall(rounded), answerCall(corrected)]);
    const stream = client.parseStream({ ...ask, schema, mode: 'tool' });
    expect(JSON.stringify(await collect(stream.partials()))).not.toContain(String(Number(ID)));
    expect((await stream.final()).output_parsed).toEqual({ ids: [1, ID] });
    expect(outputs(input())[0]).toMatch(/\$\.ids\[1\]: .*as a string/);
  });

  test('never reaches a tool or its presenter, and its card has its digits, live and restored', async () => {
    const execute = vi.fn();
    const presentCall = ({ ids }) => ({ card: 'generic', title: `Delete ${ids}` });
    const tools = [defineTool({ name: 'delete', parameters: schema, execute, presentCall })];
    const script = [reply.functionCall('delete', rounded), reply.functionCall('delete', corrected), 'Done'];
    const { thread, restore } = setup(script, { tools });
    await thread.send('Tidy up').final();
    expect(execute.mock.calls.map(([args]) => args)).toEqual([{ ids: [1, ID] }]);
    for (const each of [thread, restore()]) {
      expect(each.cards().map(({ card }) => card.call)).toEqual([
        { card: 'generic', title: 'delete', rawInput: rounded },
        { card: 'generic', title: `Delete 1,${ID}` },
      ]);
    }
  });
});

test('a large quantity that loses nothing passes', async () => {
  const { client } = connect(['{"value":[6.02e23,1000000000000000000000]}']);
  expect((await client.parse({ ...ask, schema: z.array(z.number()) })).output_parsed).toEqual([6.02e23, 1e21]);
});

test('a partial reader gives its digits as a string', () => {
  expect(createPartialReader().push(rounded)).toEqual({ ids: [1, ID] });
});

test('the card of an MCP approval keeps the digits', () => {
  const item = { type: 'mcp_approval_request', id: 'a', server_label: 'chat', name: 'delete', arguments: rounded };
  expect(renderCard(hostedCards([item])[0])).toContain(ID);
});

test.each([true, false])(
  'the bridge keeps the digits of arguments that come as an object; stream: %s',
  async (stream) => {
    const written = [`{"id":${ID},"arguments":{"note":"}\\"arguments\\":{"}}`, '{"id":1}'];
    const calls = written.map(
      (text, at) => `{"index":${at},"id":"c${at}","function":{"name":"f","arguments":${text}}}`,
    );
    const chunk = `{"choices":[{"${stream ? 'delta' : 'message'}":{"tool_calls":[${calls}]},"finish_reason":"tool_calls"}]}`;
    const upstream = async () => new Response(stream ? `data: ${chunk}\n\ndata: [DONE]\n\n` : chunk);
    const baseURL = 'http://127.0.0.1:1/v1';
    const client = new ResponsesClient({ baseURL, fetch: createBridge({ baseURL, fetch: upstream }) });
    expect((await client.create(ask)).output.map((item) => item.arguments)).toEqual(written);
  },
);
