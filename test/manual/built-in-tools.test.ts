import { expect, test } from 'vitest';
import { codeOf } from '../support/manual.ts';
import { runBlocks } from '../support/run-block.ts';

test("the manual's shell reports output, exit codes and time-outs", async () => {
  const use = `
    import { ResponsesClient } from 'responses-client';
    import { Thread } from 'responses-client/agent';
    import { reply, scriptedServer } from 'responses-client/testing';
    const action = { commands: ['echo hi', 'echo no >&2; exit 3', 'exec sleep 30'], timeout_ms: 1500 };
    const server = scriptedServer([reply.functionCall('shell', action), 'Done']);
    const thread = new Thread(new ResponsesClient(server.clientOptions), { model: 'm', tools: [shell] });
    const { pending } = await thread.send('Go').final();
    await thread.decide({ approve: [pending[0].key] }).final();
    console.log(JSON.stringify(thread.cards()[0].card.result));`;
  const shell = codeOf('docs/built-in-tools.md').find((code) => code.includes('node:child_process'));
  const card = JSON.parse(await runBlocks([shell + use]));
  expect(card).toEqual({ card: 'terminal', output: 'hi\nno\n[timed out]', exitCode: 3 });
});
