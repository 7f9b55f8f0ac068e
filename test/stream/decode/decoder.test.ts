import fc from 'fast-check';
import { readStream } from 'responses-client';
import { describe, expect, test } from 'vitest';
import {
  collect,
  completed,
  created,
  delta,
  failure,
  frame,
  frames,
  message,
  responseOf,
  textEvents,
} from '../../support/wire.ts';

const events = textEvents(['春天', '来了', ' 🌸']);
const text = '春天来了 🌸';
const dataOnly = (event) => `data: ${JSON.stringify(event)}\n\n`;
const head = frames(events.slice(0, 4));

const FRAMINGS = {
  'event and data pairs': frames(events),
  'data only, then [DONE]': `${events.map(dataOnly).join('')}data: [DONE]\n\n`,
  CRLF: frames(events).replaceAll('\n', '\r\n'),
  CR: frames(events).replaceAll('\n', '\r'),
  'a byte order mark': `\uFEFF${events.map(dataOnly).join('')}`,
  'comments, ids and empty frames': events.map((e) => `: ping\nid: 1\n${frame(e)}data:\n\ndata: {}\n\n`).join(''),
  'data over several lines': events
    .map((e) => `data: ${JSON.stringify(e, null, 1).replaceAll('\n', '\ndata: ')}\n\n`)
    .join(''),
  'no last blank line': frames(events).trimEnd(),
  'the type only in the event line': events.map(({ type, ...rest }) => `event: ${type}\n${dataOnly(rest)}`).join(''),
  'a wrong event line': events.map((e) => `event: message\n${dataOnly(e)}`).join(''),
};

test.each(Object.entries(FRAMINGS))('any split of the bytes gives the same events: %s', async (_, body) => {
  const bytes = Buffer.from(body);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 200, size: 'max' }), async (cuts) => {
      const edges = [0, ...cuts.sort((a, b) => a - b), bytes.length];
      const chunks = edges.slice(1).map((end, i) => bytes.subarray(edges[i], end));
      expect(await collect(readStream(chunks))).toEqual(events);
    }),
    { numRuns: 25 },
  );
  expect(await collect(readStream(Array.from(bytes, (byte) => Uint8Array.of(byte))))).toEqual(events);
});

test('an event that ends in a lone CR is not held back until the next one', async () => {
  async function* openEnded() {
    yield frames(events).replaceAll('\n', '\r');
    await new Promise(() => {});
  }
  expect((await readStream(openEnded()).final()).output_text).toBe(text);
});

test('a stream cut at any byte before its last brace is truncated, never finished or malformed', async () => {
  const bytes = Buffer.from(frames(events).trimEnd());
  for (let length = 0; length < bytes.length; length++) {
    const error = await failure(readStream(bytes.subarray(0, length)).final());
    expect([length, error.kind]).toEqual([length, 'truncated']);
    expect(text.startsWith(error.partial.output_text)).toBe(true);
  }
});

test('nothing after [DONE] counts', async () => {
  const error = await failure(readStream(`${head}data: [DONE]\n\n${frames(events.slice(4))}`).final());
  expect(error).toMatchObject({ kind: 'truncated', partial: { output_text: '春天' } });
});

test('garbage after the terminal event costs nothing', async () => {
  expect((await readStream(`${frames(events)}data: {oops\n\n`).final()).output_text).toBe(text);
});

test('a named frame that is not JSON passes as an unknown event', async () => {
  const seen = await collect(readStream(`event: ping\ndata: hello\n\n${frames(events)}`));
  expect(seen[0]).toEqual({ type: 'ping', data: 'hello' });
});

test.each([
  ['broken JSON', 'data: {"type":"response.output_text.delta","del\n\n'],
  ['JSON that is no object', 'data: 42\n\n'],
  ['an object with no type', 'data: {"delta":"x"}\n\n'],
  ['a delta that is no string', frame(delta(7))],
])('%s is a protocol error, after the events before it', async (_, bad) => {
  const seen = [];
  const read = async () => {
    for await (const event of readStream(head + bad + frame(completed()))) seen.push(event);
  };
  expect(await failure(read())).toMatchObject({ kind: 'protocol', partial: { output_text: '春天' } });
  expect(seen).toEqual(events.slice(0, 4));
});

