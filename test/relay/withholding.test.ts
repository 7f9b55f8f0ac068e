import { readStream } from 'responses-client';
import { relay } from 'responses-client/relay';
import { expect, test } from 'vitest';
import {
  added,
  collect,
  completed,
  created,
  delta,
  done,
  frames,
  message,
  numbered,
  textEvents,
} from '../support/wire.ts';

async function relayed(events, options?) {
  const wire = await relay(readStream(frames(events)), options).text();
  const warnings = [];
  const stream = readStream(wire, { onWarning: (warning) => warnings.push(warning) });
  return { wire, warnings, events: await collect(stream), response: await stream.final() };
}

const eventsOf = (items) => [
  created(),
  ...items.flatMap((item, at) => [added(item, at), done(item, at)]),
  completed(items),
];
const tools = [{ type: 'mcp', name: 'SECRET', authorization: 'SECRET', headers: { 'x-key': 'SECRET' } }];

test('the echo of the request stays on the server', async () => {
  const usage = { input_tokens: 1, output_tokens: 2, total_tokens: 3 };
  const { wire, response } = await relayed(
    textEvents(['Hel', 'lo'], {
      instructions: 'SECRET',
      tools,
      metadata: { user: 'SECRET' },
      text: { format: { type: 'json_schema', name: 'SECRET' } },
      conversation: { id: 'SECRET' },
      acme_prompt: 'SECRET',
      model: 'm',
      usage: { ...usage, cost: 'SECRET' },
    }),
  );
  expect(wire).not.toContain('SECRET');
  expect(response).toEqual({
    id: 'resp_1',
    object: 'response',
    status: 'completed',
    model: 'm',
    usage,
    output: [message('Hello')],
    output_text: 'Hello',
  });
});

test.each([
  { type: 'reasoning', summary: [], encrypted_content: 'SECRET' },
  { type: 'compaction', encrypted_content: 'SECRET' },
  { type: 'mcp_list_tools', server_label: 'crm', tools, error: 'SECRET' },
  { type: 'additional_tools', role: 'developer', tools },
  { type: 'tool_search_output', tools },
  { type: 'mcp_call', server_label: 'crm', name: 'find', arguments: '{}', output: 'SECRET', error: 'SECRET' },
  { type: 'file_search_call', queries: ['q'], results: [{ text: 'SECRET' }] },
  { type: 'shell_call', call_id: 'c', action: { commands: ['ls'], env: 'SECRET' }, environment: { id: 'SECRET' } },
  { type: 'program', call_id: 'c', code: '1', fingerprint: 'SECRET' },
  { type: 'function_call_output', call_id: 'c', output: 'SECRET' },
  { type: 'message', role: 'system', content: 'SECRET' },
  { type: 'message', role: 'developer', content: [{ type: 'input_text', text: 'SECRET' }] },
  { type: 'acme:memory', text: 'SECRET', content: [{ type: 'output_text', text: 'SECRET' }] },
  { type: 'constructor', name: 'SECRET' },
])('a $type item keeps its place and loses its secrets', async (item) => {
  const { wire, response, warnings } = await relayed(eventsOf([{ ...item, id: 'it_1' }, message('Hi')]));
  expect(wire).not.toContain('SECRET');
  expect(response.output).toMatchObject([{ type: item.type, id: 'it_1' }, message('Hi')]);
  expect(warnings).toEqual([]);
});

test('unknown fields are withheld at every depth, and so is an object where a scalar belongs', async () => {
  const extra = { acme: 'SECRET', input: 'SECRET' };
  const citation = { type: 'url_citation', url: 'https://example.com/' };
  const annotations = [{ ...citation, ...extra, title: { prompt: 'SECRET' } }];
  const item = { ...message(''), ...extra, content: [{ type: 'output_text', text: 'Hi', annotations, ...extra }] };
  const { wire, response } = await relayed(eventsOf([item]).map((event) => ({ ...event, ...extra })));
  expect(wire).not.toContain('SECRET');
  expect(response.output[0].content).toEqual([{ type: 'output_text', text: 'Hi', annotations: [citation] }]);
});

test('withheld events and padding leave no gap for the reader to wait at', async () => {
  const { wire, events } = await relayed(
    numbered([
      created(),
      { type: 'acme:trace', prompt: 'SECRET' },
      { type: 'keepalive' },
      { type: 'response.shell_call_output_content.delta', output_index: 1, delta: { stdout: 'SECRET' } },
      { ...delta('Hi'), obfuscation: 'SECRET' },
      completed(),
    ]),
  );
  expect(wire).not.toMatch(/SECRET|sequence_number/);
  expect(events.slice(1)).toMatchObject([delta('Hi'), { type: 'response.completed' }]);
});

test('what the model wrote arrives unchanged', async () => {
  const items = [
    { type: 'function_call', id: 'fc', call_id: 'c1', namespace: 'crm', name: 'find', arguments: '{"a":1}' },
    { type: 'custom_tool_call', id: 'ct', call_id: 'c2', name: 'sql', input: 'select 1' },
    { type: 'computer_call', id: 'cu', call_id: 'c3', action: { type: 'drag', path: [{ x: 1, y: 2 }] } },
    { type: 'web_search_call', id: 'ws', action: { type: 'search', queries: ['tides'] } },
    { type: 'image_generation_call', id: 'ig', result: 'aGk=' },
    { type: 'message', id: 'm1', role: 'assistant', content: [{ type: 'refusal', refusal: 'No.' }] },
    { ...message('line\n\ndata: forged\r\u2028'), phase: 'final_answer' },
  ];
  expect((await relayed(eventsOf(items))).response.output).toEqual(items);
});

test('include lets through the types and fields that it names, and no others', async () => {
  const search = { type: 'file_search_call', id: 'fs', queries: [], results: [{ text: 'found' }] };
  const memory = { type: 'acme:memory', id: 'am', facts: [{ a: 1 }] };
  const { wire, events, response } = await relayed(
    numbered([
      created({ metadata: { tab: '2' }, instructions: 'SECRET' }),
      { type: 'acme:trace', span: { ms: 3 } },
      { type: 'acme:debug', prompt: 'SECRET' },
      completed([{ ...search, acme: 'SECRET' }, memory]),
    ]),
    { include: ['response.metadata', ' file_search_call.results', 'acme:memory', 'acme:trace', 'response.created'] },
  );
  expect(wire).not.toContain('SECRET');
  expect(events[1]).toEqual({ type: 'acme:trace', span: { ms: 3 } });
  expect(response).toMatchObject({ metadata: { tab: '2' }, output: [search, memory] });
});

test('an incomplete response stays incomplete', async () => {
  const ending = { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } };
  const { response } = await relayed([created(), delta('Hi'), completed([], ending)]);
  expect(response).toMatchObject({ ...ending, output_text: 'Hi' });
});
