import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { read } from '../support/manual.ts';

const ask = { model: 'my-model', input: 'Hello' };
const schema = z.object({ city: z.string() });

const scripted = (replies, dialect, options) =>
  new ResponsesClient({ ...scriptedServer(replies, { dialect }).clientOptions, ...options });
const through = (fetch) => scripted([], undefined, { fetch, apiKey: null, maxRetries: 0 }).create(ask);
const answeredWith = (body, init) => through(async () => new Response(body, init));
const failingWith = (code) =>
  through(async () => {
    throw new TypeError('fetch failed', { cause: Object.assign(new Error(code), { code }) });
  });

const payOptions = { model: 'my-model', tools: [defineTool({ name: 'pay', needsApproval: true, execute() {} })] };
async function paused() {
  const thread = new Thread(scripted([reply.functionCall('pay'), 'Paid.']), payOptions);
  await thread.send('Pay.').final();
  return thread;
}

/** For each message that the page quotes, the mistake that it is said to come from. */
const MISTAKES = {
  'OpenAI needs an API key': () => new ResponsesClient(),
  'No key was sent': () => answeredWith('{}', { status: 401 }),
  'has no scheme': () => new ResponsesClient({ baseURL: 'localhost:8080/v1' }),
  'The connection was refused': () => failingWith('ECONNREFUSED'),
  'The server does not speak TLS': () => failingWith('ERR_SSL_WRONG_VERSION_NUMBER'),
  NODE_EXTRA_CA_CERTS: () => failingWith('SELF_SIGNED_CERT_IN_CHAIN'),
  'Nothing answers POST': () => answeredWith('404 page not found', { status: 404 }),
  'The reply is not from the Responses API': () => answeredWith('<html><title>Sign in</title></html>'),
  'Redirects are not followed': () => answeredWith(null, { status: 308, headers: { location: '/v2/responses' } }),
  'did not start its reply within': () => scripted([reply.stall()]).create(ask, { timeoutMs: 1, maxRetries: 0 }),
  'which is over maxRetryDelayMs': () => scripted([reply.httpError(429, { retryAfterMs: 600_000 })]).create(ask),

  'has no option called': () => new ResponsesClient({ baseUrl: 'http://localhost:8080/v1' }),
  'There is no client.responses': () => scripted([]).responses.create(ask),
  'The stream ended before the response did': () =>
    scripted([reply.cut('Once upon', { clean: true })])
      .stream(ask)
      .final(),
  async 'A stream can be read only once'() {
    const stream = scripted(['Hi']).stream(ask);
    for await (const _ of stream);
    for await (const _ of stream);
  },
  'has only function tools': () => scripted(['Hi'], 'llama.cpp').create({ ...ask, tools: [{ type: 'web_search' }] }),
  'ignored previous_response_id': () => scripted(['Hi'], 'ollama').create({ ...ask, previous_response_id: 'resp_1' }),
  'tokens of a longer input': () => scripted(['Hi'], 'ollama').create({ ...ask, input: 'word '.repeat(20_000) }),

  'or pass strict: false': () => scripted([]).parse({ ...ask, schema: z.record(z.string(), z.number()) }),
  'cannot describe itself as JSON Schema': () => scripted([]).parse({ ...ask, schema: mini.object({}) }),
  'The answer is not JSON': () => scripted(['It is Paris.']).parse({ ...ask, schema }),
  'The answer does not match the schema': () => scripted(['{"city":1}']).parse({ ...ask, schema }),
  'stopped before its answer was whole': () => scripted([reply.incomplete('{"ci')]).parse({ ...ask, schema }),

  'in the middle of a turn'() {
    const thread = new Thread(scripted(['Hi']), payOptions);
    thread.send('One');
    thread.send('Two');
  },
  async 'paused by another process'() {
    // This process has never heard of the save's claim, as after a restart.
    const saved = { ...JSON.parse(JSON.stringify(await paused())), claims: ['from-elsewhere'] };
    const thread = Thread.restore(scripted([]), saved, payOptions);
    await thread.decide({ approve: [thread.pending[0].key] }).final();
  },
  async 'is not waiting for a decision'() {
    const thread = await paused();
    const approve = [thread.pending[0].key];
    await thread.decide({ approve }).final();
    await thread.decide({ approve }).final();
  },
  'A save holds no model or tools': async () => Thread.restore(scripted([]), JSON.stringify(await paused())),
  async 'the model was not told why'() {
    const warnings = [];
    const client = scripted([reply.functionCall('read'), 'Sorry.'], undefined, {
      onWarning: (warning) => warnings.push(warning),
    });
    const tools = [defineTool({ name: 'read', execute: () => JSON.parse('{') })];
    await new Thread(client, { model: 'my-model', tools }).send('Read it.').final();
    throw new Error(warnings[0].message);
  },
  'The script has no reply left': () => scripted([]).create(ask),
};

test('every message that the page quotes is checked here', () => {
  const quoted = [...read('docs/troubleshooting.md').matchAll(/^\| `([^`]+)` +\|/gm)].map(([, words]) => words);
  expect(quoted).toEqual(Object.keys(MISTAKES));
});

test.for(Object.entries(MISTAKES))('the mistake behind "%s" gives that message', async ([words, make]) => {
  await expect(async () => make()).rejects.toThrow(words);
});
