import { AsyncLocalStorage } from 'node:async_hooks';
import { defineTool, Thread } from 'responses-client/agent';
import { expect, test } from 'vitest';
import { loopback, sse } from '../support/loopback.ts';
import { socketServer } from '../support/socket-server.ts';
import { added, collect, completed, created, done, frames, numbered, textEvents } from '../support/wire.ts';

const tenant = new AsyncLocalStorage();
const ask = { model: 'm', input: 'Hi' };
const odd = textEvents(['Hel', 'lo'], { created_at: 'today' });
const call = { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'pay', arguments: '{}' };
const callEvents = [created(), added(call, 0), done(call, 0), completed([call])];

/** Events that come after the headers, so that it is the socket that wakes the reader. */
const later = (events) => (response) => {
  response.writeHead(200).flushHeaders();
  setTimeout(() => response.end(frames(events)), 15);
};

/** Callbacks that note whose context they ran in. */
function witnesses() {
  const seen = new Set();
  const note = (name, value?) => () => {
    seen.add(`${name} ${tenant.getStore()}`);
    return value;
  };
  const hooks = Object.fromEntries(['onRequest', 'onReply', 'onRetry', 'onWarning'].map((name) => [name, note(name)]));
  const through = (name) => async (given, next) => {
    const outcome = await next(given);
    return note(name, outcome)();
  };
  const middleware = [{ response: through('response'), turn: through('turn'), tool: through('tool') }];
  const pay = defineTool({
    name: 'pay',
    needsApproval: note('needsApproval', true),
    execute: note('execute', 'Paid'),
    presentCall: note('presentCall'),
    presentResult: note('presentResult'),
  });
  return {
    seen,
    options: { ...hooks, middleware, apiKey: note('apiKey', 'made-up-key') },
    threadOptions: { model: 'm', tools: [pay], claim: note('claim', true) },
    /** Opens the connection as one tenant, so that the next finds it in the pool. */
    async warm(open) {
      const opened = await tenant.run('first', open);
      await new Promise((resolve) => setTimeout(resolve, 10));
      seen.clear();
      return opened;
    },
  };
}

const asSecond = (...names) => new Set(names.map((name) => `${name} second`));
const HOOKS = ['apiKey', 'onRequest', 'onReply'];
const TURN = [
  'response',
  'turn',
  'tool',
  'needsApproval',
  'execute',
  'presentCall',
  'presentResult',
  'claim',
  'onWarning',
];

/** Starts each turn as the second tenant, and reads it as a third. */
async function approveOneCall(thread) {
  const read = (start) => tenant.run('reader', collect, tenant.run('second', start));
  await read(() => thread.send('Pay'));
  await read(() => thread.decide({ approve: thread.pending.map(({ key }) => key) }));
}

test('a retry on a pooled connection runs in its own context, whoever reads the stream', async () => {
  const { seen, options, warm } = witnesses();
  const overloaded = { type: 'error', code: 'server_is_overloaded', message: 'Busy' };
  const server = await loopback(sse(odd), later([overloaded]), later(odd));
  const client = server.client(options);
  await warm(() => client.create(ask));
  await tenant.run(
    'reader',
    collect,
    tenant.run('second', () => client.stream(ask)),
  );
  expect(seen).toEqual(asSecond(...HOOKS, 'onRetry', 'onWarning', 'response'));
  expect(server.sockets).toHaveLength(1);
});

test('so does a stream that is resumed', async () => {
  const { seen, options, warm } = witnesses();
  const events = numbered(odd);
  const server = await loopback(sse(odd), later(events.slice(0, 4)), later(events.slice(4)));
  const client = server.client(options);
  await warm(() => client.create(ask));
  await tenant.run(
    'reader',
    collect,
    tenant.run('second', () => client.stream({ ...ask, background: true })),
  );
  expect(seen).toEqual(asSecond(...HOOKS, 'onWarning', 'response'));
  expect(server.requests.at(-1).url).toContain('starting_after=3');
});

test("so do a turn's tools, claims and presenters", async () => {
  const { seen, options, threadOptions, warm } = witnesses();
  const client = (await loopback(sse(odd), later(callEvents), later(odd))).client(options);
  await warm(() => client.create(ask));
  await approveOneCall(new Thread(client, threadOptions));
  expect(seen).toEqual(asSecond(...HOOKS, ...TURN));
});

test('so do those of a turn on a WebSocket that another tenant opened', async () => {
  const { seen, options, threadOptions, warm } = witnesses();
  const answers = [callEvents, odd];
  const server = await socketServer({ answer: ({ send }) => send(answers.shift()) });
  await approveOneCall(new Thread(await warm(() => server.connect(options)), threadOptions));
  expect(seen).toEqual(asSecond(...TURN));
});
