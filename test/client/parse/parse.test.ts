import { type } from 'arktype';
import { ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';

const schema = z.object({ city: z.string().min(3), note: z.string().optional() });
const ask = { model: 'm', input: 'Where?', schema };
const askTool = { ...ask, mode: 'tool' };
const paris = '{"city":"Paris","note":null}';
const answerCall = (args) => reply.functionCall('structured_output', args);

function setUp(script, options) {
  const server = scriptedServer(script, { split: (text) => text, ...options });
  return { server, client: new ResponsesClient({ ...server.clientOptions, maxRetries: 0 }) };
}

async function collect(iterable, into = []) {
  for await (const value of iterable) into.push(value);
  return into;
}

const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable('It should have failed'),
    (error) => error,
  );

describe.each([
  ['parse', (client, params) => client.parse(params)],
  ['parseStream', (client, params) => client.parseStream(params).final()],
])('%s', (_, parse) => {
  test('an optional key is sent as required and nullable, and null comes back as absent', async () => {
    const { client, server } = setUp([paris]);
    const response = await parse(client, { ...ask, text: { verbosity: 'low' } });

    expect(response.output_parsed).toStrictEqual({ city: 'Paris' });
    expect(response.output_text).toBe(paris);
    expect(response.http.requestId).toBe('req_1');
    const { text, stream, ...rest } = server.requests[0].body;
    expect(rest).toEqual({ model: 'm', input: 'Where?' });
    expect(text).toMatchObject({ verbosity: 'low', format: { strict: true, schema: { required: ['city', 'note'] } } });
  });

  test('ArkType and plain JSON Schema work, whatever the root', async () => {
    const { client } = setUp(['{"value":[1]}', '{"value":false}']);
    expect((await parse(client, { ...ask, schema: type('number[]') })).output_parsed).toEqual([1]);
    expect((await parse(client, { ...ask, schema: { type: 'boolean' } })).output_parsed).toBe(false);
  });

  test.each([
    ['commentary', [reply.text('{"city":"Rome"}', { phase: 'commentary' }), paris]],
    ['later commentary', [paris, reply.text('{"city":"Rome"}', { phase: 'commentary' })]],
    ['an afterthought with no phase', [reply.text(paris, { phase: 'final_answer' }), '{"city":"Rome"}']],
    ['a remark with no phase', ['Let me look.', paris]],
    ['reasoning', [reply.reasoning('{"city":"Rome"}'), paris]],
    ['a break between messages', ['{"city":', '"Paris"}']],
  ])('%s does not disturb the answer', async (_, output) => {
    expect((await parse(setUp([output]).client, ask)).output_parsed).toEqual({ city: 'Paris' });
  });

  test.each([
    ['a refusal', ask, reply.refusal('I cannot.'), 'refused', /I cannot/],
    ['a cut answer', ask, reply.incomplete('{"city":"Pa'), 'incomplete', /Raise max_output_tokens/],
    ['a filtered answer', ask, reply.incomplete(paris, 'content_filter'), 'incomplete', /content_filter/],
    ['a cut answer called completed', ask, '{"city":"Pa', 'incomplete', /says "completed".*max_output_tokens/],
    ['only reasoning', ask, reply.reasoning('Hm'), 'incomplete', /no answer.*max_output_tokens/],
    ['a rejected value', ask, '{"city":"X"}', 'invalid_output', /\$\.city: Too small/],
    ['prose', ask, 'Hello \u001b[31m', 'invalid_output', /"Hello \[31m".*ignores text\.format.*mode: 'tool'/],
    ['a fence inside prose', ask, `Here: \`\`\`json\n${paris}\n\`\`\``, 'invalid_output', /mode: 'tool'/],
    ['another call', ask, reply.functionCall('look_up'), 'invalid_output', /called "look_up".*Thread/],
    ['deep nesting', ask, `${'['.repeat(300)}${']'.repeat(300)}`, 'limit', /256 levels/],
    ['a refusal in tool mode', askTool, reply.refusal('No.'), 'refused', /No\./],
    ['JSON as text in tool mode', askTool, paris, 'invalid_output', /instead of calling structured_output/],
    [
      'a call cut inside its name',
      { ...askTool, max_output_tokens: 16 },
      { output: '<tool_call>{"name": "stru', usage: { input_tokens: 1, output_tokens: 16, total_tokens: 17 } },
      'incomplete',
      /Raise max_output_tokens/,
    ],
    ['a cut call called completed', askTool, answerCall('{"city": "Par'), 'incomplete', /token limit/],
  ])('%s is an error that holds the response', async (_, params, output, kind, message) => {
    const { client, server } = setUp([output]);
    const error = await failureOf(parse(client, params));
    expect(error).toMatchObject({ kind, message: expect.stringMatching(message), requestId: 'req_1' });
    expect(error.partial.output).toHaveLength(1);
    expect(server.requests).toHaveLength(1);
  });

  test('a message without content and a call without arguments are read as empty', async () => {
    const bodies = [
      { type: 'message', role: 'assistant' },
      { type: 'function_call', call_id: 'a', name: 'structured_output' },
    ].map((item) => Response.json({ id: 'resp_1', status: 'completed', output: [item] }));
    const client = new ResponsesClient({ baseURL: 'http://127.0.0.1/v1', fetch: async () => bodies.shift() });
    expect(await failureOf(parse(client, ask))).toMatchObject({ kind: 'incomplete' });
    expect((await parse(client, { ...askTool, schema: schema.partial() })).output_parsed).toEqual({});
  });

  test('an invalid value lists its issues with paths', async () => {
    const { client } = setUp(['{"value":[{"city":"Paris"},{"city":1,"note":2}]}']);
    const { issues } = await failureOf(parse(client, { ...ask, schema: z.array(schema) }));
    expect(issues.map(({ path }) => path)).toEqual([
      [1, 'city'],
      [1, 'note'],
    ]);
  });

  test.each([
    [{ schema: z.object({ tags: z.record(z.string(), z.string()) }) }, /\$\.tags is a map/],
    [{ schema: undefined }, /schema is missing/],
    [{ mode: 'json' }, /'text' or 'tool'/],
    [{ maxCorrections: -1 }, /whole number/],
    [{ text: { format: { type: 'json_object' } } }, /text\.format is made from/],
    [{ mode: 'tool', conversation: 'conv_1' }, /unanswered/],
    [{ mode: 'tool', tools: [{ type: 'function', name: 'structured_output' }] }, /Rename/],
  ])('mistake %# is a usage error before any request', async (change, message) => {
    const { client, server } = setUp([]);
    const error = await failureOf(parse(client, { ...ask, ...change }));
    expect(error).toMatchObject({ kind: 'usage', message: expect.stringMatching(message) });
    expect(server.requests).toEqual([]);
  });

  test('strict: false lets a map through', async () => {
    const { client } = setUp(['{"a":1}']);
    const params = { ...ask, schema: z.record(z.string(), z.number()), strict: false };
    expect((await parse(client, params)).output_parsed).toEqual({ a: 1 });
  });

  test('a background request gives its answer', async () => {
    expect((await parse(setUp([paris]).client, { ...ask, background: true })).output_parsed).toEqual({ city: 'Paris' });
  });

  test('the input is sent as it was at the call', async () => {
    const { client, server } = setUp([paris]);
    const input = [{ role: 'user', content: 'Where?' }];
    const pending = parse(client, { ...ask, input });
    input.push({ role: 'user', content: 'Later' });
    await pending;
    expect(server.requests[0].body.input).toHaveLength(1);
  });

  test('tool mode offers the function and asks for it, and the first valid call wins', async () => {
    const { client, server } = setUp([[answerCall({ city: 'X' }), answerCall(paris), answerCall({ city: 'Rome' })]]);
    const response = await parse(client, { ...askTool, instructions: 'Be brief.' });

    expect(response.output_parsed).toStrictEqual({ city: 'Paris' });
    const { text, tools, tool_choice, instructions } = server.requests[0].body;
    expect([text, tool_choice]).toEqual([undefined, undefined]);
    expect(tools).toMatchObject([{ type: 'function', name: 'structured_output', strict: true }]);
    expect(instructions).toMatch(/^Be brief\.\n\n.*structured_output/);
  });

  test.each(['openai', 'deepseek', 'llama.cpp', 'ollama', 'lmstudio', 'openrouter', 'copilot'])(
    'on %s, invalid arguments go back with their issues',
    async (dialect) => {
      const wrong = [reply.reasoning('Hm'), answerCall({ city: 'X' })];
      const { client, server } = setUp([wrong, answerCall("{'city'}"), answerCall(paris)], { dialect });

      expect((await parse(client, { ...askTool, store: false })).output_parsed).toEqual({ city: 'Paris' });
      const results = server.requests[2].body.input.filter((item) => item.type === 'function_call_output');
      expect(results.map(({ output }) => output)).toEqual([
        expect.stringMatching(/^Error: INVALID_ARGS.*\$\.city: Too small/),
        expect.stringMatching(/Not valid JSON/),
      ]);
    },
  );

  test.each([
    [undefined, 3],
    [0, 1],
  ])('with maxCorrections %s, tool mode gives up after %i requests', async (maxCorrections, requests) => {
    const { client, server } = setUp(() => answerCall({ city: 'X' }));
    const error = await failureOf(parse(client, { ...askTool, maxCorrections }));
    expect(error).toMatchObject({ kind: 'invalid_output', issues: [{ path: ['city'] }] });
    expect(server.requests).toHaveLength(requests);
  });
});

