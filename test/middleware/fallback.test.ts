import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { fallback } from 'responses-client/middleware';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';

const DOWN = reply.httpError(503);
const NO_QUOTA = reply.httpError(429, { code: 'insufficient_quota' });
const ACTING = [{ type: 'mcp', server_label: 'shop', server_url: 'https://shop.test', require_approval: 'never' }];
const ask = (more = {}) => ({ model: 'big', input: 'Hi', ...more });
const failureOf = (promise) => promise.then(() => expect.unreachable()).catch((error) => error);

/** A main server and its spares, each with a script. The first spare has a model of its own. */
function setUp(scripts, { options = [], before = [] } = {}) {
  const servers = scripts.map((script, i) => scriptedServer(script, options[i]));
  const optionsOf = (i) => ({
    fetch: servers[i].fetch,
    baseURL: `http://127.0.0.1:0/server${i}/v1`,
    apiKey: `key-of-server-${i}`,
    maxRetries: 1,
    maxRetryDelayMs: 1,
  });
  const spares = servers.slice(1).map((_, i) => ({
    client: new ResponsesClient(optionsOf(i + 1)),
    model: i === 0 ? 'small' : undefined,
  }));
  const warnings = [];
  const client = new ResponsesClient({
    ...optionsOf(0),
    headers: { 'x-team': 'ours' },
    query: { sig: 'ours' },
    middleware: [...before, fallback(...spares)],
    onWarning: (warning) => warnings.push(warning),
  });
  return { client, servers, warnings, counts: () => servers.map(({ requests }) => requests.length) };
}

describe('a request moves', () => {
  test.each([
    ['an overload', DOWN, 2],
    ['a rate limit', reply.httpError(429), 2],
    ['a dropped connection', reply.cut(), 2],
    ['a spent quota', NO_QUOTA, 1],
    ['a 402', reply.httpError(402), 1],
    ['a spent quota under a 200', reply.fail([], { code: 'insufficient_quota' }), 1],
  ])('after %s', async (_, failure, attempts) => {
    for (const call of [(client) => client.create(ask()), (client) => client.stream(ask()).final()]) {
      const { client, warnings, counts } = setUp([() => failure, ['Spare.']]);
      const response = await call(client);
      expect([response.output_text, response.model, counts()]).toEqual(['Spare.', 'small', [attempts, 1]]);
      expect(response.http.baseURL).toContain('server1');
      expect(warnings).toMatchObject([{ code: 'fell_back', message: expect.stringMatching(/server0.*server1/) }]);
    }
  });

  test('with no trace of the failure in the loop', async () => {
    const { client } = setUp([() => reply.fail(), ['Spare.']]);
    const types = [];
    for await (const { type } of client.stream(ask())) types.push(type);
    expect(types.filter((type) => /failed|error|completed/.test(type))).toEqual(['response.completed']);
  });

  test('without the keys, headers or query of its first server, and by default with its model', async () => {
    const { client, servers } = setUp([() => DOWN, () => DOWN, ['Third.']]);
    await client.create(ask(), { headers: { 'api-key': 'ours' }, query: { token: 'ours' } });
    const [{ headers, url, body }] = servers[2].requests;
    expect([headers.authorization, url.search, body.model]).toEqual(['Bearer key-of-server-2', '', 'big']);
    expect(JSON.stringify(headers)).not.toContain('ours');
  });

  test('when a tool could have acted but the server turned the request away', async () => {
    const { client } = setUp([() => NO_QUOTA, ['Spare.']]);
    expect((await client.create(ask({ tools: ACTING }))).output_text).toBe('Spare.');
  });

  test('when an id is only mentioned', async () => {
    const { client } = setUp([() => DOWN, ['Spare.']], { options: [{ strict: false }, { strict: false }] });
    const cited = { type: 'output_text', text: 'See it.', annotations: [{ type: 'file_citation', file_id: 'file_1' }] };
    const tools = [{ type: 'function', name: 'open', parameters: { examples: [{ file_id: 'file_1' }] } }];
    const input = [{ role: 'assistant', content: [cited] }];
    expect((await client.create(ask({ input, tools }))).output_text).toBe('Spare.');
  });
});

