import { setTimeout as sleep } from 'node:timers/promises';
import { defineTool } from 'responses-client/agent';
import { readTurn } from 'responses-client/page';
import { chatTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { gate, NAME, outcomeOf, pausedTurn, says, textOf, threadOn } from './setup.ts';

/**
 * What `LiveTurns` promises with Redis and without. `workers(options)` gives the instance that starts turns, and the one
 * that later requests land on.
 */
export function testOnAnyStore(workers) {
  describe('start()', () => {
    test('runs the turn to its end when the page leaves', async () => {
      const [here, there] = await workers();
      const { thread, begin, inTool, finish } = pausedTurn();
      const ended = gate();
      const response = await here.start(NAME, begin, { onEnd: ended.open });
      const { signal } = await inTool;
      await response.body.cancel();
      expect(signal.aborted).toBe(false);
      finish();
      expect(await ended.opened).toMatchObject({ thread, result: { text: 'Found it.' } });
      expect(await textOf(there.follow(NAME))).toBe('Looking.\n\nFound it.');
    });

    test('holds the name from before its function runs until onEnd has run', async () => {
      const [here, there] = await workers();
      const [loading, loaded, saving, saved] = [gate(), gate(), gate(), gate()];
      const load = async () => {
        loading.open();
        await loaded.opened;
        return says('One.')();
      };
      const onEnd = () => {
        saving.open();
        return saved.opened;
      };
      const first = outcomeOf(here.start(NAME, load, { onEnd }));
      const second = vi.fn();
      await loading.opened;
      expect(await outcomeOf(there.start(NAME, second))).toMatchObject({ status: 409, code: 'turn_running' });
      loaded.open();
      await saving.opened;
      expect((await there.start(NAME, second)).status).toBe(409);
      saved.open();
      expect(await first).toMatchObject({ text: 'One.' });
      expect(second).not.toHaveBeenCalled();
    });

    test('lets one of many at once have the name', async () => {
      const both = await workers();
      const { begin, finish } = pausedTurn();
      const responses = await Promise.all(Array.from({ length: 10 }, (_, n) => both[n % 2].start(NAME, begin)));
      expect(responses.map(({ status }) => status).sort()).toEqual([200, ...Array(9).fill(409)]);
      finish();
      await outcomeOf(responses.find(({ ok }) => ok));
    });

    test.each(['its own page', 'a follower'])('has freed the name when %s sees the end', async (who) => {
      const [here, there] = await workers();
      const pay = defineTool({ name: 'pay', needsApproval: true, execute: () => 'Paid.' });
      const { thread } = threadOn([reply.functionCall('pay'), 'Done.'], { tools: [pay] });
      const own = await here.start(NAME, () => thread.send('Pay'));
      const { pending } = await outcomeOf(who === 'a follower' ? there.follow(NAME) : own);
      const approval = there.start(NAME, () => thread.decide({ approve: [pending[0].key] }));
      expect(await outcomeOf(approval)).toMatchObject({ status: 'completed', text: 'Done.' });
    });

    test('frees the name when its function throws, and tells a follower that came meanwhile', async () => {
      const [here, there] = await workers();
      const [loading, loaded] = [gate(), gate()];
      const thrown = new Error('postgres://secret is down');
      const starting = here.start(NAME, async () => {
        loading.open();
        await loaded.opened;
        throw thrown;
      });
      await loading.opened;
      const follower = await there.follow(NAME);
      loaded.open();
      await expect(starting).rejects.toBe(thrown);
      expect(await outcomeOf(follower)).toMatchObject({
        kind: 'callback',
        message: expect.not.stringContaining('secret'),
      });
      expect((await there.follow(NAME)).status).toBe(204);
      expect(await textOf(there.start(NAME, says('Back.')))).toBe('Back.');
    });

    test('answers 400 to a request that the thread cannot take', async () => {
      const [here] = await workers();
      const { thread } = threadOn([]);
      const onError = vi.fn();
      const response = here.start(NAME, () => thread.send(thread.rewind('no-such-key')), { onError });
      expect(await outcomeOf(response)).toMatchObject({ status: 400, kind: 'usage' });
      expect(onError.mock.calls).toEqual([
        [expect.objectContaining({ message: expect.stringMatching(/no-such-key/) })],
      ]);
      expect(await textOf(here.start(NAME, says('Next.')))).toBe('Next.');
    });

    test('frees the name when its function gives no turn', async () => {
      const [here] = await workers();
      await expect(here.start(NAME, () => says('Hi.')().final())).rejects.toMatchObject({ kind: 'usage' });
      expect(await textOf(here.start(NAME, says('Next.')))).toBe('Next.');
    });

    test.each([
      ['the model', [reply.fail('Half')], undefined, 'failed'],
      ['onEnd', ['Whole.'], () => Promise.reject(new Error('Disk full')), 'callback'],
    ])('shows every reader a failure of %s, and frees the name', async (_, script, onEnd, kind) => {
      const [here, there] = await workers();
      const own = here.start(NAME, () => threadOn(script).thread.send('Hi'), { onEnd });
      expect(await outcomeOf(own)).toMatchObject({ kind });
      expect(await outcomeOf(there.follow(NAME))).toMatchObject({ kind });
      expect(await textOf(there.start(NAME, says('Next.')))).toBe('Next.');
    });
  });

  describe('names', () => {
    test.each([
      [NAME, { ...NAME, owner: 'eve' }],
      [
        { owner: 'a:b', id: 'c' },
        { owner: 'a', id: 'b:c' },
      ],
      [
        { owner: 'a","b', id: 'c' },
        { owner: 'a', id: 'b","c' },
      ],
      [
        { owner: '}{', id: '\ud800' },
        { owner: '}{', id: '\ud801' },
      ],
    ])('%j is not %j', async (mine, other) => {
      const [here, there] = await workers();
      const { begin, finish } = pausedTurn();
      const own = await here.start(mine, begin);
      expect((await there.follow(other)).status).toBe(204);
      expect(await there.stop(other)).toBe(false);
      expect(await textOf(there.start(other, says('Mine.')))).toBe('Mine.');
      finish();
      expect(await outcomeOf(own)).toMatchObject({ text: 'Found it.' });
    });
  });

  describe('follow()', () => {
    test('gives the whole turn, with no gap and no repeat, whenever it comes', async () => {
      const [here, there] = await workers();
      const text = Array.from({ length: 150 }, (_, n) => `${n}é😀`).join(' ');
      const { thread } = threadOn([text], {}, { delayMs: 2, split: (whole) => whole.match(/.{1,5}/gs) });
      const readers = [textOf(await here.start(NAME, () => thread.send('Count')))];
      for (let n = 0; n < 12; n++) {
        readers.push(textOf(there.follow(NAME)));
        await sleep(40);
      }
      expect(await Promise.all(readers)).toEqual(Array(13).fill(text));
      const late = readTurn(await there.follow(NAME));
      await late.final();
      expect(late.snapshot).toEqual(thread.transcript());
    });

    test('shows a turn as far as it has got, while it waits', async () => {
      const [here, there] = await workers();
      const { begin, inTool, finish } = pausedTurn();
      await here.start(NAME, begin);
      (await inTool).progress({ step: 1 });
      const follower = readTurn(await there.follow(NAME));
      const final = follower.final();
      await expect.poll(() => follower.snapshot.at(-1)).toMatchObject({ state: 'running', progress: { step: 1 } });
      finish();
      expect(await final).toMatchObject({ text: 'Found it.' });
    });

    test('a reader that takes nothing holds nothing up, and keeps its own turn when the next begins', async () => {
      const [here, there] = await workers();
      const long = 'word '.repeat(20_000).trim();
      const own = await here.start(NAME, says(long));
      const stalled = await there.follow(NAME);
      expect(await textOf(there.follow(NAME))).toBe(long);
      expect(await textOf(there.start(NAME, says('Second.')))).toBe('Second.');
      expect(await textOf(here.follow(NAME))).toBe('Second.');
      expect(await textOf(stalled)).toBe(long);
      expect(await textOf(own)).toBe(long);
    });

    test('answers 204, which no cache may keep, when there is no turn or it has expired', async () => {
      const [here, there] = await workers({ keepMs: 100 });
      const none = await there.follow(NAME);
      expect([none.status, none.headers.get('cache-control')]).toEqual([204, 'no-store']);
      await outcomeOf(here.start(NAME, says('Hi.')));
      await sleep(150);
      expect((await there.follow(NAME)).status).toBe(204);
    });

    test('the expiry of one turn leaves the next alone', async () => {
      const [here, there] = await workers({ keepMs: 100 });
      await outcomeOf(here.start(NAME, says('First.')));
      const { begin, finish } = pausedTurn();
      await here.start(NAME, begin);
      await sleep(200);
      const follower = await there.follow(NAME);
      finish();
      expect(await outcomeOf(follower)).toMatchObject({ text: 'Found it.' });
    });
  });

  describe("under 'ai-sdk'", () => {
    const options = { protocol: 'ai-sdk' };

    test('a follower gets the protocol of start() unless it names one, and a 204 after the end', async () => {
      const [here, there] = await workers();
      const { begin, finish } = pausedTurn();
      await here.start(NAME, begin, options);
      const follower = await there.follow(NAME);
      const ours = await there.follow(NAME, { protocol: 'responses-client' });
      finish();
      expect(follower.headers.get('x-vercel-ai-ui-message-stream')).toBe('v1');
      expect(await follower.text()).toMatch(/Looking\..*Found.*"finish".*\[DONE\]/s);
      expect(await textOf(ours)).toBe('Looking.\n\nFound it.');
      expect((await there.follow(NAME)).status).toBe(204);
    });

    test('a follower of a decision gets the whole reply, and the page that decided only the rest', async () => {
      const [here, there] = await workers();
      const paid = gate();
      const pay = defineTool({ name: 'pay', needsApproval: true, execute: () => paid.opened });
      const { thread } = threadOn([['Earlier', reply.functionCall('pay')], 'Done.'], { tools: [pay] });
      const { pending } = await thread.send('Pay').final();
      const own = await here.start(NAME, () => thread.decide({ approve: [pending[0].key] }), options);
      const follower = await there.follow(NAME, options);
      paid.open();
      expect(await own.text()).not.toContain('Earlier');
      expect(await follower.text()).toMatch(/Earlier.*Done/s);
    });

    test('a 409 and a 400 are sentences, since useChat shows a body as it is', async () => {
      const [here, there] = await workers();
      const { thread, begin, finish } = pausedTurn();
      const body = { messages: [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'Too long' }] }] };
      const tooLong = await here.start(NAME, () => chatTurn(thread, body, { maxTextLength: 3 }), options);
      expect([tooLong.status, await tooLong.text()]).toEqual([400, expect.stringMatching(/^The message is too large/)]);
      const own = await here.start(NAME, begin, options);
      const second = await there.start(NAME, begin, options);
      expect([second.status, await second.text()]).toEqual([409, expect.stringMatching(/^An answer is still/)]);
      finish();
      await own.text();
    });
  });

  describe('stop()', () => {
    test('aborts the tools, fails every reader with aborted, and leaves the name free', async () => {
      const [here, there] = await workers();
      const { begin, inTool } = pausedTurn();
      const onEnd = vi.fn();
      const readers = [await here.start(NAME, begin, { onEnd }), await there.follow(NAME)];
      const { signal } = await inTool;
      expect(await there.stop(NAME)).toBe(true);
      expect(signal.aborted).toBe(true);
      expect(onEnd.mock.calls).toMatchObject([[{ error: { kind: 'aborted' } }]]);
      expect(await textOf(there.start(NAME, says('Next.')))).toBe('Next.');
      for (const reader of readers) expect(await outcomeOf(reader)).toMatchObject({ kind: 'aborted' });
      expect(await there.stop(NAME)).toBe(false);
    });

    test('cancels a background response on its server', async () => {
      const [here, there] = await workers();
      const { server, thread } = threadOn([reply.stall('Once upon a time')], { background: true });
      const own = readTurn(await here.start(NAME, () => thread.send('Hi')));
      await own.text().next();
      await there.stop(NAME);
      expect(server.requests.at(-1).path).toMatch(/resp_1\/cancel$/);
      await expect(own.final()).rejects.toMatchObject({ kind: 'aborted' });
    });

    test.each([
      ['goes on to begin a turn', () => {}],
      ['heeds its signal', (signal) => signal.throwIfAborted()],
    ])('counts while the function still runs, if that %s', async (_, check) => {
      const [here, there] = await workers();
      const loading = gate();
      const starting = here.start(NAME, async ({ signal }) => {
        loading.open();
        await new Promise((resolve) => signal.addEventListener('abort', resolve));
        check(signal);
        return says('Never shown.')();
      });
      await loading.opened;
      expect(await there.stop(NAME)).toBe(true);
      expect(await outcomeOf(starting)).toMatchObject({ kind: 'aborted' });
      expect(await textOf(there.start(NAME, says('Next.')))).toBe('Next.');
    });

    test('does not wait for good on a tool that ignores it, which keeps the name until it returns', async () => {
      const [here, there] = await workers();
      const [reached, finish] = [gate(), gate()];
      const execute = () => {
        reached.open();
        return finish.opened;
      };
      const { thread } = threadOn([reply.functionCall('deaf')], { tools: [defineTool({ name: 'deaf', execute })] });
      const own = await here.start(NAME, () => thread.send('Hi'));
      await reached.opened;
      expect(await there.stop(NAME)).toBe(true);
      expect((await there.start(NAME, says('Too soon.'))).status).toBe(409);
      finish.open();
      expect(await outcomeOf(own)).toMatchObject({ kind: 'aborted' });
    });
  });
}
