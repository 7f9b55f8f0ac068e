import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { askWeather, failureOf, kinds, setup, usage } from '../setup.ts';

const texts = (thread) => thread.transcript().map(({ text, name }) => text ?? name);
const keyOf = (thread, text) => thread.transcript().find((entry) => entry.text === text).key;

async function talked(script, messages, options = {}) {
  const context = setup(script, options);
  for (const message of messages) await context.thread.send(message).final();
  return context;
}

test('drops a message and all after it, and keeps the id and the usage', async () => {
  const { thread, restore, input } = await talked(['A', askWeather(), 'B', 'C', 'B again'], ['1', '2', '3']);
  const later = restore();
  const message = later.rewind(keyOf(thread, '2'));
  expect([texts(later), later.id, later.usage]).toEqual([['1', 'A'], thread.id, thread.usage]);
  await later.send(message).final();
  expect(texts(restore(JSON.stringify(later)))).toEqual(['1', 'A', '2', 'B again']);
  expect(kinds(input())).toEqual(['user', 'assistant', 'user']);
});

test('drops a summary that tells of what was dropped', async () => {
  const long = (word) => `${word} `.repeat(100);
  const { thread, input, server } = await talked([long('A'), long('B'), 'C'], ['1', '2', '3']);
  expect(await thread.compact()).toBe(true);
  thread.rewind(keyOf(thread, '2'));
  server.enqueue('B again');
  await thread.send('2 again').final();
  expect(kinds(input())).toEqual(['user', 'assistant', 'user']);
  expect(JSON.stringify(thread)).not.toContain('"summary":{');
});

test('goes on from the right response when it chains', async () => {
  const { thread, body } = await talked([{ output: 'A', id: 'resp_a' }, 'B', 'C'], ['1', '2'], { chain: true });
  await thread.send(thread.rewind(keyOf(thread, '2'))).final();
  expect(body()).toMatchObject({ previous_response_id: 'resp_a', input: [{ content: '2' }] });
});

test('drops calls that wait, and messages that were never sent', async () => {
  const tools = [defineTool({ name: 'pay', needsApproval: true, execute() {} })];
  const { thread, restore } = setup([reply.functionCall('pay'), 'Fine'], { tools });
  const turn = thread.send('1');
  for await (const { type } of turn) if (type === 'tool.call') turn.steer('2') && turn.steer('3');
  expect(texts(thread)).toEqual(['1', 'pay', '2', '3']);
  thread.rewind(keyOf(thread, '3'));
  expect([texts(thread), thread.pending.length]).toEqual([['1', 'pay', '2'], 1]);
  thread.rewind(keyOf(thread, '1'));
  expect([texts(thread), thread.pending]).toEqual([[], []]);
  expect((await restore().send('4').final()).text).toBe('Fine');
});

test('keeps what was sent together with the message, but before it', async () => {
  const items = [
    { role: 'developer', content: 'Be brief' },
    { role: 'user', content: '1' },
    { role: 'user', content: '2' },
  ];
  const { thread } = await talked(['A'], [items]);
  const first = keyOf(thread, '1');
  thread.rewind(keyOf(thread, '2'));
  expect([kinds(thread.history), keyOf(thread, '1')]).toEqual([['developer', 'user'], first]);
  thread.rewind(first);
  expect(kinds(thread.history)).toEqual(['developer']);
  expect(() => thread.send('1', { messageKey: first }).abort()).not.toThrow();
});

test("refuses a key that is not a user's message, and a thread that is at work", async () => {
  const { thread } = await talked(['A', reply.stall()], ['1']);
  for (const key of [keyOf(thread, 'A'), 'unknown', undefined])
    expect(() => thread.rewind(key)).toThrow(usage('no message'));
  const turn = thread.send('2');
  expect(() => thread.rewind(keyOf(thread, '1'))).toThrow(usage('middle of a turn'));
  turn.abort();
});

test('messageKey names a message, and no two entries can share a key', async () => {
  const { thread, restore } = setup([reply.httpError(500), 'A']);
  await failureOf(thread.send('1', { messageKey: 'first' }));
  await thread.send('1', { messageKey: 'second' }).final();
  expect(restore().transcript()).toMatchObject([{ key: 'first' }, { key: 'second' }, { text: 'A' }]);
  for (const messageKey of ['first', keyOf(thread, 'A')])
    expect(() => thread.send('2', { messageKey })).toThrow(usage('has an entry'));
  for (const messageKey of ['', 5, 'x'.repeat(201)])
    expect(() => thread.send('2', { messageKey })).toThrow(usage('1 to 200'));
  expect(() => thread.send(undefined, { messageKey: 'third' })).toThrow(usage('has none'));
});