describe('a request stays', () => {
  test.each([
    ['a bad request', reply.httpError(400), {}, { status: 400 }],
    ['a bad key', reply.httpError(401), {}, { status: 401 }],
    ['output', reply.cut('Once upon a time', { afterEvents: 6 }), {}, { retryable: true }],
    ['a drop, if a tool may have acted', reply.cut(), { tools: ACTING }, { mayHaveHadEffect: true }],
    [
      'a quota that ran out once a tool may have acted',
      reply.fail([], { code: 'insufficient_quota' }),
      { tools: ACTING },
      { outOfQuota: true, mayHaveHadEffect: true },
    ],
  ])('after %s', async (_, failure, more, fields) => {
    const { client, counts, warnings } = setUp([() => failure, ['Spare.']]);
    expect(await failureOf(client.stream(ask(more)).final())).toMatchObject(fields);
    expect([counts(), warnings]).toEqual([[1, 0], []]);
  });

  test('after an abort', async () => {
    const controller = new AbortController();
    const { client, counts } = setUp([[() => controller.abort() ?? DOWN, 'Main.'], ['Spare.']]);
    expect((await failureOf(client.create(ask(), { signal: controller.signal }))).kind).toBe('aborted');
    expect([(await client.create(ask())).output_text, counts()]).toEqual(['Main.', [2, 0]]);
  });

  const file = { type: 'input_file', file_id: 'file_1' };
  test.each([
    { previous_response_id: 'resp_1' },
    { conversation: 'conv_1' },
    { background: true },
    { prompt: { id: 'pmpt_1' } },
    { input: [{ type: 'item_reference', id: 'msg_1' }] },
    { input: [{ id: 'msg_1' }] },
    { input: [{ role: 'user', content: [file] }] },
    { input: [{ type: 'function_call_output', call_id: 'call_1', output: [file] }] },
    { tools: [{ type: 'file_search', vector_store_ids: ['vs_1'] }] },
    { tools: [{ type: 'code_interpreter', container: { type: 'auto', file_ids: ['file_1'] } }] },
  ])('with %j, also while its server is skipped', async (more) => {
    const intercept = () => Response.json({ error: { message: 'Down.' } }, { status: 503 });
    const { client, counts } = setUp([[], () => 'Spare.'], { options: [{ intercept }] });
    expect((await failureOf(client.create(ask(more)))).message).toBe('HTTP 503: Down.');
    expect((await failureOf(client.create(ask(more)))).status).toBe(503);
    expect(counts()).toEqual([4, 0]);
  });
});

test('a model that has just failed is skipped for a while', async () => {
  const { client, counts } = setUp([[DOWN, DOWN, 'Other.', 'Back.'], () => 'Spare.']);
  await client.create(ask());
  expect([(await client.create(ask())).output_text, counts()]).toEqual(['Spare.', [2, 2]]);
  expect((await client.create(ask({ model: 'other' }))).output_text).toBe('Other.');
  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + 31_000);
  expect((await client.create(ask())).output_text).toBe('Back.');
});

test('a skipped server is tried when the others fail', async () => {
  const { client } = setUp([
    [DOWN, DOWN, 'Back.'],
    ['Spare.', NO_QUOTA],
  ]);
  await client.create(ask());
  expect((await client.create(ask())).output_text).toBe('Back.');
});

test('when all fail, the error gives each reason, and is retryable if any is', async () => {
  const { client } = setUp([() => reply.httpError(429, { retryAfterMs: 9000 }), () => NO_QUOTA]);
  const error = await failureOf(client.create(ask()));
  expect(error.message).toMatch(
    /"big" at .*server0.*rate_limit_exceeded.*\n.*"small" at .*server1.*insufficient_quota/,
  );
  expect(error).toMatchObject({ kind: 'http', status: 429, retryable: true, retryAfterMs: 9000 });
  expect(error.cause.errors.map(({ code }) => code)).toEqual(['rate_limit_exceeded', 'insufficient_quota']);
});

