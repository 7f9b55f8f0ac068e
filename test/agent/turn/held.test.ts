import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { failureOf, keysOf, setup } from '../setup.ts';

/** A thread whose model has asked for `build` and then `test`. `needsApproval` gets a command and those that have run. */
async function paused(needsApproval, ...later) {
  const ran = [];
  const shell = defineTool({
    type: 'shell',
    needsApproval: ({ commands }) => needsApproval(commands[0], ran),
    execute({ commands }) {
      ran.push(...commands);
      return [{ stdout: '', stderr: '', outcome: { type: 'exit', exit_code: 0 } }];
    },
  });
  const calls = ['build', 'test'].map((command) => reply.functionCall('shell', { commands: [command] }));
  const context = setup([calls, ...later, 'Done'], { tools: [shell] });
  await context.thread.send('Go').final();
  return { ...context, ran };
}

const rejection = () => reply.httpError(400, { param: 'model' });

test('a command that waits behind another still does so after a message that the server rejects', async () => {
  const { thread, restore, ran } = await paused((command) => command === 'build', rejection());
  const before = thread.transcript();
  await failureOf(thread.send('Never mind'));
  expect(thread.transcript()).toEqual(before);
  await restore()
    .decide({ approve: keysOf(thread) })
    .final();
  expect(ran).toEqual(['build', 'test']);
});

test('a command that was held is judged by needsApproval when its turn comes', async () => {
  const { thread, restore, ran } = await paused((command, ran) => command === 'build' || ran.length > 0);
  const later = restore();
  expect((await later.decide({ approve: keysOf(thread) }).final()).status).toBe('awaiting_approval');
  expect(ran).toEqual(['build']);
  await later.decide({ approve: keysOf(later) }).final();
  expect(ran).toEqual(['build', 'test']);
});

test('a command that was approved before its turn keeps its approval', async () => {
  const { thread, restore, ran } = await paused(() => true, rejection());
  const [first, second] = keysOf(thread);
  await thread.decide({ approve: [second] }).final();
  await failureOf(thread.send('Never mind'));
  expect(
    (
      await restore()
        .decide({ approve: [first] })
        .final()
    ).status,
  ).toBe('completed');
  expect(ran).toEqual(['build', 'test']);
});
