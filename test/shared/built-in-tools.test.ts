import { readFileSync } from 'node:fs';
import { readStream } from 'responses-client';
import { applyDiff, defineTool } from 'responses-client/agent';
import { expect, test, vi } from 'vitest';
import { keysOf, setup } from '../agent/setup.ts';
import { specErrors } from './spec.ts';

const read = (name) => readFileSync(`../shared/corpus/streams/${name}.sse`, 'utf8');
const RUN = { stdout: 'notes.txt\n', stderr: '', outcome: { type: 'exit', exit_code: 0 } };
const WEATHER = [{ location: 'San Francisco, CA', unit: 'fahrenheit' }];
const LIST = '## Shopping Checklist\n\n- [ ] Milk\n- [ ] Bread\n- [ ] Eggs\n- [ ] Fresh fruit\n- [ ] Coffee';

/** The tools that the recorded request offered, made with `defineTool()` where the application runs them. */
function toolsLike(declared, execute) {
  return declared.map(({ type, name, description, parameters, defer_loading, ...rest }, index) => {
    const behaviour = { execute, needsApproval: true };
    if (type === 'function') return defineTool({ name, description, parameters, defer_loading, ...behaviour });
    if (rest.execution === 'client') return defineTool({ type, description, parameters, ...behaviour });
    const isLocal = /^(shell|apply_patch)$/.test(type) && !rest.environment;
    return isLocal ? defineTool({ type, native: true, ...behaviour }) : declared[index];
  });
}

test.each([
  {
    file: 'openai-shell',
    execute: () => [RUN],
    given: [{ commands: ['ls -a ~/Desktop'], timeout_ms: null, max_output_length: 8912 }],
    results: [{ type: 'shell_call_output', output: [RUN], max_output_length: 8912 }],
  },
  { file: 'openai-shell-hosted', given: [], results: [] },
  {
    file: 'openai-local-shell',
    given: [],
    results: [{ type: 'local_shell_call_output', output: expect.stringMatching(/^Error/) }],
  },
  {
    file: 'openai-apply-patch',
    execute: ({ diff }) => applyDiff('', diff),
    given: [{ type: 'create_file', path: 'shopping-checklist.md' }],
    results: [{ type: 'apply_patch_call_output', status: 'completed', output: LIST }],
  },
  {
    file: 'openai-apply-patch-delete',
    given: [{ type: 'delete_file', path: 'obsolete.txt' }],
    results: [{ type: 'apply_patch_call_output', status: 'completed' }],
  },
  { file: 'openai-tool-search', given: WEATHER, results: [{ type: 'function_call_output' }] },
  { file: 'azure-tool-search', given: WEATHER, results: [{ type: 'function_call_output' }] },
  {
    file: 'openai-tool-search-client',
    execute: () => ['get_weather'],
    given: [{ goal: expect.stringContaining('weather') }],
    results: [
      { type: 'tool_search_output', execution: 'client', tools: [{ name: 'get_weather', defer_loading: true }] },
    ],
  },
])('$file drives a thread, through an approval and a save, to a well-formed request', async (recorded) => {
  const { output, tools: declared } = await readStream([read(recorded.file)]).final();
  const execute = vi.fn(recorded.execute);
  const options = { tools: toolsLike(declared, execute), store: true };
  const { thread, server, restore, body } = setup(() => 'Fine', options, { strict: false });
  server.enqueue(new Response(read(recorded.file), { headers: { 'content-type': 'text/event-stream' } }));
  await thread.send('Go').final();
  const restored = restore();
  await (recorded.given.length > 0 ? restored.decide({ approve: keysOf(restored) }) : restored.send('Thanks')).final();

  expect(execute.mock.calls.map(([args]) => args)).toMatchObject(recorded.given);
  const { input, tools = [] } = body(1);
  expect(tools).toMatchObject(declared);
  expect(input.slice(1, 1 + output.length)).toEqual(output);
  const added = input.slice(1 + output.length).filter(({ type }) => type !== 'message');
  expect(added).toMatchObject(recorded.results.map((result) => ({ ...result, call_id: output.at(-1).call_id })));
  expect([...input.flatMap((item) => specErrors('InputItem', item)), ...specErrors('CreateResponse', body(1))]).toEqual(
    [],
  );
});
