import { getEventListeners } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import { setImmediate as tick } from 'node:timers/promises';
import { readStream } from 'responses-client';
import { describe, expect, test } from 'vitest';
import {
  added,
  collect,
  completed,
  created,
  delta,
  done,
  failure,
  frame,
  frames,
  message,
  numbered,
  textEvents,
} from '../support/wire.ts';

const events = textEvents(['a', 'b', 'c']);
const streamOf = (list, options?) => readStream(list.map(frame), options);

/** A stream whose source has sent `list` and stays open. */
function openStream(list, options?) {
  const source = new PassThrough();
  source.write(frames(list));
  return { source, stream: readStream(source, options) };
}

test('the snapshot is exactly the events delivered so far, even when more have arrived', async () => {
  const stream = readStream(frames(events));
  const seen = [];
  for await (const event of stream) if (event.type === 'response.output_text.delta') seen.push(stream.snapshot);
  expect(seen.map((snapshot) => snapshot.output_text)).toEqual(['a', 'ab', 'abc']);
});

test('nothing is read ahead of a consumer that has paused', async () => {
  let produced = 0;
  function* source() {
    for (const event of events) {
      produced++;
      yield frame(event);
    }
  }
  const iterator = readStream(source())[Symbol.asyncIterator]();
  await iterator.next();
  await iterator.next();
  await tick();
  expect(produced).toBe(2);
});

test('calls to next() that overlap are answered in order', async () => {
  const iterator = streamOf(events)[Symbol.asyncIterator]();
  const results = await Promise.all([...events, 'end'].map(() => iterator.next()));
  expect(results.map((result) => result.value)).toEqual([...events, undefined]);
});

describe('final()', () => {
  test('works before a loop, and the loop misses nothing', async () => {
    const stream = streamOf(events);
    const [response, seen] = await Promise.all([stream.final(), collect(stream)]);
    expect([response.output_text, seen]).toEqual(['abc', events]);
  });

  test('works inside a loop', async () => {
    const stream = streamOf(events);
    const seen = [];
    for await (const event of stream) {
      seen.push(event);
      expect((await stream.final()).output_text).toBe('abc');
    }
    expect(seen).toEqual(events);
  });

  test('works after leaving the loop at the terminal event', async () => {
    const stream = streamOf(events);
    for await (const event of stream) if (event.type === 'response.completed') break;
    expect((await stream.final()).output_text).toBe('abc');
  });

  test('rejects with the error that the loop threw', async () => {
    const stream = streamOf(events.slice(0, 4));
    const error = await failure(collect(stream));
    expect(error).toMatchObject({ kind: 'truncated', partial: { output_text: 'a' } });
    expect(await failure(stream.final())).toBe(error);
  });
});

test('a second loop is a usage error, and so is a loop after final()', async () => {
  const [looped, awaited] = [streamOf(events), streamOf(events)];
  await collect(looped);
  await awaited.final();
  for (const again of [() => collect(looped), async () => looped.text(), () => collect(awaited)]) {
    expect(await failure(again())).toMatchObject({ kind: 'usage', message: expect.stringMatching(/only once/) });
  }
});

describe('stopping', () => {
  test('leaving the loop closes the source, and final() says aborted', async () => {
    const { source, stream } = openStream(events.slice(0, 4));
    for await (const _ of stream.text()) break;
    expect(source.destroyed).toBe(true);
    expect(await failure(stream.final())).toMatchObject({ kind: 'aborted', partial: { output_text: 'a' } });
  });

  test('an abort after the first delta keeps that text, delivers no more, and leaves usage unknown', async () => {
    const stream = readStream(frames(events));
    const read = async () => {
      for await (const _ of stream.text()) stream.abort('enough');
    };
    const error = await failure(read());
    expect(error).toMatchObject({
      kind: 'aborted',
      cause: 'enough',
      retryable: false,
      partial: { output_text: 'a', usage: null },
    });
  });

  test('a signal ends a read that is waiting', async () => {
    const controller = new AbortController();
    const { stream } = openStream([], { signal: controller.signal });
    const reading = failure(collect(stream));
    await tick();
    controller.abort();
    expect((await reading).kind).toBe('aborted');
  });

  test('a signal that has already aborted reads nothing', async () => {
    const { source, stream } = openStream(events, { signal: AbortSignal.abort() });
    expect((await failure(stream.final())).kind).toBe('aborted');
    expect(source.destroyed).toBe(true);
  });

  test('streams that share a signal add one listener, and leave none', async () => {
    const { signal } = new AbortController();
    const streams = Array.from({ length: 20 }, () => streamOf(events, { signal }));
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    await Promise.all(streams.map((stream) => stream.final()));
    expect(getEventListeners(signal, 'abort')).toHaveLength(0);
  });
});

