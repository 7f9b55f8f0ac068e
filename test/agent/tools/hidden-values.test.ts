import { runInNewContext } from 'node:vm';
import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { outputs, setup } from '../setup.ts';

test.each([
  ['a promise in a part', () => [{ type: 'input_text', text: Promise.resolve('Hi') }]],
  ['an error from another realm', () => ({ rows: runInNewContext('new Error("Secret")') })],
  ['an error from toJSON', () => ({ rows: { toJSON: () => new Error('Secret') } })],
])('%s reaches the model as an error, not as {}', async (_, execute) => {
  const { thread, input } = setup([reply.functionCall('read'), 'Fine'], {
    tools: [defineTool({ name: 'read', execute })],
  });
  await thread.send('Read').final();
  const sent = JSON.stringify(outputs(input()));
  expect(sent).toContain('Error: ');
  expect(sent).not.toMatch(/\{\}|Secret/);
});
