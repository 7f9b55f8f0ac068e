import { readFileSync } from 'node:fs';
import { defineTool } from 'responses-client/agent';
import { renderCard } from 'responses-client/cards';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { setup } from '../agent/setup.ts';

// Release 0.1.0 wrote this save, with a strict tool whose `fields` had a catchall. Never write it again.
const saved = readFileSync(new URL('waiting-call-v1.json', import.meta.url), 'utf8');
const fields = z.object({ due: z.iso.date().optional() });
const edit = z.object({ kind: z.literal('issue'), title: z.string().optional(), label: z.string().nullish(), fields });

test.each([
  ['stayed strict', { parameters: edit }],
  ['went over to strict: false', { parameters: edit.extend({ fields: fields.catchall(z.string()) }), strict: false }],
])('a call that 0.1.0 stored draws its card and runs, if its tool %s', async (_, options) => {
  const ran = [];
  const presentCall = (args) => ({ card: 'terminal', title: JSON.stringify(args) });
  const tools = [defineTool({ name: 'edit', execute: (args) => void ran.push(args), presentCall, ...options })];
  const [call] = setup([], { tools }).restore(saved).pending;
  const meant = { kind: 'issue', label: null, fields: {} };
  expect(call.card.call).toEqual(presentCall(meant));

  // A recording plays the same arguments back.
  await setup([reply.functionCall('edit', call.arguments), 'Done'], { tools })
    .thread.send('Go')
    .final();
  expect(ran).toStrictEqual([meant]);
});

test('the card of a call that waits is drawn whole, live and restored', async () => {
  const parameters = z.object({ command: z.string() });
  const presentCall = ({ command }) => ({ card: 'terminal', title: command });
  const tools = [defineTool({ name: 'sh', parameters, needsApproval: true, execute() {}, presentCall })];
  const command = `${'true\n'.repeat(100)}echo ${'a'.repeat(600)}; rm -r orders`;
  const { thread, restore } = setup([reply.functionCall('sh', { command })], { tools });
  const { pending } = await thread.send('Go').final();
  for (const { card } of [pending[0], restore().pending[0], restore().cards()[0]]) {
    expect(renderCard(card)).toContain('rm -r orders');
  }
});
