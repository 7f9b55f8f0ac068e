import { ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { user, wire } from './support.ts';

const weather = { type: 'function', name: 'weather', parameters: {}, defer_loading: true };
const crm = { type: 'namespace', name: 'crm', description: '', tools: [{ ...weather, name: 'find' }] };
const clientSearch = { type: 'tool_search', execution: 'client' };
const exited = { stdout: 'a', stderr: '', outcome: { type: 'exit', exit_code: 0 } };
const update = { type: 'update_file', path: 'a.txt', diff: '@@\n-one two\n+one three\n' };

const KINDS = {
  shell: [{ type: 'shell' }, reply.shellCall('ls'), { type: 'shell_call_output', output: [exited] }],
  patch: [{ type: 'apply_patch' }, reply.applyPatchCall(update), { type: 'apply_patch_call_output', status: 'failed' }],
  search: [
    clientSearch,
    reply.clientToolSearch({ goal: 'rain' }),
    { type: 'tool_search_output', execution: 'client', tools: [weather, crm] },
  ],
  localShell: [
    { type: 'local_shell' },
    { type: 'local_shell_call', action: { type: 'exec', command: ['ls'], env: {} } },
    { type: 'local_shell_call_output', output: 'a' },
  ],
};

/** The error, or null, for the input that `edit` makes of a call and its right result. */
async function errorAfter(kind, edit, chained = false) {
  const [tool, scripted, result] = KINDS[kind];
  const { create } = wire(scriptedServer([scripted, 'OK']));
  const { id, output } = await create({ input: 'Hi', tools: [tool] });
  const input = edit(output[0], { ...result, call_id: output[0].call_id });
  return (await create({ input, tools: [tool], ...(chained && { previous_response_id: id }) })).error;
}

describe.each(Object.keys(KINDS))('a %s call', (kind) => {
  test('takes its result, replayed or by previous_response_id', async () => {
    expect(await errorAfter(kind, (call, result) => [call, result])).toBeNull();
    expect(await errorAfter(kind, (_, result) => [result], true)).toBeNull();
  });

  test.each([
    ['no result', () => [user('Well?')], /No tool output found/],
    ['another call_id', (result) => [{ ...result, call_id: 'other' }], /No tool call found/],
    ['two results', (result) => [result, result], /No tool call found/],
    ["a function's result", ({ call_id }) => [{ type: 'function_call_output', call_id, output: '' }], /No tool call/],
  ])('is rejected with %s', async (_, results, message) => {
    expect((await errorAfter(kind, (call, result) => [call, ...results(result)])).message).toMatch(message);
    expect((await errorAfter(kind, (_, result) => results(result), true)).message).toMatch(message);
  });
});

const ran = (fields) => ({ output: [{ ...exited, ...fields }] });

test.each(
  [
    ['shell', { output: 'a' }, 'output', 'invalid_type'],
    ['shell', { status: 'failed' }, 'status', 'invalid_value'],
    ['shell', { max_output_length: '9' }, 'max_output_length', 'invalid_type'],
    ['shell', ran({ stderr: undefined }), 'output[0].stderr', 'missing_required_parameter'],
    ['shell', ran({ command: 'ls' }), 'output[0].command', 'unknown_parameter'],
    ['shell', ran({ stdout: 'a'.repeat(10_485_761) }), 'output[0].stdout', 'string_above_max_length'],
    ['shell', ran({ outcome: 'exit' }), 'output[0].outcome', 'invalid_type'],
    ['shell', ran({ outcome: { type: 'killed' } }), 'output[0].outcome.type', 'invalid_value'],
    ['shell', ran({ outcome: { type: 'exit', exitCode: 0 } }), 'output[0].outcome.exitCode', 'unknown_parameter'],
    [
      'shell',
      ran({ outcome: { type: 'exit', exit_code: null } }),
      'output[0].outcome.exit_code',
      'missing_required_parameter',
    ],
    ['patch', { status: undefined }, 'status', 'missing_required_parameter'],
    ['patch', { status: 'incomplete' }, 'status', 'invalid_value'],
    ['patch', { output: [] }, 'output', 'invalid_type'],
    ['search', { tools: undefined }, 'tools', 'missing_required_parameter'],
    ['search', { tools: ['weather'] }, 'tools[0]', 'invalid_type'],
    [
      'search',
      { tools: [{ ...crm, tools: [{ name: 'find' }] }] },
      'tools[0].tools[0].type',
      'missing_required_parameter',
    ],
    ['search', { execution: 'local' }, 'execution', 'invalid_value'],
    ['localShell', { output: [exited] }, 'output', 'invalid_type'],
  ].map(([kind, fields, param, code]) => [kind, param, code, fields]),
)('a %s result is rejected at %s as %s', async (kind, param, code, fields) => {
  const error = await errorAfter(kind, (call, result) => [call, { ...result, ...fields }]);
  expect(error).toMatchObject({ param: `input[1].${param}`, code });
});

test.each([
  ['shell', { action: { commands: 'ls' } }, 'action.commands'],
  ['patch', { status: undefined }, 'status'],
  ['patch', { operation: { type: 'update_file', path: 'a' } }, 'operation.diff'],
  ['search', { arguments: '{}' }, 'arguments'],
])('a %s call that comes back with %j is rejected', async (kind, fields, param) => {
  expect((await errorAfter(kind, (call, result) => [{ ...call, ...fields }, result])).param).toBe(`input[0].${param}`);
});

test("a search that claims to be the server's does not answer the client's", async () => {
  const error = await errorAfter('search', (call, result) => [call, { ...result, execution: 'server' }]);
  expect(error.message).toContain('No tool output found for tool search call');
});

test('commands and diffs arrive in deltas that give the calls back', async () => {
  const server = scriptedServer([
    [reply.shellCall({ commands: ['ls -a', 'pwd'], timeout_ms: 5 }), reply.applyPatchCall(update)],
  ]);
  const tools = [{ type: 'shell' }, { type: 'apply_patch' }];
  const stream = new ResponsesClient(server.clientOptions).stream({ model: 'm', input: 'Hi', tools });
  const deltas = [];
  for await (const event of stream) if (event.type.endsWith('.delta')) deltas.push(event.delta);
  expect(deltas.length).toBeGreaterThan(5);
  expect(deltas.join('')).toBe(`ls -apwd${update.diff}`);
  expect((await stream.final()).output).toMatchObject([
    { id: 'sh_1', call_id: 'call_1', action: { commands: ['ls -a', 'pwd'], timeout_ms: 5, max_output_length: null } },
    { id: 'apc_1', call_id: 'call_2', status: 'completed', operation: update },
  ]);
});

test('a search on the server finds the deferred tools, and its call must keep the namespace', async () => {
  const tools = [{ type: 'tool_search' }, weather, crm];
  const { create } = wire(
    scriptedServer([[reply.serverToolSearch('crm'), reply.functionCall('find', {}, { namespace: 'crm' })], 'OK']),
  );
  const [search, found, call] = (await create({ input: 'Hi', tools })).output;
  expect(search).toMatchObject({ call_id: null, execution: 'server', arguments: { paths: ['crm'] } });
  expect(found).toMatchObject({ type: 'tool_search_output', call_id: null, status: 'completed', tools: [crm] });
  const result = { type: 'function_call_output', call_id: call.call_id, output: 'ok' };
  const replay = async (call) => (await create({ input: [search, found, call, result], tools })).error;
  expect(await replay({ ...call, namespace: undefined })).toMatchObject({ param: 'input[2].namespace' });
  expect(await replay(call)).toBeNull();
});

test.each([
  ['a shell that is a function', reply.shellCall('ls'), [{ type: 'function', name: 'shell' }]],
  ['a hosted shell', reply.shellCall('ls'), [{ type: 'shell', environment: { type: 'container_auto' } }]],
  ['no patch tool', reply.applyPatchCall(update), []],
  ["the server's search", reply.clientToolSearch(), [{ type: 'tool_search' }, weather]],
  ["the client's search", reply.serverToolSearch('weather'), [clientSearch, weather]],
  ['other deferred tools', reply.serverToolSearch('crm'), [{ type: 'tool_search' }, weather]],
])(
  'a call does not fit a request with %s, unless the server is lax or the item is written out',
  async (_, scripted, tools) => {
    const errorFor = async (item, options) => (await wire(scriptedServer([item], options)).create({ tools })).error;
    expect((await errorFor(scripted)).code).toBe('script_mismatch');
    expect(await errorFor(scripted, { strict: false })).toBeNull();
    expect(await errorFor(JSON.parse(JSON.stringify(scripted)))).toBeNull();
  },
);

test('a tool that an input item adds is offered', async () => {
  const input = [{ type: 'additional_tools', role: 'developer', tools: [{ type: 'shell' }] }];
  expect((await wire(scriptedServer([reply.shellCall('ls')])).create({ input })).error).toBeNull();
});

test.each([
  [[weather], 'tools.defer_loading'],
  [[crm], 'tools.defer_loading'],
  [[{ type: 'tool_search' }], 'tools.tool_search'],
])('the tools %j are rejected', async (tools, param) => {
  expect((await wire(scriptedServer(['OK'])).create({ tools })).error.param).toBe(param);
});

test('a hand-written call that lacks fields is taken back, and its result is still checked', async () => {
  const { create } = wire(scriptedServer([{ type: 'shell_call' }, 'OK']));
  const [call] = (await create({})).output;
  const replay = (output) => create({ input: [call, { type: 'shell_call_output', call_id: call.call_id, output }] });
  expect((await replay('a')).error.param).toBe('input[1].output');
  expect((await replay([exited])).error).toBeNull();
});
