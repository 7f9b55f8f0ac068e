import { scriptedServer } from 'responses-client/testing';
import { describe, expect, inject, test } from 'vitest';

const call_id = 'call_1';
const ITEMS = [
  { type: 'shell_call', call_id, action: { commands: ['ls'] } },
  { type: 'shell_call_output', call_id, output: [{ stdout: '', stderr: '', outcome: { type: 'timeout' } }] },
  { type: 'local_shell_call', call_id, action: { type: 'exec', command: ['ls'], env: {} } },
  { type: 'local_shell_call_output', call_id, output: '' },
  { type: 'apply_patch_call', call_id, status: 'completed', operation: { type: 'delete_file', path: 'a' } },
  { type: 'apply_patch_call_output', call_id, status: 'completed' },
  { type: 'tool_search_call', call_id, execution: 'client', arguments: {} },
  { type: 'tool_search_output', call_id, execution: 'client', tools: [] },
];

describe.each(['llama.cpp', 'ollama'])('the %s dialect', (dialect) => {
  test.each(ITEMS)('rejects a $type as the real server does', async (item) => {
    const body = JSON.stringify({ model: 'tiny', input: [{ role: 'user', content: 'Hi' }, item] });
    const outcome = async (send) => {
      const reply = await send(`${inject(dialect)}/responses`, { method: 'POST', body });
      return [reply.status, (await reply.json()).error?.message];
    };
    expect(await outcome(scriptedServer(['Hi'], { dialect }).fetch)).toEqual(await outcome(fetch));
  });
});
