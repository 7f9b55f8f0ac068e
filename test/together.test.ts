import fc from 'fast-check';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread, threadTool } from 'responses-client/agent';
import { budget, fallback } from 'responses-client/middleware';
import { readTurn } from 'responses-client/page';
import { relayTurn } from 'responses-client/relay';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { PaceQueue } from '../src/client/pace/pace-queue.ts';
import { fuzz } from './support/fuzz.ts';

// Middleware, a fallback, pacing, a budget, compaction, steering, rewinding, approvals, a sub-agent and a relay, all in
// one conversation, under faults, aborts and restores.

const SECRET = 'SECRET';

/** How often the runs have come to each thing that they are meant to cover. */
const reached = {};
const reach = (what) => {
  reached[what] = (reached[what] ?? 0) + 1;
};

const REPLIES = {
  text: () => 'Hello there.',
  thought: () => [reply.reasoning(SECRET), 'Hello there.'],
  work: (id) => ['One moment.', reply.functionCall('work', { id: id(), size: 10 })],
  flood: (id) => reply.functionCall('work', { id: id(), size: 12_000 }),
  pay: (id) => [10, 10].map((size) => reply.functionCall('pay', { id: id(), size })),
  build: (id) =>
    ['check', 'install', 'test'].map((name) => reply.functionCall('shell', { commands: [name, `${id()}`] })),
  delegate: (id) => [
    reply.functionCall('helper', { task: 'Do it' }),
    reply.functionCall('work', { id: id(), size: 10 }),
  ],
  long: () => reply.incomplete('Once upon a'),
  cut: () => reply.cut('Once upon a time'),
  fail: () => reply.fail('Once upon a time'),
  crash: () => reply.httpError(500),
  busy: () => reply.httpError(429, { retryAfterMs: 1 }),
  rejected: () => reply.httpError(400, { param: 'model' }),
};

// Faults are the lesser part, since each one ends a turn, and the rarer states lie several good turns deep.
const replies = (...likelier) =>
  fc.array(fc.oneof(fc.constantFrom(...Object.keys(REPLIES)), fc.constantFrom(...likelier)), {
    minLength: 1,
    maxLength: 3,
  });
const action = fc.record({
  does: fc.constantFrom('say', 'say', 'say', 'sayMuch', 'tryAgain', 'compact'),
  // When calls wait, this takes the place of `does`.
  decides: fc.constantFrom('approve', 'approve', 'approveLast', 'approveLast', 'reject', undefined),
  replies: replies('delegate', 'delegate', 'pay', 'build'),
  helperReplies: replies('pay', 'pay', 'build'),
  interrupt: fc.option(fc.record({ how: fc.constantFrom('abort', 'steer', 'leave'), atChange: fc.nat(12) }), {
    freq: 2,
  }),
  affords: fc.constantFrom(0, 1, 2, ...Array(9).fill(Number.POSITIVE_INFINITY)),
  restores: fc.boolean(),
});

