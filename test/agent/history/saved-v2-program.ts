import { defineTool, threadTool } from 'responses-client/agent';
import { z } from 'zod';

/** The options of the thread in saved-v2.json. `ran` hears of each command and payment. */
export function optionsOfVersion2(client, ran) {
  const shell = defineTool({
    type: 'shell',
    native: true,
    needsApproval: ({ commands }) => commands[0].startsWith('rm'),
    execute: ({ commands }) =>
      ran.push(...commands) && [{ stdout: 'ok', stderr: '', outcome: { type: 'exit', exit_code: 0 } }],
  });
  const pay = defineTool({
    name: 'pay',
    parameters: z.object({ amount: z.number() }),
    needsApproval: true,
    execute: ({ amount }) => ran.push(amount) && `Paid ${amount}\0`,
    output: { presentationMeta: ({ amount }) => ({ amount }) },
  });
  const clerk = threadTool({ name: 'clerk', client, options: { model: 'small', tools: [pay] } });
  return { model: 'big', reasoning: { summary: 'auto' }, tools: [shell, pay, clerk], claim: () => true };
}
