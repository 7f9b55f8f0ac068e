import OpenAI from 'openai';
import { ResponsesClient } from 'responses-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { collect } from '../../support/wire.ts';
import { bridgeOver, calls, chatFrames, chunk, DONE, eventsIn, says, stops, UPSTREAM } from '../chat.ts';

const BUSY = ': busy\n\n';

/** A bridge whose upstream takes a second over each piece, on a clock that the test moves. */
function slowBridge(pieces) {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const pull = (stream) => {
    vi.advanceTimersByTime(1000);
    if (pieces.length > 0) stream.enqueue(pieces.shift());
    else stream.close();
  };
  return bridgeOver([new ReadableStream({ pull }, { highWaterMark: 0 })]);
}

test.each([
  ['this client', (options, params) => new ResponsesClient(options).stream(params), 'final'],
  ['the openai package', (options, params) => new OpenAI(options).responses.stream(params), 'finalResponse'],
])('keep-alives are events, which %s takes in the middle of any item', async (_, open, final) => {
  const chunks = [
    ...[chunk({ reasoning_content: 'H' }), chunk({ reasoning_content: 'm' }), says('Hel'), says('lo')],
    ...[calls({ id: 'c', name: 'f', args: '{"a"' }), calls({ args: ':1}' })],
  ];
  const { bridge } = slowBridge([...chunks.flatMap((each) => [chatFrames(each), BUSY]), chatFrames(stops(), DONE)]);
  const stream = open({ baseURL: UPSTREAM, apiKey: 'none', fetch: bridge }, { model: 'm', input: 'Hi' });
  const events = await collect(stream);
  const output = [{ content: [{ text: 'Hm' }] }, { content: [{ text: 'Hello' }] }, { arguments: '{"a":1}' }];
  const progress = events.filter(({ type }) => type === 'response.in_progress');
  expect(progress).toHaveLength(1 + chunks.length);
  expect(progress[3].response.output).toMatchObject([output[0], { content: [{ text: 'Hel' }] }]);
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
  expect((await stream[final]()).output).toMatchObject(output);
});

test.each([
  [100, 60],
  [200_000, 6],
  [2_000_000, 2],
])('after %i characters, a minute of waiting brings %i keep-alives', async (length, count) => {
  const { post } = slowBridge([
    chatFrames(says('a'.repeat(length))),
    ...Array(60).fill(BUSY),
    chatFrames(stops(), DONE),
  ]);
  const events = eventsIn(await (await post({ stream: true })).text());
  expect(events.filter(({ type }) => type === 'response.in_progress')).toHaveLength(1 + count);
});
