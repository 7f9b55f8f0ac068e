import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { failureOf, keysOf, setup } from '../setup.ts';

test('a command that waits behind another still does so after a message that the server rejects', async () => {
  const ran = [];
  const shell = defineTool({
    type: 'shell',
    needsApproval: ({ commands }) => commands[0] === 'build',
    execute: ({ commands }) =>
      ran.push(...commands) && [{ stdout: '', stderr: '', outcome: { type: 'exit', exit_code: 0 } }],
  });
  const calls = ['build', 'test'].map((command) => reply.functionCall('shell', { commands: [command] }));
  const { thread, restore } = setup([calls, reply.httpError(400, { param: 'model' }), 'Done'], { tools: [shell] });
  await thread.send('Go').final();
  const before = thread.transcript();
  await failureOf(thread.send('Never mind'));
  expect(thread.transcript()).toEqual(before);
  await restore()
    .decide({ approve: keysOf(thread) })
    .final();
  expect(ran).toEqual(['build', 'test']);
});
