import fc from 'fast-check';
import { imagePart, ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';

const WINDOW = 2048;
const photo = imagePart(new Uint8Array(8), 'image/png');

/** What a server can take against, in any request. */
const DISLIKES = {
  nothing: () => false,
  pictures: (item) => JSON.stringify(item).includes('input_image'),
  reasoning: (item) => item.type === 'reasoning',
  hosted: (item) => item.type === 'web_search_call',
  names: (item) => item.name === 'made.up',
};

const REPLIES = {
  text: () => 'Hello.',
  thought: () => [reply.reasoning('Hmm'), 'Hello.'],
  search: () => [{ type: 'web_search_call', action: { type: 'search', query: 'it' } }, 'Found.'],
  work: (next) => [
    reply.functionCall('work', { id: next(), size: 10 }),
    reply.functionCall('work', { id: next(), size: 900 }),
  ],
  flood: (next) => reply.functionCall('work', { id: next(), size: 40_000 }),
  pay: (next) => [
    reply.functionCall('pay', { id: next(), size: 10 }),
    reply.functionCall('pay', { id: next(), size: 10 }),
  ],
  madeUp: () => reply.functionCall('made.up'),
  cut: () => reply.cut('Once upon a time'),
  crash: () => reply.httpError(500),
  quota: () => reply.httpError(429, { code: 'insufficient_quota' }),
  filtered: () => reply.httpError(400, { code: 'content_filter' }),
};

const INPUTS = {
  short: 'Hi',
  long: 'Some words of a letter. '.repeat(120),
  huge: 'A whole book. '.repeat(3000),
  photo: ['Look', photo],
};

const action = fc.record({
  does: fc.constantFrom(
    ...Object.keys(INPUTS),
    'short',
    'approve',
    'approve',
    'approveOne',
    'reject',
    'carryOn',
    'compact',
  ),
  replies: fc.array(fc.constantFrom(...Object.keys(REPLIES)), { maxLength: 3 }),
  dislike: fc.constantFrom(...Object.keys(DISLIKES)),
  rejection: fc.constantFrom(400, 401, 500),
  interrupt: fc.option(fc.record({ how: fc.constantFrom('abort', 'steer'), atEvent: fc.nat(25) }), { freq: 2 }),
  restores: fc.boolean(),
});

function world(dialect, chain) {
  const state = { replies: [], dislike: 'nothing', rejection: 400, runs: [], ids: 0 };
  const execute = ({ id, size }) => state.runs.push(id) && `Result ${id}. ${'a line '.repeat(size / 7)}`;
  const parameters = z.object({ id: z.number(), size: z.number() });
  const tools = [
    defineTool({ name: 'work', parameters, execute }),
    defineTool({ name: 'pay', parameters, execute, needsApproval: true }),
  ];
  const script = ({ body }) => {
    if (!body.tools) return 'A summary.';
    if (body.input.some(DISLIKES[state.dislike])) return reply.httpError(state.rejection, { code: '', message: 'No.' });
    return REPLIES[state.replies.shift() ?? 'text'](() => ++state.ids);
  };
  const server = scriptedServer(script, { dialect, contextWindow: WINDOW });
  const client = new ResponsesClient({ ...server.clientOptions, maxRetries: 0, onWarning() {} });
  return { state, client, options: { model: 'test', tools, chain } };
}

function begin(thread, does) {
  const keys = thread.pending.map(({ key }) => key);
  if (does in INPUTS) return thread.send(INPUTS[does]);
  if (does === 'carryOn') return thread.history.length > 0 && !thread.toJSON().takenBack ? thread.send() : undefined;
  if (keys.length === 0 || does === 'compact') return undefined;
  return thread.decide(does === 'reject' ? { reject: keys } : { approve: does === 'approve' ? keys : keys.slice(-1) });
}

async function act(thread, { does, interrupt }) {
  if (does === 'compact') await thread.compact();
  const turn = begin(thread, does);
  if (!turn) return;
  try {
    let seen = 0;
    for await (const _ of turn) if (seen++ === interrupt?.atEvent) turn[interrupt.how]('And this.');
  } catch (error) {
    expect(['http', 'failed', 'aborted', 'connection'], error.message).toContain(error.kind);
  }
  await turn.settled;
}

test('whatever happened before, the next message gets an answer, no call runs twice and no result is lost', {
  timeout: 120_000,
}, async () => {
  const dialects = fc.constantFrom('openai', 'llama.cpp', 'ollama', 'deepseek', 'openrouter');
  const property = fc.asyncProperty(
    dialects,
    fc.boolean(),
    fc.array(action, { minLength: 1, maxLength: 8 }),
    async (dialect, chain, actions) => {
      const { state, client, options } = world(dialect, chain);
      let thread = new Thread(client, options);
      const { id } = thread;
      for (const each of actions) {
        if (each.restores) thread = Thread.restore(client, JSON.stringify(thread), options);
        Object.assign(state, each, { replies: [...each.replies] });
        const cards = thread.cards().map(({ key }) => key);
        await act(thread, each);
        expect(
          thread
            .cards()
            .slice(0, cards.length)
            .map(({ key }) => key),
        ).toEqual(cards);
      }

      state.replies = [];
      thread = Thread.restore(client, JSON.stringify(thread), options);
      expect(await thread.send('Are you there?').final()).toMatchObject({ status: 'completed', text: 'Hello.' });
      const results = thread.history.flatMap(({ output }) => /^Result (\d+)\./.exec(output)?.[1] ?? []).map(Number);
      expect([thread.id, new Set(state.runs).size, results.toSorted()]).toEqual([
        id,
        state.runs.length,
        state.runs.toSorted(),
      ]);
    },
  );
  await fc.assert(property, { numRuns: Number(process.env.SURVIVAL_RUNS ?? 80) });
});
