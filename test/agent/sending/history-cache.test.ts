import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { defineTool, Thread } from 'responses-client/agent';
import { Agent } from 'undici';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { loopback, sse } from '../../support/loopback.ts';
import { completed, created, message } from '../../support/wire.ts';

setFlagsFromString('--expose-gc');
const gc = runInNewContext('gc');

const CALLS = 6;
const reasoning = (n) => ({ type: 'reasoning', id: `rs_${n}`, summary: [], encrypted_content: `sealed ${n}.` });
const call = (n) => ({ type: 'function_call', id: `fc_${n}`, call_id: `c${n}`, name: 'read', arguments: `{"n":${n}}` });
const read = (padding = '') =>
  defineTool({ name: 'read', parameters: z.object({ n: z.number() }), execute: ({ n }) => `page ${n}. 春${padding}` });

/** Calls the tool until the request holds enough results. Its usage is large enough to have the input measured. */
function model(response, { body }) {
  const n = body.input.filter(({ type }) => type === 'function_call_output').length;
  const output = n < CALLS ? [reasoning(n), call(n)] : [message('Done.')];
  sse([created(), completed(output, { usage: { input_tokens: 10_000_000, output_tokens: 1 } })])(response);
}

async function runTurn(options = {}, tool = read()) {
  const server = await loopback(model);
  const thread = new Thread(server.client(options), { model: 'm', tools: [tool] });
  await thread.send('The question.').final();
  return { thread, requests: server.requests, inputs: server.requests.map(({ body }) => body.input) };
}

/** How often each text has been written as a part of a request's input. */
function countWrites() {
  const stringify = vi.spyOn(JSON, 'stringify');
  // A thread also copies each response through JSON, so only lists that hold its own items count.
  const isInput = (value) => [value?.input ?? value].flat().some((item) => item?.type === 'function_call_output');
  return (text) =>
    stringify.mock.results.filter(({ value }, index) => isInput(stringify.mock.calls[index][0]) && value.includes(text))
      .length;
}

const passOn = (request, next) => next(request);
const change = (edit) => (request, next) =>
  next({ ...request, params: { ...request.params, input: edit(request.params.input) } });
const note = { role: 'developer', content: 'Be brief.' };

test.each([
  ['no middleware', {}],
  ['middleware that changes nothing', { middleware: [passOn] }],
  ['middleware that adds a message in front', { middleware: [change((input) => [note, ...input])] }],
  ['a fetch of its own', { fetch: (url, init) => fetch(url, init) }],
])('with %s, a turn writes each item once', async (_, options) => {
  const writesOf = countWrites();
  const { thread, inputs } = await runTurn(options);
  expect(['page 0.', 'sealed 0.', 'page 4.'].map(writesOf)).toEqual([1, 1, 1]);
  expect(inputs.at(-1).filter(({ role }) => role !== 'developer')).toEqual(thread.history.slice(0, -1));
});

test.each([10, 300_000])('results of %i characters arrive whole, with their length in bytes', async (length) => {
  const { thread, requests } = await runTurn({}, read('é'.repeat(length)));
  expect(requests.at(-1).body.input).toEqual(thread.history.slice(0, -1));
  for (const { headers, body } of requests) {
    expect(headers['content-length']).toBe(String(Buffer.byteLength(JSON.stringify(body))));
    expect(headers['transfer-encoding']).toBeUndefined();
  }
});

test("a user's fetch and a user's dispatcher get the body as a string", async () => {
  const bodies = [];
  await runTurn({ fetch: (url, init) => bodies.push(init.body) && fetch(url, init) });
  const agent = new Agent();
  onTestFinished(() => agent.destroy());
  await runTurn({
    dispatcher: { dispatch: (sent, handler) => bodies.push(sent.body) && agent.dispatch(sent, handler) },
  });
  expect(bodies.map((body) => typeof body)).toEqual(Array(2 * (CALLS + 1)).fill('string'));
});

describe('what middleware passes on is what is sent', () => {
  const EDITS = {
    'changes an old item in place, in some steps': (input, step) => {
      if (step % 2 === 1) input[0].content = `Changed in step ${step}.`;
      return input;
    },
    'changes the inside of an item': (input, step) => {
      input[1]?.summary.push({ type: 'summary_text', text: `${step}` });
      return input;
    },
    'removes a field': (input, step) => {
      if (step === 3) delete input[2].id;
      return input;
    },
    'leaves out items from the middle of a step': (input, step) =>
      step % 2 === 0 ? input.filter(({ type }) => type !== 'reasoning') : input,
    'reorders and repeats items': (input, step) => (step === 4 ? [...input.toReversed(), input[0]] : input),
    'adds an object of its own, which it keeps changing': (() => {
      const own = { type: 'message', role: 'developer', content: '' };
      return (input, step) => [Object.assign(own, { content: `Step ${step}.` }), ...input];
    })(),
  };

  test.each(Object.entries(EDITS))('when it %s', async (_, edit) => {
    const passed = [];
    const record = (input) => {
      const edited = edit(input, passed.length);
      passed.push(JSON.parse(JSON.stringify(edited)));
      return edited;
    };
    const { thread, inputs } = await runTurn({ middleware: [change(record)] });
    expect(inputs).toEqual(passed);
    expect(thread.history).toEqual((await runTurn()).thread.history);
  });

  test('and a change to what paramsFor() gives does not reach the history', async () => {
    const spoil = (request, next) => {
      request.paramsFor(request.client).input[0].content = 'Spoilt.';
      return next(request);
    };
    expect((await runTurn({ middleware: [spoil] })).inputs).toEqual((await runTurn()).inputs);
  });
});

test('a thread holds its history once when its turn has ended, even if a middleware has kept a request', async () => {
  const megabytes = async () => {
    for (let round = 0; round < 3; round++) await sleep(5).then(() => gc());
    return process.memoryUsage().arrayBuffers / 2 ** 20;
  };
  const kept = [];
  const before = await megabytes();
  const { thread } = await runTurn(
    { middleware: [(request, next) => kept.push(request) && next(request)] },
    read('x'.repeat(2 ** 20)),
  );
  expect((await megabytes()) - before).toBeLessThan(1);
  expect([thread.history.length, kept.length]).toEqual([3 * CALLS + 2, CALLS + 1]);
});