describe('partials', () => {
  const growth = [{}, ...['', 'P', 'Pa', 'Par', 'Pari', 'Paris'].map((city) => ({ city }))];

  test.each(['openai', 'llama.cpp', 'ollama', 'codex', 'copilot'])(
    'are the same in both modes on %s',
    async (dialect) => {
      const { client } = setUp([paris, ['One moment.', answerCall(paris)]], { dialect, strict: false });
      for (const params of [ask, askTool]) {
        const stream = client.parseStream(params);
        expect(await collect(stream.partials())).toStrictEqual(growth);
        expect((await stream.final()).output_parsed).toEqual({ city: 'Paris' });
      }
    },
  );

  test('skip commentary, remarks and other calls', async () => {
    const commentary = reply.text('{"city":"Rome"}', { phase: 'commentary' });
    const other = reply.functionCall('look_up', { city: 'Rome' });
    const { client } = setUp([
      ['1. "Look" first.', commentary, paris, commentary],
      [other, answerCall(paris)],
    ]);
    expect(await collect(client.parseStream(ask).partials())).toEqual(growth);
    expect(await collect(client.parseStream(askTool).partials())).toEqual(growth);
  });

  test('come whole from a server that sends no deltas', async () => {
    const asJson = Response.json({ id: 'r', object: 'response', status: 'completed', output: [reply.text(paris)] });
    const { client } = setUp([answerCall(paris), asJson], { dialect: 'lmstudio' });
    expect(await collect(client.parseStream(askTool).partials())).toEqual([{ city: 'Paris' }]);
    expect(await collect(client.parseStream(ask).partials())).toEqual([{ city: 'Paris' }]);
  });

  test('end with the call that won', async () => {
    const { client } = setUp([[answerCall({ city: 'X' }), answerCall(paris)]]);
    expect((await collect(client.parseStream(askTool).partials())).at(-1)).toEqual({ city: 'Paris' });
  });

  test.each([false, true])('start afresh after a correction (final() called first: %s)', async (finalFirst) => {
    const { client } = setUp([answerCall({ city: 'X' }), answerCall(paris)]);
    const stream = client.parseStream(askTool);
    const early = finalFirst && stream.final();
    const partials = stream.partials();
    await early;

    expect(await collect(partials)).toEqual([{}, { city: '' }, { city: 'X' }, ...growth]);
    expect((await stream.final()).output_parsed).toEqual({ city: 'Paris' });
    expect(stream.snapshot.output[0].arguments).toBe(paris);
    expect(stream.http.requestId).toBe('req_2');
  });

  test.each([
    ['invalid_output', '{"city":"X"}'],
    ['incomplete', reply.incomplete('{"city":"X')],
    ['truncated', reply.cut('{"city":"X"}', { clean: true, afterEvents: 14 })],
  ])('end by throwing %s, as final() does', async (kind, output) => {
    const stream = setUp([output]).client.parseStream(ask);
    const seen = [];
    const error = await failureOf(collect(stream.partials(), seen));
    expect(error.kind).toBe(kind);
    expect(seen.at(-1)).toEqual({ city: 'X' });
    await expect(stream.final()).rejects.toBe(error);
  });

  test('stop with a limit error when the JSON nests too deeply', async () => {
    const stream = setUp(['['.repeat(400)]).client.parseStream(ask);
    const error = await failureOf(collect(stream.partials()));
    expect(error).toMatchObject({ kind: 'limit', partial: { output_text: '['.repeat(257) } });
    await expect(stream.final()).rejects.toBe(error);
  });

  test('of 200 KB in small deltas end at the whole value', async () => {
    const rows = Array.from({ length: 10_000 }, (_, index) => ({ city: `City ${index}` }));
    const { client } = setUp([JSON.stringify({ value: rows })], { split: (text) => text.match(/.{1,16}/g) });
    const partials = await collect(client.parseStream({ ...ask, schema: z.array(schema) }).partials());
    expect(partials.at(-1)).toEqual(rows);
    expect(partials.reduce((copied, { length }) => copied + length, 0)).toBeLessThan(4 * 200_000);
  });
});

