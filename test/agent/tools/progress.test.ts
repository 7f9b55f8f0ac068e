import { Readable } from 'node:stream';
import { defineTool, ToolError } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { Response as UndiciResponse } from 'undici';
import { describe, expect, test, vi } from 'vitest';
import { collect, deferred, failureOf, ofType, outputs, setup } from '../setup.ts';

async function runJob(execute, { tool = {}, ...options } = {}) {
  const tools = [defineTool({ name: 'job', execute, ...tool })];
  const context = setup([reply.functionCall('job'), 'Done'], { tools, ...options });
  const events = await collect(context.thread.send('Go'));
  const progress = ofType(events, 'tool.progress').map(({ data }) => data);
  return { ...context, events, progress, result: ofType(events, 'tool.result')[0] };
}

describe('progress()', () => {
  test('comes between the call and its result, and is neither sent nor saved', async () => {
    const { events, thread, input, result } = await runJob((_, { progress }) => {
      const state = { stage: 'reading' };
      progress(state);
      state.stage = 'writing';
      progress(state);
      return 'Ok';
    });
    const { key, call_id } = result;
    expect(events.filter(({ type }) => /^tool\.(call|progress|result)$/.test(type))).toMatchObject([
      { type: 'tool.call' },
      { type: 'tool.progress', key, call_id, name: 'job', data: { stage: 'reading' } },
      { type: 'tool.progress', data: { stage: 'writing' } },
      { type: 'tool.result' },
    ]);
    expect(JSON.stringify([thread, input()])).not.toContain('stage');
  });

  test('is seen while the tool still runs', async () => {
    const seen = deferred();
    const execute = (_, { progress }) => progress(1) ?? seen.promise;
    const { thread } = setup([reply.functionCall('job'), 'Done'], { tools: [defineTool({ name: 'job', execute })] });
    for await (const event of thread.send('Go')) if (event.type === 'tool.progress') seen.resolve('Seen');
    expect(outputs(thread.history)).toEqual(['Seen']);
  });

  test('of a value that is not JSON does not stop the tool, and shows no message of an error', async () => {
    const circle = {};
    circle.self = circle;
    const { progress, result } = await runJob((_, { progress }) => {
      for (const value of [circle, undefined, new Error('password')]) progress(value);
      return 'Ok';
    });
    expect(progress).toEqual([expect.stringContaining('circular'), null, 'Error: The reason is withheld.']);
    expect(result.output).toBe('Ok');
  });

  test('after the time is up is dropped', async () => {
    const late = deferred();
    const execute = (_, { progress, signal }) => {
      signal.addEventListener('abort', () => setImmediate(() => late.resolve(progress('late'))));
      return new Promise(() => {});
    };
    const tools = [defineTool({ name: 'job', execute })];
    const { thread } = setup([reply.functionCall('job'), () => late.promise.then(() => 'Done')], {
      tools,
      toolTimeoutMs: 1,
    });
    expect(ofType(await collect(thread.send('Go')), 'tool.progress')).toEqual([]);
  });
});

describe('a generator as execute', () => {
  test('reports its yields, and its result is what it returns', async () => {
    const { progress, result } = await runJob(async function* () {
      yield 1;
      yield { step: 2 };
      return 'Ok';
    });
    expect([progress, result.output]).toEqual([[1, { step: 2 }], 'Ok']);
  });

  test('that returns nothing has its last yield as its result, also for render', async () => {
    const execute = function* () {
      yield 'working';
      yield 'refunded';
    };
    const { progress, result } = await runJob(execute, {
      tool: { output: { render: (_, value) => `It was ${value}` } },
    });
    expect([progress, result.output]).toEqual([['working', 'refunded'], 'It was refunded']);
  });

  test('that throws fails the call, after its progress', async () => {
    const { progress, result } = await runJob(async function* () {
      yield 'working';
      throw new ToolError('No such order.');
    });
    expect([progress, result.isError, result.output]).toEqual([['working'], true, 'Error: No such order.']);
  });

  test('that is not async reports the yield after which it throws', async () => {
    const { progress, result } = await runJob(function* () {
      yield 'Opening the file';
      throw new ToolError('No such file.');
    });
    expect([progress, result.output]).toEqual([['Opening the file'], 'Error: No such file.']);
  });

  test('is not resumed after an abort, and runs its finally block', async () => {
    const [resume, went, cleaned] = [deferred(), vi.fn(), vi.fn()];
    async function* execute() {
      try {
        yield 'first';
        yield await resume.promise;
        went();
      } finally {
        cleaned();
      }
    }
    const { thread } = setup([reply.functionCall('job')], { tools: [defineTool({ name: 'job', execute })] });
    const turn = thread.send('Go');
    for await (const event of turn) if (event.type === 'tool.progress') break;
    resume.resolve('second');
    await turn.settled;
    expect((await failureOf(turn)).kind).toBe('aborted');
    expect([went.mock.calls.length, cleaned.mock.calls.length]).toEqual([0, 1]);
  });
});

