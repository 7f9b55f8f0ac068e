import { defineTool, ToolError, threadTool } from 'responses-client/agent';
import { readTurn } from 'responses-client/page';
import { relay, relayTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import {
  askWeather,
  collect,
  connect,
  deferred,
  failureOf,
  keysOf,
  ofType,
  setup,
  usage,
  weather,
} from '../agent/setup.ts';

const shown = (turn, options) => readTurn(relayTurn(turn, options));
const sse = (body, status = 200) => new Response(body, { status, headers: { 'content-type': 'text/event-stream' } });
const pay = defineTool({ name: 'pay', needsApproval: true, execute: () => 'SECRET receipt' });

describe.each(['openai', 'llama.cpp', 'ollama'])('on %s', (dialect) => {
  test("the snapshot ends as the turn's part of the transcript, and is new at each change", async () => {
    const script = ['Hello', [reply.reasoning('Let me think'), 'One moment.', askWeather()], 'It is sunny today'];
    const { thread } = setup(script, { reasoning: { summary: 'auto' } }, { dialect });
    await thread.send('Hi').final();
    const turn = shown(thread.send('Weather?'));
    const snapshots = [];
    for await (const _ of turn) snapshots.push([turn.snapshot, structuredClone(turn.snapshot)]);
    expect(turn.snapshot).toEqual(thread.transcript().slice(2));
    expect(turn.snapshot).toBe(turn.snapshot);
    expect(new Set(snapshots.map(([list]) => list)).size).toBe(snapshots.length);
    for (const [list, copy] of snapshots) expect(list).toEqual(copy);
    expect(await turn.final()).toEqual({ status: 'completed', text: 'It is sunny today', pending: [] });
    const keys = new Set(snapshots.flatMap(([list]) => list.map(({ key }) => key)));
    expect(keys).toEqual(new Set(turn.snapshot.map(({ key }) => key)));
  });

  test('nothing that is for the model alone crosses', async () => {
    const tools = [
      defineTool({ name: 'look', execute: () => 'SECRET' }),
      defineTool({ name: 'fail', execute: () => Promise.reject(new ToolError('SECRET')) }),
    ];
    const script = [
      [reply.reasoning('SECRET'), reply.functionCall('look'), reply.functionCall('fail')],
      reply.httpError(400, { message: 'SECRET' }),
    ];
    const { thread } = setup(script, { tools, instructions: 'SECRET' }, { dialect });
    const body = await relayTurn(
      thread.send([
        { role: 'developer', content: 'SECRET' },
        { role: 'user', content: 'Hi' },
      ]),
    ).text();
    expect(body).toContain('"name":"fail"');
    expect(body).not.toContain('SEC');
  });
});

test('text() gives each piece as it comes, with a blank line between messages', async () => {
  const { thread } = setup([[reply.reasoning('Thinking'), 'One moment.', askWeather()], 'It is sunny'], {
    reasoning: { summary: 'auto' },
  });
  const pieces = await collect(shown(thread.send('Go')).text());
  expect(pieces.join('')).toBe('One moment.\n\nIt is sunny');
  expect(pieces.length).toBeGreaterThan(2);
});

test('an approval is in `pending`, and the next turn carries on with the same key', async () => {
  const { thread, restore } = setup([reply.functionCall('pay'), 'Paid'], { tools: [pay] });
  const { status, pending } = await shown(thread.send('Go')).final();
  expect([status, pending]).toEqual(['awaiting_approval', thread.transcript().slice(1)]);
  const later = restore();
  const turn = shown(later.decide({ approve: [pending[0].key] }));
  const states = ofType(await collect(turn), 'entry').flatMap(({ entry }) => entry.state ?? []);
  expect([states, turn.snapshot]).toEqual([['running', 'done'], later.transcript().slice(1)]);
});

test('a call that still waits after a decision is in `pending` again', async () => {
  const { thread } = setup([[reply.functionCall('pay'), reply.functionCall('pay')]], { tools: [pay] });
  await thread.send('Go').final();
  const [first, second] = keysOf(thread);
  const turn = shown(thread.decide({ reject: [second] }));
  expect((await turn.final()).pending).toMatchObject([{ key: first, state: 'awaiting_approval' }]);
  expect(turn.snapshot).toEqual(thread.transcript().slice(1));
});

describe('progress', () => {
  async function progressOf(tool, options) {
    const { thread } = setup([reply.functionCall('job', { task: 'Go' }), 'Done'], { tools: [tool] });
    const turn = shown(thread.send('Go'), options);
    const seen = [];
    for await (const change of turn) if (change.type === 'tool.progress') seen.push(turn.snapshot[1].progress);
    expect(turn.snapshot).toEqual(thread.transcript(options));
    return seen;
  }
  const job = (options) => defineTool({ name: 'job', parameters: z.object({ task: z.string() }), ...options });

  test('is in the entry while the call runs', async () => {
    expect(await progressOf(job({ execute: (_, { progress }) => progress({ done: 1 }) }))).toEqual([{ done: 1 }]);
  });

  test('of a generator leaves out the yield that is its result', async () => {
    const tool = job({
      async *execute() {
        yield 'working';
        yield 'SECRET';
      },
    });
    expect([await progressOf(tool), await progressOf(tool, { results: ['job'] })]).toEqual([
      ['working'],
      ['working', 'SECRET'],
    ]);
  });

  test('of a sub-agent that has paused does not stay in its entry', async () => {
    const { client } = connect([['Paying.', reply.functionCall('pay')]]);
    const tool = threadTool({ name: 'job', client, options: { model: 'm', tools: [pay] } });
    expect(await progressOf(tool, { results: ['job'] })).not.toEqual([]);
  });

  test('of a sub-agent crosses only when `results` names it', async () => {
    const tool = threadTool({ name: 'job', client: connect(() => 'SECRET').client, options: { model: 'm' } });
    expect(await progressOf(tool)).toEqual([]);
    expect((await progressOf(tool, { results: ['job'] })).map(({ text }) => text).join('')).toBe('SECRET');
  });
});

test("a sub-agent's approval has an entry, which follows the call to its end", async () => {
  const options = { model: 'm', tools: [pay] };
  const helper = threadTool({ name: 'helper', client: connect([reply.functionCall('pay'), 'SECRET']).client, options });
  const { thread, restore } = setup([[reply.functionCall('helper', { task: 'Pay' }), askWeather()], 'Done'], {
    tools: [helper, weather],
  });
  const first = shown(thread.send('Go'));
  const { pending } = await first.final();
  expect(first.snapshot).toEqual(thread.transcript());
  expect(pending).toMatchObject([{ name: 'pay', parent: first.snapshot[1].key }]);
  const later = restore();
  const body = await relayTurn(later.decide({ approve: [pending[0].key] })).text();
  const second = readTurn(sse(body));
  const states = ofType(await collect(second), 'entry').filter(({ entry }) => entry.name === 'pay');
  expect(states.map(({ entry }) => entry.state).slice(-2)).toEqual(['running', 'done']);
  expect(body).not.toContain('SECRET');
});

describe('text that the turn takes back', () => {
  test('is taken back after a failure', async () => {
    const { thread } = setup([reply.fail('Half an answer')]);
    const turn = shown(thread.send('Go'));
    const pieces = [];
    await expect(async () => {
      for await (const piece of turn.text()) pieces.push(piece);
    }).rejects.toMatchObject({ kind: 'failed', message: 'The model failed to finish its answer.' });
    expect([pieces.join(''), turn.snapshot]).toEqual(['Half an answer', [thread.transcript()[0]]]);
  });

  test("includes the user's message, if the server rejected it", async () => {
    const turn = shown(setup([reply.httpError(400)]).thread.send('Go'));
    expect([(await failureOf(turn)).kind, turn.snapshot]).toEqual(['http', []]);
  });

  const askTwice = async (request, next) => (await next(request)) && next(request);
  test.each(['promptly', 'late'])(
    'is replaced when a request is made again, for a page that reads %s',
    async (when) => {
      const { thread } = setup([['First try', askWeather()], 'Second'], { middleware: [askTwice] });
      const sent = thread.send('Go');
      if (when === 'late') await sent.settled;
      const turn = shown(sent);
      await turn.final();
      expect(turn.snapshot.map(({ text }) => text)).toEqual(['Go', 'Second']);
    },
  );

  test('ends text() in an error, though the turn has succeeded', async () => {
    const turn = shown(setup(['First try', 'Second'], { middleware: [askTwice] }).thread.send('Go'));
    await expect(collect(turn.text())).rejects.toMatchObject({ code: 'text_mismatch' });
    expect((await turn.final()).text).toBe('Second');
  });

  test('stays after an abort, marked as incomplete', async () => {
    const { thread } = setup([reply.stall('Half an answer')]);
    const sent = thread.send('Go');
    const turn = shown(sent);
    await expect(async () => {
      for await (const _ of turn.text()) sent.abort();
    }).rejects.toMatchObject({ kind: 'aborted', message: 'The answer was stopped.' });
    expect(turn.snapshot).toEqual(thread.transcript());
    expect(turn.snapshot[1].incomplete).toBe(true);
  });
});

test("a turn's snapshot has nothing of the next turn", async () => {
  const { thread } = setup(() => 'B');
  const first = thread.send('1');
  const turn = shown(first);
  first.abort();
  await thread.send('2').final();
  await failureOf(turn);
  expect(turn.snapshot.map(({ text }) => text)).toEqual(['1']);
});

describe('partials()', () => {
  test.each(['text', 'tool'])("in %s mode grow, without strict mode's changes", async (mode) => {
    const schema = z.object({ title: z.string(), note: z.string().optional(), tags: z.array(z.string()) });
    const text = JSON.stringify({ title: 'A long title', note: null, tags: ['one', 'two'] });
    const { thread } = setup([mode === 'text' ? text : reply.functionCall('structured_output', text)]);
    const partials = await collect(shown(thread.send('Go', { schema, mode })).partials());
    expect(partials.at(-1)).toEqual({ title: 'A long title', tags: ['one', 'two'] });
    expect(partials.length).toBeGreaterThan(3);
    expect(partials.filter((partial) => 'note' in partial)).toEqual([]);
  });

  test.each([
    ['a string', z.string(), (count) => 'word '.repeat(count)],
    ['a list', z.array(z.string()), (count) => Array(count).fill('a b')],
  ])('of %s cost work in proportion to its length', async (_, value, make) => {
    async function costOf(count) {
      const { thread } = setup([JSON.stringify({ value: make(count) })]);
      const partials = await collect(shown(thread.send('Go', { schema: z.object({ value }) })).partials());
      expect(partials.at(-1).value).toEqual(make(count));
      return partials.reduce((sum, partial) => sum + (partial.value?.length ?? 0), 0);
    }
    expect((await costOf(8000)) / (await costOf(2000))).toBeLessThan(6);
  });
});

describe('a stream that is not whole', () => {
  test('is an error wherever it is cut', async () => {
    const body = await relayTurn(setup(['Hi ☀']).thread.send('Go')).arrayBuffer();
    for (let length = 0; length < body.byteLength; length++) {
      expect((await failureOf(readTurn(sse(body.slice(0, length))))).kind).toBe('truncated');
    }
    const bytes = ReadableStream.from([...new Uint8Array(body)].map((byte) => Uint8Array.of(byte)));
    expect((await readTurn(sse(bytes)).final()).text).toBe('Hi ☀');
  });

  test('is an error when a frame never ends', async () => {
    const piece = Buffer.alloc(2 ** 22, 'x');
    const body = new ReadableStream({ start: (c) => c.enqueue(Buffer.from('data: ')), pull: (c) => c.enqueue(piece) });
    expect((await failureOf(readTurn(sse(body)))).kind).toBe('limit');
  });

  test('is an error when the connection breaks', async () => {
    const body = new ReadableStream({ pull: (controller) => controller.error(new TypeError('terminated')) });
    expect(await failureOf(readTurn(sse(body)))).toMatchObject({
      kind: 'connection',
      cause: { message: 'terminated' },
    });
  });

  test.each([
    ['a login page', () => new Response('<html>', { headers: { 'content-type': 'text/html' } }), { kind: 'protocol' }],
    [
      "one response's relay",
      () => relay(connect(['Hi']).client.stream({ model: 'm', input: 'x' })),
      { kind: 'protocol' },
    ],
    ['a frame that is not JSON', () => sse('data: {"type":"turn","version":1}\n\ndata: {\n\n'), { kind: 'protocol' }],
    ['a 502', () => new Response('<b>Bad', { status: 502 }), { kind: 'http', status: 502, retryable: true }],
    ['a 204', () => new Response(null, { status: 204 }), { kind: 'http', code: 'no_turn' }],
  ])('%s is an error', async (_, response, expected) => {
    expect(await failureOf(readTurn(response()))).toMatchObject(expected);
  });
});

describe('the reader', () => {
  test.each(['signal', 'abort', 'break'])('stops the turn on %s', async (way) => {
    const [controller, ended] = [new AbortController(), deferred()];
    const response = relayTurn(setup([reply.stall('Half an answer')]).thread.send('Go'), { onEnd: ended.resolve });
    const turn = readTurn(response, { signal: controller.signal });
    const reading = async () => {
      for await (const _ of turn.text()) {
        if (way === 'break') break;
        (way === 'signal' ? controller : turn).abort();
      }
    };
    expect((await reading().catch(({ kind }) => kind)) ?? 'left').toBe(way === 'break' ? 'left' : 'aborted');
    expect([(await failureOf(turn)).kind, (await ended.promise).error.kind]).toEqual(['aborted', 'aborted']);
  });

  test('gives one loop everything, even beside final()', async () => {
    const turn = shown(setup(['One two three']).thread.send('Go'));
    const final = turn.final();
    expect((await collect(turn.text())).join('')).toBe((await final).text);
    expect(() => turn.text()).toThrow(usage('only once'));
  });

  test('names the mistake of a promise, or of a body that has been read', async () => {
    expect(() => readTurn(Promise.resolve(sse('')))).toThrow(usage('Await fetch'));
    const response = sse('');
    await response.text();
    expect(() => readTurn(response)).toThrow(usage('read already'));
  });
});

test('a message that is sent again after a failure is in the snapshot of the second turn', async () => {
  const { thread } = setup([reply.httpError(503), 'Hello']);
  await failureOf(shown(thread.send('Hi')));
  const turn = shown(thread.send('Hi'));
  await turn.final();
  expect(turn.snapshot.map(({ text }) => text)).toEqual(['Hi', 'Hello']);
  expect(turn.snapshot).toEqual(thread.transcript());
});

test.each([
  [{}, undefined, false],
  [{}, ['shell'], true],
  [{ privateProgress: false }, undefined, true],
])(
  'with %o and the results %o, what a shell yields on the way reaches the page: %s',
  async (given, results, isShown) => {
    async function* execute() {
      const runs = [];
      for (const stdout of ['SECRET', 'second']) {
        runs.push({ stdout, stderr: '', outcome: { type: 'exit', exit_code: 0 } });
        yield runs;
      }
    }
    const tools = [defineTool({ type: 'shell', needsApproval: false, execute, ...given })];
    const { thread } = setup([reply.functionCall('shell', { commands: ['env', 'ls'] }), 'Done'], { tools });
    expect((await relayTurn(thread.send('Go'), { results }).text()).includes('SECRET')).toBe(isShown);
  },
);

describe('a <think> block that the server leaves in the text', () => {
  test.each([
    ['<think>The SECRET rules say no.</think>\n\nI cannot.', 'I cannot.'],
    ['\n<think>The SECRET rules', ''],
    ['Write <think> first.', 'Write <think> first.'],
    ['<thin', '<thin'],
  ])('is kept from the page: %j', async (answer, text) => {
    const { thread, restore } = setup([answer, answer]);
    const response = relayTurn(thread.send('Go'));
    const wire = response.clone().text();
    const turn = readTurn(response);
    expect((await collect(turn.text())).join('')).toBe(text);
    expect((await turn.final()).text).toBe(text);
    expect(await wire).not.toContain('SECRET');
    expect(
      restore()
        .transcript()
        .map((entry) => entry.text),
    ).toEqual(text ? ['Go', text] : ['Go']);
    expect(await relayTurn(thread.send('Again'), { protocol: 'ai-sdk' }).text()).not.toContain('SECRET');
  });

  test('is kept from the ending when it opens a second message', async () => {
    const { thread } = setup([['Let me look.', '<think>SECRET</think>Found.']]);
    expect((await readTurn(relayTurn(thread.send('Go'))).final()).text).toBe('Let me look.\n\nFound.');
  });

  test('moves the citations with it', () => {
    const cite = (start_index, end_index, url) => ({ type: 'url_citation', start_index, end_index, url });
    const annotations = [cite(7, 10, 'https://example.com/thought'), cite(24, 29, 'https://example.com/answer')];
    const content = [{ type: 'output_text', text: '<think>Hmm</think>It is Paris.', annotations }];
    const history = [
      { role: 'user', content: 'Where?' },
      { type: 'message', role: 'assistant', content },
    ];
    const { text, citations } = setup([], { history }).thread.transcript()[1];
    expect(citations.map(({ start, end, url }) => [text.slice(start, end), url])).toEqual([
      ['Paris', 'https://example.com/answer'],
    ]);
  });
});

describe('`results` tells tools of one name apart by their namespace', () => {
  const lookup = (where) =>
    defineTool({
      name: 'lookup',
      privateProgress: true,
      execute: (_, { progress }) => progress(`PROGRESS of ${where}`) ?? `RESULT of ${where}`,
    });
  const tools = [lookup('top'), { type: 'namespace', name: 'crm', tools: [lookup('crm')] }];

  describe.each([
    ['a namespace', reply.functionCall('lookup', {}, { namespace: 'crm' })],
    ['a flat name', reply.functionCall('crm__lookup')],
  ])('when the call has %s', (_, member) => {
    test.each([
      ['lookup', 'top'],
      ['crm.lookup', 'crm'],
    ])('%s', async (name, where) => {
      const { thread } = setup([[reply.functionCall('lookup'), member], 'Done'], { tools }, { strict: false });
      const wire = await relayTurn(thread.send('Go'), { results: [name] }).text();
      expect(new Set(wire.match(/[A-Z]+ of \w+/g))).toEqual(new Set([`PROGRESS of ${where}`, `RESULT of ${where}`]));
      expect(thread.transcript().slice(1, 3)).toMatchObject([{ name: 'lookup' }, { name: 'crm.lookup' }]);
    });
  });
});

test('the calls that wait in a sub-agent are drawn a fixed number of times each', async () => {
  async function drawingsFor(count) {
    const presentCall = vi.fn();
    const tools = [defineTool({ name: 'pay', needsApproval: true, execute: () => 'Paid', presentCall })];
    const { client } = connect([Array.from({ length: count }, () => reply.functionCall('pay')), 'Paid']);
    const helper = threadTool({ name: 'helper', client, options: { model: 'm', tools } });
    const { thread } = setup([reply.functionCall('helper', { task: 'Pay' }), 'Done'], { tools: [helper] });
    const { pending } = await shown(thread.send('Go')).final();
    const turn = shown(thread.decide({ approve: pending.map(({ key }) => key) }));
    await turn.final();
    expect(turn.snapshot).toEqual(thread.transcript().slice(1));
    return presentCall.mock.calls.length;
  }
  expect((await drawingsFor(80)) / (await drawingsFor(20))).toBeLessThan(5);
});
