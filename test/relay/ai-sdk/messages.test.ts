import { defineTool, ToolError } from 'responses-client/agent';
import { chatMessages } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { askWeather, setup, usage } from '../../agent/setup.ts';

const outline = (messages) => messages.map(({ id, parts }) => `${id} ${parts.map(({ type }) => type).join(' ')}`);

test('each message has one reply, with its steps and steering, and the ids outlast a restore', async () => {
  const { thread, restore } = setup([askWeather(), askWeather(), 'Sunny.', 'Bye.']);
  const turn = thread.send('Weather?', { messageKey: 'u1' });
  for await (const { type } of turn) if (type === 'tool.result' && thread.cards().length === 1) turn.steer('In Rome.');
  await thread.send('Thanks', { messageKey: 'u2' }).final();
  expect(outline(chatMessages(restore().transcript()))).toEqual([
    'u1 text',
    'u1:reply step-start tool-weather steering-message step-start tool-weather step-start text',
    'u2 text',
    'u2:reply step-start text',
  ]);
});

test("a call's output shows no more than its entry does", async () => {
  const tools = [
    defineTool({ name: 'hidden', execute: () => 'SECRET' }),
    defineTool({ name: 'throws', execute: () => Promise.reject(new ToolError('SECRET')) }),
    defineTool({ name: 'meta', execute: () => 'SECRET', output: { presentationMeta: () => ({ count: 2 }) } }),
    defineTool({ name: 'drawn', execute: () => 'SECRET', presentResult: () => ({ card: 'generic', title: 'Found' }) }),
    defineTool({ name: 'object', execute: () => ({ rows: [1] }) }),
    defineTool({ name: 'digits', execute: () => '[12345678901234567890]' }),
    defineTool({ name: 'open', execute: () => Promise.reject(new ToolError('No such order.')) }),
  ];
  const { thread } = setup([tools.map(({ definition }) => reply.functionCall(definition.name)), 'Done.'], { tools });
  await thread.send('Go').final();
  const [, { parts }] = chatMessages(thread.transcript({ results: ['object', 'digits', 'open'] }));
  expect(parts.slice(1, 8)).toMatchObject([
    { state: 'output-available', output: null },
    { state: 'output-error', errorText: 'The tool failed.' },
    { output: { count: 2 } },
    { output: null, toolMetadata: { card: { result: { title: 'Found' } } } },
    { output: { rows: [1] } },
    { output: '[12345678901234567890]' },
    { errorText: expect.stringContaining('No such order.') },
  ]);
  expect(JSON.stringify(parts)).not.toContain('SECRET');
});

test('only a reply that stops short of an answer is marked', async () => {
  const typed = reply.functionCall('structured_output', { n: 1 });
  const { thread } = setup(['Whole.', typed, reply.incomplete('Once'), askWeather(), reply.stall('Once upon')]);
  await thread.send('Go').final();
  await thread.send('Go', { schema: z.object({ n: z.number() }), mode: 'tool' }).final();
  await thread.send('Go').final();
  await thread.send('Go', { maxSteps: 1 }).final();
  for await (const _ of thread.send('Go').text()) break;
  const replies = chatMessages(thread.transcript()).filter(({ role }) => role === 'assistant');
  expect(replies.map(({ metadata }) => metadata?.incomplete)).toEqual([undefined, undefined, true, true, true]);
});

test('an imported greeting is a reply to no message', () => {
  const { thread } = setup([], { history: [{ role: 'assistant', content: 'How can I help?' }] });
  expect(outline(chatMessages(thread.transcript()))).toEqual([':reply step-start text']);
  expect(() => chatMessages(thread)).toThrow(usage(/takes a transcript/));
});
