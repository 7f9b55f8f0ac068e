import { defineTool } from 'responses-client/agent';
import { relayTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { chatEncoder } from '../../../src/relay/ai-sdk/encoder.ts';
import { askWeather, keysOf, setup, weather } from '../../agent/setup.ts';

function chunksOf(stream) {
  const frames = [...stream.matchAll(/^data: (.*)$/gm)].map(([, data]) => data);
  expect(frames.pop()).toBe('[DONE]');
  return frames.map((data) => JSON.parse(data));
}
const relayed = async (turn, options?) => chunksOf(await relayTurn(turn, { protocol: 'ai-sdk', ...options }).text());
const encoded = (updates, isFollower = false) => chunksOf(updates.map(chatEncoder({ isFollower })).join(''));
const outline = (chunks) => chunks.map(({ type, delta }) => (delta ? `"${delta}"` : type)).join(' ');

const entry = (entry) => ({ type: 'entry', entry });
const question = { type: 'message', key: 'u', role: 'user', text: 'Hi' };
const message = (key, text) => ({ type: 'message', key, role: 'assistant', text });
const card = { call: { card: 'generic', title: 'Refund' } };
const tool = (key, state, fields = {}) => ({ type: 'tool', key, name: 'refund', state, card, input: {}, ...fields });
const END = { type: 'end', status: 'completed', text: '', pending: [] };
const refund = defineTool({ name: 'refund', needsApproval: true, execute: () => 'Refunded' });

test('a turn is one message, named after its question, with a step for each response', async () => {
  const { thread } = setup([[reply.reasoning('Hm.'), 'Wait.', askWeather()], 'Sunny.'], {
    reasoning: { summary: 'auto' },
  });
  const response = relayTurn(thread.send('Weather?', { messageKey: 'u1' }), { protocol: 'ai-sdk' });
  expect(response.headers.get('x-vercel-ai-ui-message-stream')).toBe('v1');
  const chunks = chunksOf(await response.text());
  expect(outline(chunks)).toBe(
    'start start-step reasoning-start "Hm." reasoning-end text-start "Wait." tool-input-start text-end ' +
      'tool-input-available tool-output-available finish-step start-step text-start "Sunny." text-end finish-step finish',
  );
  expect([chunks[0].messageId, chunks.at(-1).finishReason]).toEqual(['u1:reply', 'stop']);
});

describe('endings', () => {
  test.each([
    ['content-filter', false, [reply.refusal('No.')], {}],
    ['content-filter', true, [reply.incomplete('Once', 'content_filter')], {}],
    ['length', true, [reply.incomplete('Once')], {}],
    ['tool-calls', true, [askWeather()], { maxSteps: 1 }],
    ['tool-calls', false, [reply.functionCall('refund')], { tools: [refund] }],
    ['interrupted', true, [], { prepareStep: () => ({ stop: true }) }],
  ])('%s, marked as incomplete: %s', async (finishReason, isMarked, script, options) => {
    const chunks = await relayed(setup(script, options).thread.send('Go'));
    expect(chunks.at(-1)).toEqual({ type: 'finish', finishReason });
    expect(chunks.some(({ messageMetadata }) => messageMetadata?.incomplete)).toBe(isMarked);
  });

  test('a turn that carries on takes the mark off', async () => {
    const { thread } = setup([askWeather(), 'Sunny.']);
    await thread.send('Go', { maxSteps: 1 }).final();
    expect((await relayed(thread.send())).at(-2).messageMetadata).toEqual({ incomplete: false });
  });

  test.each([
    ['a rejection', reply.httpError(401, { message: 'SECRET' }), {}],
    ['a cut', reply.cut('Once upon', { clean: true }), {}],
    ['a failed save', 'Whole.', { onEnd: () => Promise.reject(new Error('SECRET')) }],
  ])('%s ends in an error, and no finish', async (_, answer, options) => {
    const chunks = await relayed(setup([answer]).thread.send('Go'), options);
    expect(chunks.at(-1)).toEqual({ type: 'error', errorText: expect.stringMatching(/^The /) });
    expect(JSON.stringify(chunks)).not.toMatch(/SECRET|"finish"/);
  });
});

describe('text that is taken back', () => {
  test('is discarded with its step, which the next try uses', () => {
    const updates = [question, message('a:0', 'Wrong')].map(entry);
    const chunks = encoded([...updates, { type: 'order', keys: ['u'] }, entry(message('b:0', 'Right')), END]);
    expect(outline(chunks)).toBe(
      'start start-step text-start "Wrong" reset-step text-start "Right" text-end finish-step finish',
    );
  });

  test('is replaced, and the rest of its step is written again', () => {
    const entries = [question, message('a:0', 'Kept'), message('a:1', 'Wrong'), message('a:1', 'Right')];
    expect(outline(encoded([...entries.map(entry), END]))).toContain('reset-step text-start "Kept" text-start "Right"');
  });

  test.each([entry(message('a:0', 'Right')), { type: 'order', keys: ['u', 'b:0'] }])(
    'from an earlier step by $type is an error, since the page cannot be mended',
    (change) => {
      const chunks = encoded([...[question, message('a:0', 'Wrong'), message('b:0', 'Next')].map(entry), change, END]);
      expect(chunks.at(-1)).toEqual({ type: 'error', errorText: expect.stringMatching(/Reload/) });
    },
  );

  test('costs one rewrite when two texts grow by turns', () => {
    const entries = [question, { type: 'reasoning', key: 'a:0', text: '' }, message('a:1', '')].map(entry);
    const deltas = Array.from({ length: 50 }, (_, index) => ({ type: 'text', key: `a:${index % 2}`, text: 'x' }));
    expect(outline(encoded([...entries, ...deltas, END])).match(/reset-step/g)).toHaveLength(1);
  });
});

describe('a decision', () => {
  const earlier = [question, message('a:0', 'Looking.'), message('b:0', 'Asking.'), tool('b:1', 'awaiting_approval')];
  const updates = [
    { type: 'continues', entries: earlier },
    ...[tool('b:1', 'running'), tool('b:1', 'done'), message('c:0', 'Done.')].map(entry),
    { type: 'order', keys: ['b:1', 'c:0'] },
    END,
  ];
  const REST = 'tool-input-available tool-output-available start-step text-start "Done." text-end finish-step finish';

  test('adds to the message of the page that posted it', () => {
    const chunks = encoded(updates);
    expect([chunks[0], outline(chunks)]).toEqual([{ type: 'start' }, `start ${REST}`]);
  });

  test('gives a page that resumes the whole message', () => {
    const chunks = encoded(updates, true);
    expect(chunks[0].messageId).toBe('u:reply');
    expect(outline(chunks)).toMatch(new RegExp(`"Looking.".*"Asking.".*tool-approval-request finish-step ${REST}$`));
  });

  test('tells a page built on readTurn() nothing of the earlier turns', async () => {
    const { thread } = setup([['Asking.', reply.functionCall('refund')], 'Done.'], { tools: [refund] });
    await thread.send('Go').final();
    expect(await relayTurn(thread.decide({ approve: keysOf(thread) })).text()).not.toContain('Asking.');
  });
});

test('a call that runs on after the decision is approved without asking', () => {
  const entries = [question, tool('a:0', 'running'), tool('s:0', 'awaiting_approval', { parent: 'a:0' })];
  const chunks = encoded([...entries.map(entry), { ...END, status: 'awaiting_approval' }]);
  expect(chunks.filter(({ approvalId }) => approvalId)).toMatchObject([
    { type: 'tool-approval-request', approvalId: 's:0' },
    { type: 'tool-approval-request', approvalId: 'a:0', isAutomatic: true },
    { type: 'tool-approval-response', approvalId: 'a:0', approved: true },
  ]);
});

test('a call that a new message displaces is not in the new reply', async () => {
  const { thread } = setup([reply.functionCall('refund'), 'Fine.'], { tools: [refund, weather] });
  await thread.send('Refund me').final();
  expect(outline(await relayed(thread.send('No')))).toBe(
    'start start-step text-start "Fine." text-end finish-step finish',
  );
});