describe('a spare that fails for a reason of its own', () => {
  const STALE_KEY = reply.httpError(401, { message: 'Incorrect API key.' });
  const UNSUPPORTED = reply.httpError(400, { message: 'Unsupported parameter.' });
  const FAILED = reply.fail([], { code: 'invalid_prompt' });

  test.each([
    ['a stale key', STALE_KEY, 1],
    ['an unknown model', reply.httpError(404, { code: 'model_not_found' }), 1],
    ['a field that it lacks', UNSUPPORTED, 2],
    ['a wrong address', reply.httpError(404, { message: 'Not found.' }), 1],
  ])('does not keep requests from a server that is back: %s', async (_, failure, spareRequests) => {
    const { client, counts } = setUp([[DOWN, DOWN, 'Back.'], () => failure]);
    const error = await failureOf(client.create(ask()));
    expect(error).toMatchObject({ status: 503, retryable: true });
    expect(error.message).toMatch(/server0.*503.*\n.*server1/);
    expect([(await client.create(ask())).output_text, counts()]).toEqual(['Back.', [3, spareRequests]]);
  });

  test('goes behind a server that is back, even after a failure that ends the call', async () => {
    const { client } = setUp([[DOWN, DOWN, 'Back.'], () => FAILED]);
    expect((await failureOf(client.create(ask()))).message).toMatch(/invalid_prompt.*HTTP 503/);
    expect((await client.create(ask())).output_text).toBe('Back.');
  });

  test('is followed by the next spare', async () => {
    const { client } = setUp([() => DOWN, () => STALE_KEY, ['Third.']]);
    expect((await client.create(ask({ tools: ACTING }))).output_text).toBe('Third.');
  });

  test('ends the call if it took on a request whose tool may have acted', async () => {
    const { client, counts } = setUp([() => DOWN, () => FAILED, ['Third.']]);
    expect((await failureOf(client.create(ask({ tools: ACTING })))).code).toBe('invalid_prompt');
    expect(counts()).toEqual([2, 1, 0]);
  });

  test('ends the call once its output has begun', async () => {
    const { client, counts } = setUp([() => DOWN, () => reply.fail('Once', { code: 'invalid_prompt' }), ['Third.']]);
    expect((await failureOf(client.stream(ask()).final())).code).toBe('invalid_prompt');
    expect(counts()).toEqual([2, 1, 0]);
  });

  test('leaves a thread its message', async () => {
    const { client, servers } = setUp([[DOWN, DOWN, 'Back.'], () => STALE_KEY]);
    const thread = new Thread(client, { model: 'big' });
    expect((await failureOf(thread.send('Remember me.').final())).message).toMatch(/503.*\n.*401/);
    expect((await thread.send().final()).text).toBe('Back.');
    expect(JSON.stringify(servers[0].requests.at(-1).body.input)).toContain('Remember me.');
  });

  test('shows its overflow', async () => {
    const { client } = setUp([() => DOWN, () => reply.httpError(400, { code: 'context_length_exceeded' })]);
    const error = await failureOf(client.create(ask()));
    expect(error).toMatchObject({ contextOverflow: true, retryable: false, message: expect.stringMatching(/503/) });
  });

  test.each([
    [400, { message: 'The encrypted content is invalid.' }],
    [404, { message: "Item with id 'rs_1' not found." }],
  ])("lets a thread recover from its %i, whatever the first server's words", async (status, rejection) => {
    const picky = ({ body }) =>
      body.input.some(({ type }) => type === 'reasoning') ? reply.httpError(status, rejection) : 'Spare.';
    const first = [[reply.reasoning('Hm.'), 'Main.']];
    const { client } = setUp([() => first.shift() ?? NO_QUOTA, picky], { options: [{}, { strict: false }] });
    const thread = new Thread(client, { model: 'big' });
    await thread.send('One.').final();
    expect((await thread.send('Two.').final()).text).toBe('Spare.');
  });

  test('lets a thread shrink its history to fit', async () => {
    let isDown = false;
    const options = [{}, { contextWindow: 2000 }];
    const { client } = setUp([() => (isDown ? DOWN : 'Main.'), () => 'Spare.'], { options });
    const thread = new Thread(client, { model: 'big' });
    for (let i = 0; i < 12; i++) await thread.send('word '.repeat(200)).final();
    isDown = true;
    expect((await thread.send('Go on.').final()).text).toBe('Spare.');
  });

  test('gives a thread that cannot recover the other failures too', async () => {
    const { client } = setUp([() => DOWN, () => UNSUPPORTED]);
    const error = await failureOf(new Thread(client, { model: 'big' }).send('Hi').final());
    expect(error.message).toMatch(/Unsupported parameter.*HTTP 503/);
    expect(error.cause.errors.map(({ status }) => status)).toEqual([503, 400]);
  });
});

