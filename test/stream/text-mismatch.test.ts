import fc from 'fast-check';
import { readStream } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { relay } from 'responses-client/relay';
import { describe, expect, test } from 'vitest';
import { loopback, sse } from '../support/loopback.ts';
import { completed, created, delta, done, frames, message, textEvents } from '../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const events = textEvents(['Do ', 'not ', 'pay.']);
const lacksNot = events.toSpliced(4, 1);
const second = { output_index: 1, content_index: 0 };
const MISMATCH = { kind: 'protocol', code: 'text_mismatch', retryable: false };

async function read(source) {
  let shown = '';
  try {
    for await (const text of source.text()) shown += text;
    return { shown };
  } catch (error) {
    return { shown, error };
  }
}

/** The events in the order given, with a pause long enough that nothing waits for the one at `lateAt`. */
async function* withLate(list, lateAt, comesBefore) {
  yield frames(list.slice(0, comesBefore).toSpliced(lateAt, 1));
  await new Promise((resolve) => setTimeout(resolve, 150));
  yield frames([list[lateAt], ...list.slice(comesBefore)]);
}

describe.each([
  ['a stream', (chunks) => readStream(chunks)],
  ['a page', (chunks) => readStream(relay(readStream(chunks)))],
])('%s', (_, open) => {
  test('shows the right text or throws, whichever deltas are lost, and final() is right', async () => {
    const words = ['Do', ' ', 'not', ' pay', ' it.'];
    const lose = async (lost) => {
      const stream = open(frames(textEvents(words).filter((_, index) => !lost.includes(index))));
      const { shown, error } = await read(stream);
      if (error) expect(error).toMatchObject({ ...MISMATCH, partial: { output_text: 'Do not pay it.' } });
      expect(shown.trim() === 'Do not pay it.').toBe(!error);
      expect((await stream.final()).output_text).toBe('Do not pay it.');
    };
    await fc.assert(fc.asyncProperty(fc.subarray([3, 4, 5, 6, 7]), lose));
  });

  test.each([
    ['after the next delta', 6],
    ['after its done events', 9],
  ])('throws for a delta that came %s', async (_, comesBefore) => {
    const stream = open(withLate(events, 4, comesBefore));
    expect((await read(stream)).error).toMatchObject(MISMATCH);
    expect((await stream.final()).output_text).toBe('Do not pay.');
  });

  test('shows a last delta once, though it came after its done events', async () => {
    expect(await read(open(withLate(events, 5, 9)))).toEqual({ shown: 'Do not pay.' });
  });

  test.each([[[]], [[done(message('Do not'), 0)]]])(
    'throws when the lost end of a message would follow the next one (%#)',
    async (closing) => {
      const ending = completed([message('Do not'), message(' pay.', 'msg_2')]);
      const stream = open(frames([delta('Do'), delta(' pay.', second), ...closing, ending]));
      expect(await read(stream)).toMatchObject({ shown: 'Do pay.', error: MISMATCH });
    },
  );

  test.each([
    ['a text that the server trimmed', [delta('\n\nHi '), completed([message('Hi')])]],
    ['a blank text that the server dropped', [delta('\n'), delta('Hi', second), completed([message('Hi', 'msg_2')])]],
    [
      'whole messages that overlapped',
      [delta('a'), delta('x', second), delta('b'), completed([message('ab'), message('x', 'msg_2')])],
    ],
    [
      'a content filter',
      [
        delta('Bad'),
        completed([message('')], { status: 'incomplete', incomplete_details: { reason: 'content_filter' } }),
      ],
    ],
  ])('does not throw for %s', async (_, list) => {
    expect((await read(open(frames(list)))).error).toBeUndefined();
  });
});

test('a turn runs its later steps, and its loop throws at the end', async () => {
  const call = { type: 'function_call', call_id: 'c', name: 'look', arguments: '{}' };
  const server = await loopback(
    sse(lacksNot.with(-1, completed([message('Do not pay.'), call]))),
    sse(textEvents(['Done.'])),
  );
  const tools = [defineTool({ name: 'look', execute: () => 'Seen' })];
  const turn = new Thread(server.client(), { model: 'm', tools }).send('Hi');
  expect(await read(turn)).toMatchObject({ shown: 'Do pay.\n\nDone.', error: MISMATCH });
  expect(await turn.final()).toMatchObject({ status: 'completed', text: 'Done.' });
});

test('a resumed stream throws too', async () => {
  const server = await loopback(sse(lacksNot));
  expect((await read(server.client().resume('resp_1', { startingAfter: 3 }))).error).toMatchObject(MISMATCH);
});

test.each([
  [
    'changes the answer',
    async (request, next) => ({ ...(await next(request)), output: [message('Other')] }),
    'Do not pay.',
  ],
  ['asks twice', (request, next) => next(request).then(() => next(request)), 'Do not pay.\n\nDo not pay.'],
])('a middleware that %s has lost no delta', async (_, layer, shown) => {
  const server = await loopback(sse(events));
  expect(await read(server.client({ middleware: [layer] }).stream(params))).toEqual({ shown });
});

test('a page that is relayed one response after another shows both, and ends with the last', async () => {
  const call = (call_id) => ({ type: 'function_call', call_id, name: 'answer', arguments: '{}' });
  const first = [created({ id: 'resp_0' }), delta('First'), done(call('a'), 1)];
  const stream = readStream(frames([...first, created(), delta('Second'), completed([message('Second')])]));
  expect(await read(stream)).toEqual({ shown: 'First\n\nSecond' });
  expect((await stream.final()).output).toEqual([message('Second')]);
});