test.each([
  ['flat', frame({ type: 'error', code: 'boom', message: 'It broke' })],
  ['nested', frame({ type: 'error', error: { code: 'boom', message: 'It broke' } })],
  ['with no type', dataOnly({ error: { code: 'boom', message: 'It broke' } })],
  ['named only by its event line', 'event: error\ndata: {"type":"boom","message":"It broke"}\n\n'],
  [
    'in response.failed',
    frame({ type: 'response.failed', response: { error: { code: 'boom', message: 'It broke' } } }),
  ],
  ['inside response.completed', frame(completed([], { error: { code: 'boom', message: 'It broke' } }))],
])('a failure that is %s keeps its code, its message and the output', async (_, bad) => {
  const error = await failure(readStream(head + bad).final());
  expect(error).toMatchObject({ kind: 'failed', code: 'boom', partial: { output_text: '春天' } });
  expect(error.message).toContain('It broke');
});

test('plain text under an error event line is the failure', async () => {
  await expect(readStream(`${head}event: error\ndata: out of memory`).final()).rejects.toThrow(/failed: out of memory/);
});

describe('a reply that is not SSE', () => {
  test('a JSON response is the answer', async () => {
    const stream = readStream(`\n ${JSON.stringify(responseOf([message('Hi')]))}`);
    expect(await collect(stream.text())).toEqual(['Hi']);
    expect((await stream.final()).status).toBe('completed');
  });

  test.each([
    ['<!doctype html><h1>Welcome</h1>', 'protocol', /check baseURL/],
    ['{"ok":true}', 'protocol', /not from the Responses API/],
    ['data: {"object":"chat.completion.chunk","choices":[]}\n\n', 'protocol', /createBridge/],
    ['{"error":{"message":"No such model"}}', 'failed', /No such model/],
    [JSON.stringify(responseOf([], { status: 'cancelled' })), 'failed', /cancelled/],
    [JSON.stringify(responseOf([], { status: 'queued' })), 'truncated', /ended before/],
    ['{"id":"resp_1","output":[', 'truncated', /ended before/],
  ])('%s is %s', async (body, kind, words) => {
    expect(await failure(readStream(body).final())).toMatchObject({ kind, message: expect.stringMatching(words) });
  });
});

describe('limits', () => {
  test.each([
    ['one line', 'data: ', 'x'.repeat(100)],
    ['many lines', '', 'data: xxxx\n'],
    ['a JSON reply', undefined, 'x'.repeat(100)],
  ])('an endless event of %s is refused as soon as it is too large', async (_, start, unit) => {
    let sent = 0;
    function* endless() {
      yield start === undefined ? '{"a":"' : head + start;
      for (; sent < 1e6; sent += unit.length) yield unit;
    }
    const error = await failure(readStream(endless(), { limits: { maxEventSize: 1000, maxBodySize: 1000 } }).final());
    expect(error.kind).toBe('limit');
    expect(sent).toBeLessThan(3000);
  });

  test('a whole event in one chunk is held to the same size', async () => {
    const body = frames([created(), delta('x'.repeat(2000)), completed()]);
    await expect(readStream(body, { limits: { maxEventSize: 1000 } }).final()).rejects.toThrow(/limits\.maxEventSize/);
  });

  test('an image of ten megabytes is within the defaults', async () => {
    const image = { type: 'image_generation_call', id: 'ig_1', status: 'completed', result: 'A'.repeat(1e7) };
    expect((await readStream(frame(completed([image]))).final()).output[0].result).toHaveLength(1e7);
  });
});

function* endless(start, unit) {
  yield start;
  for (const block = unit.repeat(2 ** 16 / unit.length); ; ) yield block;
}

test.each([
  ['white space', '', ' '],
  ['comments', head, `:${'x'.repeat(1000)}\n`],
  ['a web page', '<html>', '<p>Hello</p>\n'],
])('an endless run of %s is refused', { timeout: 30_000 }, async (_, start, unit) => {
  expect(await failure(readStream(endless(start, unit)).final())).toMatchObject({ kind: 'limit' });
});

test('comments do not count against a low limit on events', async () => {
  const chunks = [head, ': ping\n\n'.repeat(1000), frames(events.slice(4))];
  expect((await readStream(chunks, { limits: { maxEventSize: 1000 } }).final()).output_text).toBe(text);
});

test('a source that goes on after the terminal event is let go', async () => {
  const source = endless(frames(events), ': ping\n\n');
  await readStream(source).final();
  await expect.poll(() => source.next().done).toBe(true);
});

test('a JSON response with its text in output_text alone keeps that text', async () => {
  const reply = JSON.stringify(responseOf([], { output_text: 'Hi' }));
  expect((await readStream(reply).final()).output_text).toBe('Hi');
});

test('a terminal event that lacks its blank line counts even when the connection then breaks', async () => {
  function* broken() {
    yield frames(events).trimEnd();
    throw new Error('reset');
  }
  expect((await readStream(broken()).final()).output_text).toBe(text);
});