function world(dialect, spareDialect) {
  const state = {
    replies: [],
    helperReplies: [],
    ids: 0,
    runs: [],
    approved: new Set(),
    unapproved: [],
    /** The keys of the calls that have run. */
    ran: new Set(),
    /** Those that the parent's middleware has seen. */
    metered: new Set(),
    commands: [],
    tokens: 0,
    open: 0,
  };
  const script = ({ body }) => {
    if (!body.tools) return reach('a summary') ?? `A summary. ${SECRET}`;
    const isHelper = !body.tools.some(({ name }) => name === 'helper');
    const next = (isHelper ? state.helperReplies : state.replies).shift() ?? 'text';
    if (isHelper && (next === 'text' || next === 'delegate')) return `Done. ${SECRET}`;
    return REPLIES[next](() => ++state.ids);
  };
  const spareScript = (request) => reach('the fallback') ?? script(request);
  const connect = (script, options, middleware) => {
    const server = scriptedServer(script, { contextWindow: 2048, ...options });
    return new ResponsesClient({
      ...server.clientOptions,
      maxRetries: 1,
      maxRetryDelayMs: 2,
      middleware,
      onWarning() {},
    });
  };
  const cap = budget({ maxUsd: Number.POSITIVE_INFINITY, price: () => 1 });
  const around = async (_, next) => {
    state.open++;
    return next().finally(() => state.open--);
  };
  const meter = {
    turn: around,
    tool: (call, next) => state.metered.add(call.key) && around(call, next),
    async response(request, next) {
      const response = await around(request, () => next(request));
      state.tokens += response.usage?.total_tokens ?? 0;
      return response;
    },
  };
  const rateLimits = { requests: 3, windowMs: 6 };
  const client = connect(script, { dialect, rateLimits }, [
    meter,
    cap,
    fallback({ client: connect(spareScript, { dialect: spareDialect }) }),
  ]);

  const execute = ({ id, size }, { progress, key }) => {
    progress({ id });
    state.ran.add(key);
    return state.runs.push(id) && `${SECRET} ${'a line '.repeat(size / 7)}`;
  };
  const parameters = z.object({ id: z.number(), size: z.number() });
  const pay = (args, call) => {
    if (!state.approved.has(call.key)) state.unapproved.push(args.id);
    return execute(args, call);
  };
  const shell = defineTool({
    type: 'shell',
    needsApproval: ({ commands: [name] }) => name === 'install',
    execute({ commands: [name, text] }, call) {
      const args = { id: Number(text), size: 10 };
      state.commands.push({ step: call.key.replace(/:\d+$/, ''), id: args.id });
      if (name === 'test') reach('a command that was held');
      const stdout = (name === 'install' ? pay : execute)(args, call);
      return [{ stdout, stderr: '', outcome: { type: 'exit', exit_code: 0 } }];
    },
  });
  const tools = [
    shell,
    defineTool({ name: 'work', parameters, execute }),
    defineTool({ name: 'pay', parameters, execute: pay, needsApproval: true }),
  ];
  const helper = threadTool({
    name: 'helper',
    client: connect(script, { dialect }),
    options: { model: 'small', instructions: SECRET, tools },
  });
  const options = {
    model: 'big',
    instructions: SECRET,
    tools: [...tools, helper],
    onCheckpoint: (thread) => (state.saved = JSON.stringify(thread)),
  };
  return { state, client, cap, options };
}

function begin(thread, does, state) {
  const keys = thread.pending.map(({ key }) => key);
  if (does === 'say' || does === 'sayMuch')
    return thread.send(does === 'say' ? 'Hi' : 'Some words of a letter. '.repeat(120));
  if (does === 'tryAgain') {
    const entries = thread.transcript();
    const place = entries.findLastIndex(({ role }) => role === 'user');
    if (place < 0) return undefined;
    const message = thread.rewind(entries[place].key);
    expect(thread.transcript()).toEqual(entries.slice(0, place));
    reach('a rewind');
    return thread.send(message, { messageKey: entries[place].key });
  }
  if (does === 'reject') return thread.decide({ reject: keys });
  const approve = does === 'approve' ? keys : keys.slice(-1);
  for (const key of approve) state.approved.add(key);
  if (thread.transcript().some(({ key, parent }) => parent && approve.includes(key)))
    reach('an approval in a sub-agent');
  return thread.decide({ approve });
}

/** Plays one turn to a page, and checks what the page has at its end. */
async function play(thread, turn, { before, interrupt }) {
  let onEnd;
  const ended = new Promise((resolve) => (onEnd = resolve));
  const wire = [];
  const tap = new TransformStream({ transform: (bytes, out) => wire.push(bytes) && out.enqueue(bytes) });
  const page = readTurn(new Response(relayTurn(turn, { onEnd }).body.pipeThrough(tap)));
  let [seen, left, pieces] = [0, false, ''];
  const read = async () => {
    for await (const change of page) {
      pieces += change.text ?? change.data?.text ?? '';
      if (seen++ !== interrupt?.atChange) continue;
      left = interrupt.how === 'leave';
      if (left) break;
      if (turn[interrupt.how]('And this.')) reach('a steer');
    }
  };
  await read().catch((error) => expect(error.kind, error.stack).toBeDefined());
  const { result, error } = await ended;
  expect(Buffer.concat(wire) + pieces).not.toContain(SECRET);
  if (error) expect(['http', 'failed', 'aborted', 'connection', 'budget'], error.message).toContain(error.kind);
  if (error) reach(`an error of the kind ${error.kind}`);
  if (left) return;

  const shown = await page.final().catch(({ kind }) => ({ kind }));
  const keysOf = (calls) => calls.map(({ key }) => key);
  if (error) expect(shown).toEqual({ kind: error.kind });
  else
    expect([shown.status, shown.text, keysOf(shown.pending)]).toEqual([
      result.status,
      result.text,
      keysOf(thread.pending),
    ]);
  const transcript = thread.transcript();
  const isShown = new Set(keysOf(page.snapshot));
  expect(page.snapshot).toEqual(transcript.filter(({ key }) => isShown.has(key)));
  // What the page was not told of is as it was before.
  const earlier = new Map(before.map((entry) => [entry.key, entry]));
  const untold = transcript.filter(({ key }) => !isShown.has(key));
  expect(untold).toEqual(untold.map(({ key }) => earlier.get(key)));
}

