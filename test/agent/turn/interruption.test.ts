import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { ResponsesError } from 'responses-client';
import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { outputs, setup } from '../setup.ts';

const THINK = reply.reasoning('Hm');
const ACTS = {
  say: () => ['Well then'],
  search: () => [{ type: 'web_search_call', action: { type: 'search', query: 'x' } }],
  quick: (n) => [reply.functionCall('quick', { n })],
  slow: (n) => [reply.functionCall('slow', { n })],
  guarded: (n) => [reply.functionCall('guarded', { n })],
  invalid: () => [reply.functionCall('quick', '{n}')],
};

const scenarios = fc.record({
  dialect: fc.constantFrom('openai', 'openai', 'codex', 'deepseek', 'llama.cpp'),
  chain: fc.boolean(),
  restores: fc.boolean(),
  next: fc.constantFrom('Go on', undefined),
  steps: fc.array(
    fc.record({
      thinks: fc.boolean(),
      acts: fc.array(fc.constantFrom(...Object.keys(ACTS)), { maxLength: 2 }),
      last: fc.constantFrom('quick', 'slow', 'guarded'),
    }),
    { minLength: 1, maxLength: 2 },
  ),
});

/**
 * Plays a scenario, approving every call, with `disturb` called at each event and `alter` at each reply. Then it checks
 * that the thread can go on. Gives the number of events that the turn had.
 */
async function play({ dialect, chain, restores, next, steps }, { disturb = () => {}, alter = (output) => output }) {
  const runs = [];
  const finished = [];
  const tool = (name, wait) =>
    defineTool({
      name,
      parameters: z.object({ n: z.number() }),
      needsApproval: name === 'guarded',
      async execute({ n }, { signal }) {
        runs.push(n);
        if (wait) await tick();
        signal.throwIfAborted();
        finished.push(`Result ${n}`);
        return `Result ${n}`;
      },
    });
  let count = 0;
  const script = steps
    .map(({ thinks, acts, last }) => [
      ...(thinks ? [THINK] : []),
      ...[...acts, last].flatMap((act) => ACTS[act](count++)),
    ])
    .concat([[THINK, 'All done']])
    .map(alter);
  const tools = [tool('quick', false), tool('slow', true), tool('guarded', true)];
  const { thread, restore, server } = setup(
    () => script.shift() ?? 'Fine',
    { tools, chain: chain && dialect === 'openai' },
    { dialect },
  );

  let events = 0;
  try {
    for (let turn = thread.send('Start'); ; ) {
      for await (const _ of turn) disturb(events++, turn);
      const { pending } = await turn.final();
      if (pending.length === 0) break;
      turn = thread.decide({ approve: pending.map(({ call_id }) => call_id) });
    }
  } catch (error) {
    expect(error).toBeInstanceOf(ResponsesError);
    expect(error.status, error.message).not.toBeOneOf([400, 404]);
  }

  script.length = 0;
  await tick();
  const before = server.requests.length;
  const survivor = restores ? restore() : thread;
  const message = next ?? (survivor.pending.length > 0 || survivor.history.length === 0 ? 'Go on' : undefined);
  expect((await survivor.send(message).final()).text).toBe('Fine');
  // The server refuses a malformed history, so a single request means that it needed no second try.
  expect(server.requests).toHaveLength(before + 1);
  expect(outputs(server.requests.at(-1).history)).toEqual(expect.arrayContaining(finished));
  expect(new Set(runs).size).toBe(runs.length);
  return events;
}

test('after an abort at any event, the next request is well-formed and has every finished result', async () => {
  await fc.assert(
    fc.asyncProperty(scenarios, fc.boolean(), async (scenario, later) => {
      const total = await play(scenario, {});
      for (let point = 0; point < total; point++) {
        // A moment later, the turn is in the middle of whatever follows the event.
        const abort = (turn) => (later ? setImmediate(() => turn.abort()) : turn.abort());
        await play(scenario, { disturb: (index, turn) => index === point && abort(turn) });
      }
    }),
    { numRuns: 8 },
  );
}, 120_000);

test('after a failure at any point of any response, the same holds', async () => {
  await fc.assert(
    fc.asyncProperty(scenarios, async (scenario) => {
      const faults = [
        ...[() => reply.httpError(500), () => reply.cut(), reply.fail, reply.incomplete].map(
          (fault) => (output) => fault(output),
        ),
        ...Array.from(
          { length: 28 },
          (_, afterEvents) => (output) => reply.cut(output, { afterEvents, clean: afterEvents % 2 === 0 }),
        ),
      ];
      for (let step = 0; step <= scenario.steps.length; step++) {
        for (const fault of faults)
          await play(scenario, { alter: (output, index) => (index === step ? fault(output) : output) });
      }
    }),
    { numRuns: 4 },
  );
}, 120_000);
