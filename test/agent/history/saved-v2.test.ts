import { readFileSync } from 'node:fs';
import { Thread } from 'responses-client/agent';
import { expect, test } from 'vitest';
import { connect, keysOf, outputs } from '../setup.ts';
import { optionsOfVersion2 } from './saved-v2-program.ts';

// Release 0.2.0 wrote this save. It must open in every later release, so it is never edited or written again.
const SAVED = readFileSync(new URL('saved-v2.json', import.meta.url), 'utf8');

function open(script = []) {
  const [connection, ran] = [connect(script), []];
  const thread = Thread.restore(connection.client, SAVED, optionsOfVersion2(connection.client, ran));
  return { ...connection, ran, thread };
}

test('a save of format 2 opens whole', () => {
  const { thread } = open();
  expect(thread.toJSON()).toEqual(JSON.parse(SAVED));
  expect(outputs(thread.history)[0]).toBe('Paid 1\0');
  expect(thread.transcript()).toMatchObject([
    { key: 'first', text: 'What is this?', attachments: [{ kind: 'image' }] },
    { type: 'reasoning', text: 'A picture of a bill.' },
    { role: 'assistant' },
    { text: 'Pay it.' },
    { name: 'pay', state: 'done', meta: { amount: 1 } },
    { name: 'pay', state: 'refused' },
    { text: 'Be brief.' },
    { text: 'One is paid.' },
    { text: 'Was it paid?' },
    { text: 'Yes, the first.' },
    { text: 'Clean up, and pay the rest.' },
    { name: 'shell', state: 'awaiting_approval' },
    { name: 'shell', state: 'running' },
    { name: 'clerk', state: 'running' },
    { name: 'pay', state: 'awaiting_approval' },
    { text: 'Thank you.' },
  ]);
});

test('it goes on with its held command, its paused sub-agent, its summary and its queued message', async () => {
  const { thread, ran, input } = open(['Paid the rest.', 'All done.']);
  expect((await thread.decide({ approve: keysOf(thread) }).final()).text).toBe('All done.');
  expect([ran.filter((each) => each !== 3), ran.length]).toEqual([['rm old.log', 'ls'], 3]);
  expect([outputs(input()).at(-1), input().at(-1).content]).toEqual(['Paid the rest.', 'Thank you.']);
  expect(JSON.stringify(input())).not.toContain('That is a bill');
});