describe('a result that JSON would show as {}', () => {
  test('an error fails the call as if it had been thrown', async () => {
    const plain = await runJob(() => new Error('password'));
    expect(plain.result).toMatchObject({
      isError: true,
      output: 'Error: The tool failed.',
      error: { message: 'password' },
    });
    expect(plain.codes()).toEqual(['tool_failed']);
    expect((await runJob(() => new ToolError('No such order.'))).result.output).toBe('Error: No such order.');
  });

  test.each([Response, UndiciResponse])('a web Response gives its body, and fails unless it is a 2xx', async (Kind) => {
    expect((await runJob(() => new Kind('Sunny'))).result).toMatchObject({ isError: false, output: 'Sunny' });
    expect((await runJob(() => new Kind('No such order', { status: 404 }))).result).toMatchObject({
      isError: true,
      output: 'Error: HTTP 404. No such order',
    });
  });

  test.each([
    ['text/html; charset=ISO-8859-1', Buffer.from('café', 'latin1')],
    ['text/plain;charset="utf-16le"', Buffer.from('café', 'utf16le')],
    ['text/plain; charset=unheard-of', Buffer.from('café')],
  ])('a Response of the type %s is read in its own encoding', async (type, bytes) => {
    const outputWith = async (status) =>
      (await runJob(() => new Response(bytes, { status, headers: { 'content-type': type } }))).result.output;
    expect([await outputWith(200), await outputWith(404)]).toEqual(['café', 'Error: HTTP 404. café']);
  });

  test.each([200, 500])('the stalled body of a %i is let go when the turn is aborted', async (status) => {
    const [reading, cancel] = [deferred(), vi.fn()];
    const body = new ReadableStream({ pull: reading.resolve, cancel }, { highWaterMark: 0 });
    const tools = [defineTool({ name: 'job', execute: () => new Response(body, { status }) })];
    const turn = setup([reply.functionCall('job')], { tools }).thread.send('Go');
    await reading.promise;
    turn.abort();
    await turn.settled;
    expect(cancel).toHaveBeenCalled();
  });

  test('a picture in a Response becomes an image', async () => {
    const headers = { 'content-type': 'image/PNG; q=1' };
    const { result } = await runJob(() => new Response(new Uint8Array([137, 0]), { headers }));
    expect(result.output).toMatchObject([{ type: 'input_image', image_url: 'data:image/png;base64,iQA=' }]);
  });

  test.each([
    ['bytes in a Response', () => new Response(new Uint8Array([0, 1])), 'not text'],
    [
      'an endless Response',
      () => new Response(new ReadableStream({ pull: (c) => c.enqueue(new Uint8Array(1 << 20)) })),
      'over',
    ],
    ['a Response in an object', () => ({ reply: new Response('x') }), 'holds a Response'],
    ['a Blob', () => new Blob(['x']), 'holds a Blob'],
    ['an iterator', () => new Set([1]).values(), 'holds a Set Iterator'],
    ['a Node stream', () => Readable.from(['x']), 'cannot show'],
  ])('%s is an error that names the cause', async (_, execute, cause) => {
    expect((await runJob(execute)).result).toMatchObject({ isError: true, output: expect.stringContaining(cause) });
  });
});

test('text parts are mended and limited as plain text is', async () => {
  const part = (text) => ({ type: 'input_text', text });
  expect((await runJob(() => [part('a😀'.slice(0, 2))])).result.output).toEqual([part('a\uFFFD')]);
  const half = part('x'.repeat(5_300_000));
  expect((await runJob(() => [half, half])).result).toMatchObject({
    isError: true,
    output: expect.stringContaining('limit'),
  });
  expect((await runJob(() => [part(5)])).result.isError).toBe(true);
});
