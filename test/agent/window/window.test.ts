import { imagePart, ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { askWeather, collect, failureOf, kinds, outputs, setup, usage } from '../setup.ts';

const letter = (number, length = 600) => `Letter ${number}: `.padEnd(length, 'words ');
const sizeOf = (input) => JSON.stringify(input).length;
const isSummaryRequest = ({ body }) => /^Summarise|^Keep/.test(body.instructions ?? '');
const rules = { type: 'message', role: 'developer', content: 'Answer in French.' };
const sealed = { type: 'compaction', id: 'cmp_1', encrypted_content: 'sealed' };
const TOO_LONG = { error: { code: 'context_length_exceeded', param: 'input', message: 'Too long.' } };
const counted = { input_tokens: 7, output_tokens: 3, total_tokens: 10 };

/** A thread on a server whose window is `window` characters. It has `/compact` only if `compacts`. */
function inWindow(window, { compacts = false, summary = 'They wrote letters.', ...options } = {}) {
  const intercept = ({ path, body }) => {
    if (path.endsWith('/compact') && !compacts) return new Response('Not found', { status: 404 });
    if (sizeOf(body.input) > window) return Response.json(TOO_LONG, { status: 400 });
    const output = path.endsWith('/compact') && [body.input.find(({ role }) => role === 'user'), sealed];
    return output ? Response.json({ id: 'resp_c', object: 'response.compaction', output, usage: counted }) : undefined;
  };
  const script = (request) => (isSummaryRequest(request) ? { output: summary, usage: counted } : 'Fine');
  const context = setup(script, options, { intercept, strict: false });
  const summaries = () => context.server.requests.filter(isSummaryRequest);
  const write = async (count, length?) => {
    for (let number = 0; number < count; number++) {
      context.thread = context.restore(JSON.stringify(context.thread));
      expect((await context.thread.send(letter(number, length)).final()).text).toBe('Fine');
    }
  };
  return Object.assign(context, { summaries, write });
}

const logTool = (text) => defineTool({ name: 'log', execute: () => text });
const LOG = `START${' a line'.repeat(8000)} END`;

describe('on overflow', () => {
  test('a large result keeps its start and end, with no summary, and stays so', async () => {
    const context = inWindow(8000, { tools: [logTool(LOG)] });
    context.server.enqueue(reply.functionCall('log'));
    expect((await context.thread.send('Read the log').final()).text).toBe('Fine');
    const first = context.input();
    expect(outputs(first)).toEqual([
      expect.stringMatching(/^START.{500,}\n\[… cut from 56009 characters …\]\n.{500,}END$/s),
    ]);
    expect([context.summaries(), outputs(context.thread.history), context.codes().at(-1)]).toEqual([
      [],
      [LOG],
      'history_compacted',
    ]);
    const before = context.server.requests.length;
    await context.write(1, 20);
    expect([context.input().slice(0, 3), context.server.requests.length]).toEqual([first, before + 1]);
  });

  test('old media go before any summary is written, and the newest stay', async () => {
    const context = inWindow(10_000);
    for (const text of ['One', 'Two', 'Three'])
      await context.thread.send([text, imagePart(new Uint8Array(3000), 'image/png')]).final();
    const last = context
      .input()
      .map((item) => item.role === 'user' && item.content[1].type)
      .filter(Boolean);
    expect([last, context.summaries()]).toEqual([['input_text', 'input_text', 'input_image'], []]);
  });

  test('older messages become a summary, at half the size, and the rules and the newest stay', async () => {
    const context = inWindow(6000, { history: [rules] });
    await context.write(9);
    const overflowed = context.server.requests.find(({ body }) => sizeOf(body.input) > 6000).body.input;
    const index = context.server.requests.findLastIndex(isSummaryRequest);
    const next = context.input(index + 1);
    expect(sizeOf(next)).toBeLessThanOrEqual(sizeOf(overflowed) / 2);
    expect([next[0], next[1].role, next[2].role, next.at(-1)]).toEqual([rules, 'user', 'user', overflowed.at(-1)]);
    expect(next[1].content).toMatch(/summary.*They wrote letters\./s);
    expect(context.summaries()[0].body.input).toMatch(/^User: Letter 0/);
    expect(context.summaries()[0].body).not.toHaveProperty('tools');
    expect(kinds(context.thread.history)).toHaveLength(19);
  });

  test('between compactions, each request begins as the one before it did', async () => {
    const context = inWindow(6000);
    await context.write(30);
    const requests = context.server.requests.filter(({ path }) => path === '/responses');
    const changes = requests.slice(1).filter((request, index) => {
      const before = requests[index];
      if (isSummaryRequest(request) || isSummaryRequest(before)) return false;
      return !JSON.stringify(request.body.input).startsWith(JSON.stringify(before.body.input).slice(0, -1));
    });
    expect([changes, context.summaries().length > 3]).toEqual([[], true]);
  });

  test('a history of many windows is summarised in pieces that fit', async () => {
    const history = Array.from({ length: 400 }, (_, number) => ({
      role: number % 2 ? 'assistant' : 'user',
      content: letter(number),
    }));
    const context = inWindow(4000, { history });
    await context.write(1);
    expect(context.server.requests.length).toBeLessThan(120);
  });

  test('a long turn has its early steps summarised, and keeps the message that began it', async () => {
    const context = inWindow(5000, { tools: [logTool(letter(0, 400))], maxSteps: 30 });
    let calls = 0;
    const script = (request) =>
      isSummaryRequest(request) ? 'Read logs.' : calls++ < 20 ? reply.functionCall('log') : 'Fine';
    context.server.enqueue(...Array(60).fill(script));
    expect((await context.thread.send('Find the bug').final()).text).toBe('Fine');
    expect([context.input()[0].content, context.input()[1].content]).toEqual([
      'Find the bug',
      expect.stringMatching(/Read logs/),
    ]);
    expect(context.thread.cards()).toHaveLength(20);
  });

  test.each([
    ['says nothing', ' '],
    ['never stops', 'Interminably, '.repeat(600)],
  ])('a model that %s does not end the thread', async (_, summary) => {
    await inWindow(4000, { summary }).write(12);
  });

  test.each([429, 503, 'abort'])(
    'what was cut for a message that no server took comes back after a %s',
    async (end) => {
      const controller = new AbortController();
      let overflows = 0;
      const intercept = ({ path, body }) => {
        if (path.endsWith('/compact')) return new Response('', { status: 404 });
        if (sizeOf(body.input) < 4000) return undefined;
        if (overflows++ === 0) return Response.json(TOO_LONG, { status: 400 });
        if (end === 'abort') controller.abort();
        return Response.json({}, { status: end === 'abort' ? 503 : end });
      };
      const { thread, server, input } = setup(() => 'Fine', {}, { intercept });
      for (const number of [0, 1, 2]) await thread.send(letter(number)).final();
      await failureOf(thread.send(letter(9, 5000), { signal: controller.signal }));
      expect(server.requests.some(isSummaryRequest)).toBe(true);
      await failureOf(thread.send());
      expect(
        input()
          .slice(0, 5)
          .filter(({ content }) => /^Letter/.test(content)),
      ).toHaveLength(3);
    },
  );

  test('a message that cannot fit alone fails, and leaves the thread as it was', async () => {
    const context = inWindow(4000);
    await context.write(3);
    const [{ steps }, sent] = [context.thread.toJSON(), context.input()];
    expect(await failureOf(context.thread.send(letter(9, 5000)))).toMatchObject({ contextOverflow: true });
    expect(context.thread.toJSON().steps).toEqual(steps);
    await context.write(1);
    expect(context.input().slice(0, sent.length)).toEqual(sent);
  });

  test('one that only just fits alone gets its answer', async () => {
    const context = inWindow(4000, { summary: letter(0, 1500) });
    await context.write(3);
    await context.write(1, 3600);
  });

  test('an answer to a history that the server cut in silence is replaced, and a loop over its text says so', async () => {
    const script = (request) =>
      isSummaryRequest(request) ? 'They wrote letters.' : `Read ${request.body.input.length}.`;
    const history = Array.from({ length: 120 }, (_, number) => ({
      role: number % 2 ? 'assistant' : 'user',
      content: letter(number),
    }));
    const { thread, input } = setup(script, { history }, { dialect: 'ollama' });
    const turn = thread.send('Hello?');
    await expect(collect(turn.text())).rejects.toMatchObject({ code: 'text_mismatch' });
    expect(input().length).toBeLessThan(120);
    expect((await turn.final()).text).toBe(`Read ${input().length}.`);
    expect(JSON.stringify(thread.history)).not.toContain('Read 121.');
  });

  test('compaction: false changes nothing, and the turn fails', async () => {
    const context = inWindow(1000, { compaction: false });
    await context.write(1);
    expect([(await failureOf(context.thread.send(letter(1)))).contextOverflow, context.server.requests.length]).toEqual(
      [true, 2],
    );
  });

  test('a chained thread starts a new chain from the shorter history', async () => {
    const script = (request) =>
      isSummaryRequest(request)
        ? 'Letters.'
        : sizeOf(request.history) > 4000
          ? Response.json(TOO_LONG, { status: 400 })
          : 'Fine';
    const intercept = ({ path }) => (path.endsWith('/compact') ? new Response('', { status: 404 }) : undefined);
    const { thread, server } = setup(script, { chain: true }, { intercept });
    for (let number = 0; number < 7; number++) await thread.send(letter(number)).final();
    const after = server.requests.slice(server.requests.findLastIndex(isSummaryRequest) + 1);
    expect(after.slice(0, 2).map(({ body }) => Boolean(body.previous_response_id))).toEqual([false, true]);
  });
});

describe("the server's /compact", () => {
  test('is used where there is one, and its output is sent whole after the rules', async () => {
    const context = inWindow(6000, { compacts: true, history: [rules] });
    await context.write(9);
    expect([kinds(context.input()).slice(0, 4), context.summaries()]).toEqual([
      ['developer', 'user', 'compaction', 'user'],
      [],
    ]);
  });

  test('is asked for only once where there is none', async () => {
    const { thread, server } = inWindow(3000);
    for (let number = 0; number < 12; number++) await thread.send(letter(number)).final();
    expect(server.requests.filter(({ path }) => path.endsWith('/compact'))).toHaveLength(1);
  });

  test('gives way to the steps themselves on a server that rejects its item', async () => {
    const context = inWindow(6000, { compacts: true });
    await context.write(9);
    const other = scriptedServer(() => 'Fine', { dialect: 'llama.cpp' });
    const client = new ResponsesClient({
      ...other.clientOptions,
      baseURL: 'http://127.0.0.1:0/other/v1',
      onWarning() {},
    });
    await Thread.restore(client, JSON.stringify(context.thread), context.options).send('Hello?').final();
    expect(kinds(other.requests.at(-1).body.input)).toHaveLength(19);
  });
});

describe('a compaction item in a response', () => {
  const run = async (output, options = {}) => {
    const context = setup(['Hi', output, 'Fine', 'Fine'], { history: [rules], ...options }, { strict: false });
    for (const text of ['One', 'Two', 'Three']) await context.thread.send(text).final();
    return context;
  };

  test.each([
    [
      ['Read.', sealed],
      ['developer', 'compaction', 'user'],
    ],
    [
      [sealed, 'Read.'],
      ['developer', 'compaction', 'assistant', 'user'],
    ],
    [
      [askWeather(), sealed],
      ['developer', 'function_call', 'compaction', 'function_call_output', 'assistant', 'user'],
    ],
  ])('stands for what came before it, and no call loses its result: %#', async (output, expected) => {
    const { input, thread } = await run(output);
    expect([kinds(input()), kinds(thread.history).slice(0, 4)]).toEqual([
      expected,
      ['developer', 'user', 'assistant', 'user'],
    ]);
  });

  test('in an imported history cuts nothing', async () => {
    const { thread, input } = setup(
      ['Fine'],
      { history: [{ role: 'user', content: 'Old' }, sealed] },
      { strict: false },
    );
    await thread.send('New').final();
    expect(kinds(input())).toEqual(['user', 'compaction', 'user']);
  });
});

describe('compaction: { atTokens }', () => {
  test('keeps every request under it, with no overflow, in the words given', async () => {
    const context = inWindow(1e6, { compaction: { atTokens: 1000, instructions: 'Keep the numbers.' } });
    await context.write(20);
    const counts = context.thread.toJSON().steps.flatMap((step) => step.usage?.input_tokens ?? []);
    expect([Math.max(...counts) <= 1100, context.codes()]).toEqual([true, []]);
    expect(context.summaries().length).toBeGreaterThan(1);
    expect(context.summaries().length).toBeLessThan(10);
    expect(context.summaries()[0].body.instructions).toMatch(/^Keep the numbers/);
  });

  test('goes by the count of the server where it has one', async () => {
    const context = inWindow(1e6, { compaction: { atTokens: 1000 } });
    context.server.enqueue({ output: 'Fine', usage: { input_tokens: 1200, output_tokens: 1, total_tokens: 1201 } });
    await context.write(3, 300);
    expect(context.summaries()).toHaveLength(1);
  });

  test.each([true, { atTokens: 0 }, { atToken: 5 }])('%j is refused', (compaction) => {
    expect(() => setup([], { compaction })).toThrow(usage(/compaction/));
  });
});

describe('thread.compact()', () => {
  test('summarises all before the newest message, counts the tokens and saves', async () => {
    const context = inWindow(1e6, { compaction: false });
    await context.write(5);
    const { thread } = context;
    const [history, before, saves] = [thread.history, thread.usage.total_tokens, []];
    expect(await thread.compact({ onCheckpoint: () => saves.push(JSON.stringify(thread)) })).toBe(true);
    expect([thread.history, thread.usage.total_tokens]).toEqual([history, before + 10]);
    await context.restore(saves[0]).send('Next').final();
    expect(context.input().map(({ content }) => String(content).slice(0, 8))).toEqual([
      'This is ',
      'Letter 4',
      '[object ',
      'Next',
    ]);
  });

  test('has nothing to do on an empty thread, and leaves a waiting call alone', async () => {
    const context = inWindow(1e6, { tools: [defineTool({ name: 'pay', needsApproval: true, execute: () => 'Paid' })] });
    expect(await context.thread.compact()).toBe(false);
    await context.write(2);
    context.server.enqueue(reply.functionCall('pay'));
    const { pending } = await context.thread.send('Pay').final();
    await context.thread.compact();
    await context.thread.decide({ approve: [pending[0].key] }).final();
    expect(kinds(context.input())).toEqual(['user', 'user', 'function_call', 'function_call_output']);
  });

  test.each([
    [400, { error: { message: 'No.' } }],
    [401, '<html><input> Sign in</html>'],
    [404, { error: { message: "model 'test' not found" } }],
  ])('rejects at a %i, and changes nothing', async (status, body) => {
    let isDown = false;
    const answer = () => (typeof body === 'string' ? new Response(body, { status }) : Response.json(body, { status }));
    const { thread } = setup(() => 'Fine', {}, { intercept: () => (isDown ? answer() : undefined) });
    for (const number of [0, 1, 2]) await thread.send(letter(number)).final();
    const { steps } = thread.toJSON();
    isDown = true;
    await expect(thread.compact()).rejects.toMatchObject({ status });
    expect(thread.toJSON().steps).toEqual(steps);
  });

  test('warns when an excerpt stands in for the summary', async () => {
    const context = inWindow(1e6, { summary: ' ' });
    await context.write(3);
    expect(await context.thread.compact()).toBe(true);
    expect(context.warnings.at(-1)).toMatchObject({
      code: 'history_compacted',
      message: expect.stringMatching(/excerpt/),
    });
  });

  test('keeps the thread busy, and changes nothing when it is aborted', async () => {
    const context = inWindow(1e6);
    await context.write(3);
    const [{ thread }, controller] = [context, new AbortController()];
    const { steps } = thread.toJSON();
    const compacting = thread.compact({ signal: controller.signal });
    expect(() => thread.send('Hi')).toThrow(usage(/middle of/));
    controller.abort();
    await expect(compacting).rejects.toMatchObject({ kind: 'aborted' });
    expect(thread.toJSON().steps).toEqual(steps);
  });
});

test.each([1, 30, 200])(
  'maxResultLength %i caps what is sent of a result, and the history keeps it all',
  async (maxResultLength) => {
    const text = `A${'😀'.repeat(500)}Z`;
    const tools = [
      logTool(text),
      defineTool({ name: 'parts', execute: () => [text, imagePart(new Uint8Array(3), 'image/png')] }),
    ];
    const { thread, input } = setup([[reply.functionCall('log'), reply.functionCall('parts')], 'Fine'], {
      tools,
      maxResultLength,
    });
    await thread.send('Go').final();
    const [plain, [part, image]] = outputs(input());
    expect([plain.length, plain.isWellFormed(), part.text, image.type]).toEqual([
      maxResultLength,
      true,
      plain,
      'input_image',
    ]);
    expect(plain).toMatch(maxResultLength > 1 ? /^A.*Z$/s : /…/);
    expect(outputs(thread.history)[0]).toBe(text);
  },
);
