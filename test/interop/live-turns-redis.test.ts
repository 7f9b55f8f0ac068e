import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { RESP_TYPES } from '@redis/client';
import { readTurn } from 'responses-client/page';
import { LiveTurns } from 'responses-client/relay';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { testOnAnyStore } from '../relay/live/on-any-store.ts';
import { NAME, outcomeOf, pausedTurn, says, textOf, threadOn } from '../relay/live/setup.ts';
import { startRedis } from './redis.ts';

const leaseMs = 2400;
const LOST = { kind: 'connection', code: 'turn_lost' };
const PATIENTLY = { timeout: 30_000 };

async function twoWorkers(options) {
  const redis = await startRedis();
  const worker = async () => new LiveTurns({ redis: await redis.connect(), ...options });
  return { ...redis, here: await worker(), there: await worker() };
}

testOnAnyStore(async (options) => {
  const { here, there } = await twoWorkers(options);
  return [here, there];
});

test.each([
  ['RESP2', (connect) => connect({ RESP: 2 })],
  ['RESP3', (connect) => connect({ RESP: 3 })],
  ['buffers', async (connect) => (await connect()).withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer })],
])('a client that is set to %s works', async (_, client) => {
  const turns = new LiveTurns({ redis: await client((await startRedis()).connect) });
  expect(await textOf(turns.start(NAME, says('春天')))).toBe('春天');
  expect(await textOf(turns.follow(NAME))).toBe('春天');
  expect(await turns.stop(NAME)).toBe(false);
});

test('waiting followers block no connection and open none, and stop asking when they leave', async () => {
  const { here, there, admin } = await twoWorkers();
  const { begin, finish } = pausedTurn();
  const own = await here.start(NAME, begin);
  const followers = await Promise.all(Array.from({ length: 5 }, async () => readTurn(await there.follow(NAME))));
  for (const follower of followers) follower.final();
  await expect.poll(() => followers.every(({ snapshot }) => snapshot.length === 3)).toBe(true);
  expect(await admin.info('clients')).toMatch(/connected_clients:3\r.*\nblocked_clients:0\r/s);

  for (const follower of followers) follower.abort();
  await sleep(200);
  await admin.configResetStat();
  await sleep(300);
  expect(await admin.info('commandstats')).not.toContain('xrange');
  finish();
  await outcomeOf(own);
});

test('a silent turn keeps its name past the lease, and every key expires after its end', async () => {
  const { here, there, admin } = await twoWorkers({ leaseMs, keepMs: 100 });
  const { begin, finish } = pausedTurn();
  await here.start(NAME, begin);
  await sleep(leaseMs * 1.3);
  expect((await there.start(NAME, says('No.'))).status).toBe(409);
  const [follower, tooSlow] = [await there.follow(NAME), await there.follow(NAME)];
  finish();
  expect(await textOf(follower)).toBe('Looking.\n\nFound it.');
  await expect.poll(() => admin.keys('*'), PATIENTLY).toEqual([]);
  expect(await outcomeOf(tooSlow)).toMatchObject(LOST);
});

describe('a worker in another process', () => {
  async function startWorker() {
    const { url, there, admin } = await twoWorkers({ leaseMs });
    const worker = fork('test/interop/live-turns-worker.ts', [url, `${leaseMs}`], { execArgv: ['--import', 'tsx'] });
    onTestFinished(() => void worker.kill('SIGKILL'));
    const messages = [];
    worker.on('message', (message) => messages.push(message));
    await expect.poll(() => messages, PATIENTLY).toContain('waiting');
    const follower = readTurn(await there.follow(NAME));
    follower.final();
    await expect.poll(() => follower.snapshot.at(-1)?.state).toBe('running');
    messages.length = 0;
    return { worker, messages, there, admin, follower };
  }

  test('that is killed fails its followers and loses the name within the lease', async () => {
    const { worker, there, admin, follower } = await startWorker();
    worker.kill('SIGKILL');
    await once(worker, 'exit');
    const [name] = await admin.keys('*}');
    expect(await admin.pTTL(name)).toSatisfy((ms) => ms > 0 && ms <= leaseMs);
    await expect(follower.final()).rejects.toMatchObject(LOST);
    expect(follower.snapshot[1].text).toBe('Looking.');
    expect((await there.follow(NAME)).status).toBe(204);
    expect(await textOf(there.start(NAME, says('Next.')))).toBe('Next.');
  });

  test('that wakes after its lease neither writes nor saves over the next turn', async () => {
    const { worker, messages, there, follower } = await startWorker();
    worker.kill('SIGSTOP');
    await expect(follower.final()).rejects.toMatchObject(LOST);
    const next = pausedTurn();
    await there.start(NAME, next.begin);
    worker.send('finish');
    worker.kill('SIGCONT');
    await once(worker, 'close');
    expect(messages).toEqual(['onError turn_lost', 'page turn_lost']);
    expect((await there.start(NAME, says('No.'))).status).toBe(409);
    next.finish();
    expect(await textOf(there.follow(NAME))).toBe('Looking.\n\nFound it.');
  });

  test('is stopped from here, and then exits by itself', async () => {
    const { worker, messages, there } = await startWorker();
    const closed = once(worker, 'close');
    await there.stop(NAME);
    worker.send('finish');
    expect(await closed).toEqual([0, null]);
    expect(messages).toContain('saved');
  });
});