describe('a failure that comes as two events', () => {
  const error = { type: 'error', error: { code: 'boom', message: 'It broke' } };
  const failed = (fields) => ({
    type: 'response.failed',
    response: { status: 'failed', usage: { total_tokens: 3 }, ...fields },
  });

  test.each([
    ['error first', [error, failed({ error: error.error })]],
    ['the reason last', [failed({ error: null }), error]],
  ])('is one error that has it all: %s', async (_, pair) => {
    const seen = [];
    const read = async () => {
      for await (const event of streamOf([created(), ...pair])) seen.push(event);
    };
    expect(await failure(read())).toMatchObject({
      kind: 'failed',
      code: 'boom',
      partial: { usage: { total_tokens: 3 } },
    });
    expect(seen.slice(1)).toEqual(pair);
  });

  test.each([[error], [failed({ error: null })]])('does not wait for good when only one comes', async (half) => {
    expect((await failure(openStream([created(), half]).stream.final())).kind).toBe('failed');
  });

  test('is not undone by a completion that follows', async () => {
    expect((await failure(streamOf([created(), error, completed([message('a')])]).final())).code).toBe('boom');
  });

  test('outranks leaving the loop', async () => {
    const { stream } = openStream([created(), error]);
    for await (const event of stream) if (event.type === 'error') break;
    expect((await failure(stream.final())).code).toBe('boom');
  });
});

test('a keepalive or any other unlisted event is delivered, and the stream goes on', async () => {
  const list = numbered([created(), { type: 'keepalive' }, { type: 'acme:trace', span: 1 }, delta('a'), completed()]);
  expect(await collect(streamOf(list))).toEqual(list);
});

describe('text()', () => {
  const textDone = (text) => ({ type: 'response.output_text.done', output_index: 0, content_index: 0, text });
  const second = { output_index: 1, content_index: 0 };
  test.each([
    ['deltas, once each', events, ['a', 'b', 'c']],
    ['text that is only in the done event', [textDone('ab'), completed([message('ab')])], ['ab']],
    ['the end that the deltas lacked', [delta('a'), textDone('abc'), completed()], ['a', 'bc']],
    ['text that is only in the done item', [added(message(''), 0), done(message('ab'), 0), completed()], ['ab']],
    ['text that is only in the terminal event', [delta('a'), completed([message('ab'), message('c')])], ['a', 'bc']],
    [
      'no repeat after a delta whose index is text',
      [delta('a', { output_index: 0, content_index: '0' }), textDone('a'), completed()],
      ['a'],
    ],
    [
      'no repeat after a delta whose index is an object',
      [delta('a', { output_index: { toString: null } }), textDone('a'), completed([message('a')])],
      ['a'],
    ],
    ['no repeat after an empty done event', [delta('a'), textDone(''), done(message('a'), 0), completed()], ['a']],
    [
      'the end of the last of two messages that overlapped',
      [delta('x', second), delta('a'), completed([message('ab'), message('x')])],
      ['x', 'a', 'b'],
    ],
    [
      'a whole message that was never streamed',
      [delta('x', second), completed([message('a'), message('x')])],
      ['x', 'a'],
    ],
  ])('yields %s', async (_, list, expected) => {
    expect(await collect(streamOf(list).text())).toEqual(expected);
  });
});

describe('readStream()', () => {
  const body = frames(events);
  test.each([
    ['a string', () => body],
    ['bytes', () => Buffer.from(body)],
    ['a Node stream', () => Readable.from([Buffer.from(body)])],
    ['a web stream', () => new Response(body).body],
    ['a Response', () => new Response(body)],
  ])('reads %s', async (_, source) => {
    expect((await readStream(source()).final()).output_text).toBe('abc');
  });

  test('gives the HTTP error of a Response that is not a success', async () => {
    const reply = Response.json(
      { error: { code: 'nope', message: 'No' } },
      { status: 403, headers: { 'x-request-id': 'r' } },
    );
    expect(await failure(readStream(reply).final())).toMatchObject({
      kind: 'http',
      status: 403,
      code: 'nope',
      requestId: 'r',
    });
  });

  test('names the mistake when given a promise or a used body', async () => {
    expect(() => readStream(Promise.resolve(new Response(body)))).toThrow(/Await a promise first/);
    const used = new Response(body);
    await used.text();
    expect(() => readStream(used)).toThrow(/already been read/);
  });
});