/** A call's state tells whether it ran, and the commands of a response have run in their order. */
function checkCalls(thread, { ran, metered, commands }) {
  expect([...ran].filter((key) => !metered.has(key))).toEqual([]);
  for (const { key, name, state } of thread.transcript().filter(({ type }) => type === 'tool')) {
    if (state === 'done' && name !== 'helper') expect(ran.has(key), `${key} is done`).toBe(true);
    if (state === 'refused' || state === 'awaiting_approval') expect(ran.has(key), `${key} is ${state}`).toBe(false);
  }
  for (const [index, { step, id }] of commands.entries()) {
    expect(commands.slice(index).filter((later) => later.step === step && later.id < id)).toEqual([]);
  }
  // Only a call that waits for a decision can keep another waiting once the turn is over.
  if (thread.pending.length === 0) expect(thread.transcript().filter(({ state }) => state === 'running')).toEqual([]);
}

const dialects = fc.constantFrom('openai', 'llama.cpp', 'ollama', 'openrouter');

fuzz(
  'with every feature at once, a page shows the truth, no call runs twice or unapproved, and the thread goes on',
  fc.asyncProperty(
    dialects,
    dialects,
    fc.array(action, { minLength: 4, maxLength: 8 }),
    async (dialect, spare, actions) => {
      const { state, client, cap, options } = world(dialect, spare);
      const paced = vi.spyOn(PaceQueue.prototype, 'wait').mockClear();
      let thread = new Thread(client, options);
      for (const { decides, interrupt, affords, restores, replies, helperReplies, ...action } of actions) {
        if (restores) {
          const restored = Thread.restore(client, state.saved ?? JSON.stringify(thread), options);
          if (state.saved)
            expect([restored.transcript(), restored.pending]).toEqual([thread.transcript(), thread.pending]);
          thread = restored;
        }
        const does = (thread.pending.length > 0 && decides) || action.does;
        Object.assign(state, structuredClone({ replies, helperReplies }));
        cap.maxUsd = Number.POSITIVE_INFINITY;
        if (does === 'compact') {
          await thread.compact().catch(({ kind }) => expect(kind).toBe('http'));
          // There is no checkpoint while calls wait, since another copy of the thread may have decided on them.
          options.onCheckpoint(thread);
        }
        cap.maxUsd = cap.spentUsd + affords;
        const before = thread.transcript();
        const turn = does !== 'compact' && begin(thread, does, state);
        if (turn) await play(thread, turn, { before, interrupt });
        checkCalls(thread, state);
      }

      Object.assign(state, { replies: [], helperReplies: [] });
      cap.maxUsd = Number.POSITIVE_INFINITY;
      expect(await thread.send('Are you there?').final()).toMatchObject({ status: 'completed', text: 'Hello there.' });
      expect([new Set(state.runs).size, state.unapproved, state.open]).toEqual([state.runs.length, [], 0]);
      if (paced.mock.calls.length > 0) reach('a paced wait');
      // The thread also counts failed responses, which the meter does not.
      expect(thread.usage.total_tokens).toBeGreaterThanOrEqual(state.tokens);
    },
  ),
  60,
);

test('those runs have come to everything that they are meant to cover', () => {
  expect(Object.keys(reached)).toEqual(
    expect.arrayContaining([
      ...['the fallback', 'a paced wait', 'a summary', 'a steer', 'a rewind'],
      ...['an approval in a sub-agent', 'a command that was held'],
      ...['budget', 'aborted', 'http', 'failed'].map((kind) => `an error of the kind ${kind}`),
    ]),
  );
});
