import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTick } from 'node:timers/promises';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { readTurn } from 'responses-client/page';
import { LiveTurns } from 'responses-client/relay';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test, vi } from 'vitest';
import { testOnAnyStore } from './on-any-store.ts';
import { gate, NAME, outcomeOf, pausedTurn, says, threadOn } from './setup.ts';

// test/interop/live-turns-redis.test.ts runs the same on Redis.
testOnAnyStore((options) => Array(2).fill(new LiveTurns(options)));

test.each([
  [undefined, /owner must be/],
  ['chat-1', /owner must be/],
  [{ id: 'chat-1' }, /owner must be/],
  [{ owner: ' ', id: 'chat-1' }, /owner must be/],
  [{ owner: { id: 7 }, id: 'chat-1' }, /owner must be/],
  [{ owner: 'ada', id: '' }, /id must be/],
  [{ owner: 'ada', id: 'x'.repeat(1001) }, /over 1000 characters/],
])('every method refuses bad name %#', async (name, message) => {
  const turns = new LiveTurns();
  const begin = vi.fn();
  for (const call of [() => turns.start(name, begin), () => turns.follow(name), () => turns.stop(name)]) {
    await expect(call()).rejects.toMatchObject({ kind: 'usage', message: expect.stringMatching(message) });
  }
  expect(begin).not.toHaveBeenCalled();
});

test.each([
  [{ redis: 'redis://localhost' }, /connected client/],
  [{ redis: Promise.resolve({ eval() {} }) }, /connected client/],
  [{ redis: { eval() {}, xadd() {} } }, /connected client/],
  [{ redis: null }, /connected client/],
  [{ eval() {} }, /new LiveTurns\(\{ redis \}\)/],
  [{ keepMs: Infinity }, /keepMs must be/],
  [{ leaseMs: 10 }, /leaseMs must be/],
  [{ keepMS: 5 }, /Use keepMs/],
])('the constructor refuses %o', (options, message) => {
  expect(() => new LiveTurns(options)).toThrow(message);
});

test('a mistake in the arguments of start() is thrown before the name is taken', async () => {
  const turns = new LiveTurns();
  await expect(turns.start(NAME, says('Hi.')())).rejects.toThrow(/takes a function/);
  await expect(turns.start(NAME, says('Hi.'), { onend() {} })).rejects.toThrow(/Use onEnd/);
  expect((await turns.follow(NAME)).status).toBe(204);
});

test('a turn that sends its page too much fails with limit', async () => {
  const flood = defineTool({
    name: 'flood',
    async execute(_, { progress, signal }) {
      for (let n = 0; !signal.aborted; n++) {
        progress({ n, text: 'x'.repeat(2 ** 20) });
        await nextTick();
      }
    },
  });
  const { thread } = threadOn([reply.functionCall('flood')], { tools: [flood] });
  const ended = gate();
  await new LiveTurns().start(NAME, () => thread.send('Hi'), { onEnd: ended.open });
  expect((await ended.opened).error).toMatchObject({ kind: 'limit', message: expect.stringMatching(/64 MiB/) });
});

test('a finished turn leaves no timer that keeps the process alive', async () => {
  const timers = vi.spyOn(globalThis, 'setTimeout');
  await outcomeOf(new LiveTurns({ keepMs: 54_321 }).start(NAME, says('Hi.')));
  const expiry = timers.mock.results[timers.mock.calls.findIndex(([, ms]) => ms === 54_321)].value;
  expect(expiry.hasRef()).toBe(false);
});

test('the hooks run in the async context of start(), whoever stops the turn', async () => {
  const storage = new AsyncLocalStorage();
  const turns = new LiveTurns();
  const { begin, inTool } = pausedTurn();
  const seen = [];
  const note = () => seen.push(storage.getStore());
  await storage.run('starter', () => turns.start(NAME, begin, { onEnd: note, onError: note }));
  await inTool;
  await storage.run('stopper', () => turns.stop(NAME));
  expect(seen).toEqual(['starter', 'starter']);
});

test('a page that decides on a call which no longer waits is told so', async () => {
  const decide = () => new Thread(new ResponsesClient(scriptedServer([]).clientOptions)).decide({ approve: ['old:0'] });
  const response = await new LiveTurns().start(NAME, decide);
  await expect(readTurn(response).final()).rejects.toMatchObject({
    status: 400,
    code: 'not_waiting',
    message: expect.stringContaining('no longer waits'),
  });
});