describe('trouble with Redis', () => {
  const TEXT = Array.from({ length: 200 }, (_, n) => n).join(' ');
  const counts = () => threadOn([TEXT], {}, { delayMs: 5 }).thread.send('Count');

  test('dropped connections cost no text', async () => {
    const { here, there, admin } = await twoWorkers();
    const readers = [textOf(await here.start(NAME, counts)), textOf(await there.follow(NAME))];
    for (let n = 0; n < 4; n++) {
      await sleep(200);
      await admin.sendCommand(['CLIENT', 'KILL', 'TYPE', 'normal']);
    }
    expect(await Promise.all(readers)).toEqual([TEXT, TEXT]);
  });

  test('a write whose reply is lost is not doubled', async () => {
    const { there, connect } = await twoWorkers();
    const client = await connect();
    let calls = 0;
    const redis = {
      async eval(...args) {
        const reply = await client.eval(...args);
        if (++calls % 2 === 0) throw new Error('Socket closed unexpectedly');
        return reply;
      },
    };
    const onError = vi.fn();
    expect(await textOf(new LiveTurns({ redis }).start(NAME, counts, { onError }))).toBe(TEXT);
    expect(await textOf(there.follow(NAME))).toBe(TEXT);
    expect(onError).not.toHaveBeenCalled();
  });

  test('a long outage stops the turn, which is saved while the name is still its own', async () => {
    const { here, there, server } = await twoWorkers({ leaseMs });
    const { begin, inTool } = pausedTurn();
    const [onEnd, onError] = [vi.fn(), vi.fn()];
    const readers = [await here.start(NAME, begin, { onEnd, onError }), await there.follow(NAME)].map(outcomeOf);
    const { signal } = await inTool;
    server.kill('SIGKILL');
    expect(await Promise.all(readers)).toMatchObject([LOST, LOST]);
    expect(signal.aborted).toBe(true);
    expect(onEnd.mock.calls).toMatchObject([[{ error: LOST }]]);
    expect(onError.mock.calls).toMatchObject([[LOST]]);
  });

  test.each([
    ['its name', '*}'],
    ['its stream', '*}:*'],
  ])('the eviction of %s fails a turn, and leaves no gap', async (_, pattern) => {
    const { here, there, admin } = await twoWorkers();
    const { begin } = pausedTurn();
    const onEnd = vi.fn();
    const readers = [await here.start(NAME, begin, { onEnd }), await there.follow(NAME)].map(outcomeOf);
    await expect.poll(() => admin.keys('*')).toHaveLength(2);
    await admin.del(await admin.keys(pattern));
    expect(await Promise.all(readers)).toMatchObject([LOST, LOST]);
    expect(onEnd).toHaveBeenCalledOnce();
    expect(await textOf(there.start(NAME, says('Next.')))).toBe('Next.');
  });

  test('while Redis is silent every method fails, and a claim that arrives late keeps no name', async () => {
    const { here, server } = await twoWorkers({ leaseMs });
    const begin = vi.fn();
    server.kill('SIGSTOP');
    const outcomes = await Promise.allSettled([here.start(NAME, begin), here.follow(NAME), here.stop(NAME)]);
    expect(outcomes).toMatchObject(Array(3).fill({ reason: { kind: 'connection', code: 'redis_failed' } }));
    expect(begin).not.toHaveBeenCalled();
    server.kill('SIGCONT');
    expect(await textOf(here.start(NAME, says('Back.')))).toBe('Back.');
  });
});