describe('in a thread', () => {
  const clock = () => {
    const execute = vi.fn(() => '12:00');
    return { execute, tools: [defineTool({ name: 'clock', execute })] };
  };

  test.each([false, true])('a turn goes on in the middle and later returns, with chain: %s', async (chain) => {
    const { client, servers } = setUp([[reply.functionCall('clock'), DOWN, DOWN, 'Back.'], ['Noon.']]);
    const { execute, tools } = clock();
    const thread = new Thread(client, { model: 'big', tools, chain });
    expect((await thread.send('Time?').final()).text).toBe('Noon.');
    expect(execute).toHaveBeenCalledOnce();
    const [{ body }] = servers[1].requests;
    expect([body.model, body.previous_response_id]).toEqual(['small', undefined]);
    expect(body.input.map(({ type }) => type)).toEqual(['message', 'function_call', 'function_call_output']);

    const now = performance.now.bind(performance);
    vi.spyOn(performance, 'now').mockImplementation(() => now() + 31_000);
    expect((await thread.send('Thanks.').final()).text).toBe('Back.');
    expect(JSON.stringify(servers[0].requests.at(-1).history)).toMatch(/Time\?.*12:00.*Noon\..*Thanks\./);
  });

  test('a spare that rejects the reasoning of the main server gets none, and the main server keeps it', async () => {
    const hasReasoning = ({ body }) => body.input.some(({ type }) => type === 'reasoning');
    const picky = (request) =>
      hasReasoning(request) ? reply.httpError(400, { message: 'The encrypted content is invalid.' }) : 'Noon.';
    const main = [[reply.reasoning('Hm.'), reply.functionCall('clock')], DOWN, DOWN, 'Back.'];
    const { client, servers, counts } = setUp([main, picky], { options: [{}, { strict: false }] });
    const { execute, tools } = clock();
    const thread = new Thread(client, { model: 'big', tools });
    expect((await thread.send('Time?').final()).text).toBe('Noon.');
    await thread.send('Again?').final();
    expect([counts(), execute.mock.calls.length]).toEqual([[3, 3], 1]);

    const now = performance.now.bind(performance);
    vi.spyOn(performance, 'now').mockImplementation(() => now() + 31_000);
    await thread.send('Thanks.').final();
    expect(hasReasoning(servers[0].requests.at(-1))).toBe(true);
  });

  test('a spare gets the fields that an outer middleware has set', async () => {
    const brief = (request, next) => next({ ...request, params: { ...request.params, max_output_tokens: 99 } });
    const { client, servers } = setUp([() => DOWN, ['Spare.']], { before: [brief] });
    await new Thread(client, { model: 'big' }).send('Hi').final();
    expect(servers[1].requests[0].body.max_output_tokens).toBe(99);
  });

  test('a history that holds a file id stays with its server', async () => {
    const { client, counts } = setUp([() => DOWN, ['Spare.']], { options: [{ strict: false }] });
    const turn = new Thread(client, { model: 'big' }).send([
      { role: 'user', content: [{ type: 'input_file', file_id: 'file_1' }] },
    ]);
    expect((await failureOf(turn.final())).status).toBe(503);
    expect(counts()[1]).toBe(0);
  });
});

test('spares that cannot work are refused', () => {
  const client = new ResponsesClient(scriptedServer().clientOptions);
  for (const spares of [[], [client], [[{ client }]], [{ client, modle: 'm' }], [{ client: {} }], [undefined]]) {
    expect(() => fallback(...spares)).toThrow(/\{ client, model \}/);
  }
});