describe('a parse stream', () => {
  test('gives the events of every response in its loop', async () => {
    const { client } = setUp([answerCall({ city: 'X' }), answerCall(paris)]);
    const events = await collect(client.parseStream(askTool));
    expect(events.filter(({ type }) => type === 'response.completed')).toHaveLength(2);
  });

  test('closes the connection of a correction when the loop is left', async () => {
    const { server } = setUp([answerCall({ city: 'X' }), reply.stall(answerCall(paris), { afterEvents: 15 })]);
    await server.listen();
    onTestFinished(() => server.close());
    const stream = new ResponsesClient(server.clientOptions).parseStream(askTool);
    for await (const { city } of stream.partials()) if (city === 'P') break;
    await expect(stream.final()).rejects.toMatchObject({ kind: 'aborted' });
    await expect.poll(() => server.requests[1].signal.aborted, { timeout: 10_000 }).toBe(true);
  });

  test('sends no correction after an abort', async () => {
    const { client, server } = setUp([answerCall({ city: 'X' }), answerCall(paris)]);
    const stream = client.parseStream(askTool);
    const abortAtTheEnd = async () => {
      for await (const event of stream) if (event.type === 'response.completed') stream.abort();
    };
    expect(await failureOf(abortAtTheEnd())).toMatchObject({ kind: 'aborted' });
    expect(server.requests).toHaveLength(1);
  });

  test('sends nothing when aborted at once', async () => {
    const { client, server } = setUp([paris]);
    const stream = client.parseStream(ask);
    stream.abort();
    await expect(stream.final()).rejects.toMatchObject({ kind: 'aborted' });
    await client.parse(ask);
    expect(server.requests).toHaveLength(1);
  });

  test('is retried before its first event, like any stream', async () => {
    const server = scriptedServer([reply.httpError(503, { retryAfterMs: 1 }), paris]);
    const { output_parsed } = await new ResponsesClient(server.clientOptions).parseStream(ask).final();
    expect(output_parsed).toEqual({ city: 'Paris' });
  });
});
