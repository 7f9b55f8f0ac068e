import { defineTool, Thread } from 'responses-client/agent';
import { fallback } from 'responses-client/middleware';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { connect, failureOf, keysOf, kinds, outputs, setup } from '../../setup.ts';
import { EDIT, ran, workbench } from './setup.ts';

const WORK = [reply.reasoning('Hm.'), reply.shellCall('ls'), reply.applyPatchCall(EDIT)];
const AS_FUNCTIONS = [
  { type: 'function_call', name: 'shell', arguments: '{"commands":["ls"],"timeout_ms":null,"max_output_length":null}' },
  { type: 'function_call', name: 'apply_patch', arguments: JSON.stringify(EDIT) },
  { type: 'function_call_output', output: JSON.stringify([ran('ran ls\n')]) },
  { type: 'function_call_output', output: 'Error: The tool failed.' },
];
const callsIn = (input) => input.filter(({ type }) => /_(call|output)$/.test(type));

async function nativeHistory() {
  const bench = workbench([WORK, 'Done', 'More'], {
    native: true,
    patch: { execute: () => Promise.reject(new Error()) },
  });
  await bench.thread.send('Go').final();
  return bench;
}

const llama = (script) => connect(script, { dialect: 'llama.cpp' });

test('a native history is sent in the function form once the tools have that form', async () => {
  const { restore, input, server } = await nativeHistory();
  const restored = restore(undefined, { tools: workbench([], {}).options.tools });
  await restored.send('And?').final();
  expect(callsIn(input())).toMatchObject(AS_FUNCTIONS);
  expect(server.requests).toHaveLength(3);
  expect(kinds(restored.history)).toContain('shell_call');
});

test('an unknown server that rejects native items is still told what was run', async () => {
  const { thread } = await nativeHistory();
  const refusal = Response.json({ error: { message: 'Bad input' } }, { status: 400 });
  const intercept = ({ body }) => (kinds(body.input).includes('shell_call') ? refusal.clone() : undefined);
  const other = setup(['Fine'], { tools: [] }, { intercept, strict: false });
  expect((await other.restore(JSON.stringify(thread)).send('And?').final()).text).toBe('Fine');
  expect(callsIn(other.input())).toMatchObject(AS_FUNCTIONS);
});

test('native tools and their history become functions on a server that has only those', async () => {
  const { thread, options, run } = await nativeHistory();
  const { client, body } = llama([reply.functionCall('shell', { commands: ['pwd'] }), 'Fine']);
  const moved = Thread.restore(client, JSON.stringify(thread), options);
  expect((await moved.send('And?', { tool_choice: { type: 'shell' } }).final()).text).toBe('Fine');
  expect(body(1).tools).toEqual(workbench([], {}).options.tools.map(({ definition }) => definition));
  expect(body(1).tool_choice).toEqual({ type: 'function', name: 'shell' });
  expect(callsIn(body(1).input)).toMatchObject(AS_FUNCTIONS);
  expect(run.mock.lastCall[0].commands).toEqual(['pwd']);
  expect(moved.cards().at(-1).card.result).toMatchObject({ card: 'terminal', output: 'ran pwd\n' });
});

test('a turn that falls back in the middle carries its native calls along', async () => {
  const spare = llama(['Fine']);
  const shell = { needsApproval: true };
  const { thread } = workbench([reply.shellCall('ls'), reply.httpError(503)], { native: true, shell });
  await thread.send('Go').final();
  const middleware = [fallback({ client: spare.client, model: 'local' })];
  expect((await thread.decide({ approve: keysOf(thread) }, { middleware }).final()).text).toBe('Fine');
  expect(callsIn(spare.input())).toMatchObject([AS_FUNCTIONS[0], AS_FUNCTIONS[2]]);
});

test('a shell in a container cannot become a function', async () => {
  const tools = [{ type: 'shell', environment: { type: 'container_auto' } }];
  const thread = new Thread(llama(() => 'Fine').client, { model: 'test', tools });
  expect(await failureOf(thread.send('Go'))).toMatchObject({ code: 'tool_ignored' });
});

test('there, namespaces are flattened and deferred tools are loaded', async () => {
  const lookup = (says) =>
    defineTool({ name: 'lookup', description: 'Finds.', defer_loading: true, execute: () => says });
  const note = defineTool({ type: 'custom', name: 'note', execute: (text) => `noted ${text}` });
  const tools = [
    { type: 'tool_search' },
    lookup('top'),
    { type: 'namespace', name: 'crm', description: 'Customers.', tools: [lookup('crm'), note] },
  ];
  const found = ['lookup', 'crm'].map((namespace) => reply.functionCall('lookup', {}, { namespace }));
  const first = setup([[reply.serverToolSearch(['lookup', 'crm']), found].flat(), 'Done'], { tools });
  await first.thread.send('Go').final();

  const calls = [
    reply.functionCall('crm__lookup'),
    reply.functionCall('crm__note', { input: 'hi' }),
    reply.functionCall('lookup'),
  ];
  const { client, body } = llama([calls, 'Fine']);
  const moved = Thread.restore(client, JSON.stringify(first.thread), first.options);
  const tool_choice = {
    type: 'allowed_tools',
    mode: 'auto',
    tools: [{ type: 'namespace', name: 'crm' }, { type: 'tool_search' }],
  };
  await moved.send('And?', { tool_choice }).final();
  const sent = body();
  expect(
    sent.tools.map(({ type, name, description, defer_loading }) => [type, name, description, defer_loading]),
  ).toEqual([
    ['function', 'lookup', 'Finds.', undefined],
    ['function', 'crm__lookup', 'Customers.\n\nFinds.', undefined],
    ['function', 'crm__note', 'Customers.', undefined],
  ]);
  expect(sent.tool_choice.tools.map(({ name }) => name)).toEqual(['crm__lookup', 'crm__note']);
  expect(sent.input.flatMap(({ name }) => name ?? [])).toEqual([
    'lookup',
    'crm__lookup',
    'crm__lookup',
    'crm__note',
    'lookup',
  ]);
  expect(outputs(sent.input)).toEqual(['top', 'crm', 'crm', 'noted hi', expect.stringMatching(/may not be used/)]);
  expect(moved.cards().at(-2)).toMatchObject({ name: 'note', namespace: 'crm' });
});
