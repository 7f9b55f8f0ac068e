import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { collect, failure } from './wire.ts';

const model = 'tiny';
const schema = z.object({ city: z.string() });
const jsonSchema = {
  type: 'object',
  properties: { city: { type: 'string' } },
  required: ['city'],
  additionalProperties: false,
};
const letter = (index, length) => `${index} ${'Some words of a letter. '.repeat(length / 24)}`;

/**
 * What must hold on llama.cpp and Ollama. The interop tests run these on the real programs, and the kit's tests on its
 * dialects, so the two cannot drift apart. `optionsFor` gives a client's options, and `charactersPerToken` says how much
 * text fills Ollama's window of 4,096 tokens.
 */
export function testLocalServer(server, { optionsFor, charactersPerToken }) {
  function connect() {
    const { fetch: send = fetch, ...options } = optionsFor();
    const bodies = [];
    const noting = (url, init) => {
      if (init.body) bodies.push(JSON.parse(init.body));
      return send(url, init);
    };
    return { client: new ResponsesClient({ ...options, fetch: noting }), bodies };
  }
  const ways = [
    ['create()', (client, params) => client.create(params)],
    ['stream()', (client, params) => client.stream(params).final()],
  ];

  test('parse() needs no mode, and only the first call is ever sent twice', async () => {
    const { client, bodies } = connect();
    for (const _ of [1, 2])
      expect((await client.parse({ model, input: 'Where?', schema })).output_parsed).toEqual({ city: 'Paris' });
    expect(bodies).toHaveLength(server === 'llama.cpp' ? 3 : 2);
  });

  test('a stream with text.format shows its JSON and nothing else', async () => {
    const text = { format: { type: 'json_schema', name: 'place', schema: jsonSchema } };
    const shown = await collect(connect().client.stream({ model, input: 'Where?', text }).text());
    expect(JSON.parse(shown.join(''))).toEqual({ city: 'Paris' });
  });

  test.each(ways)('%s gets an object for json_object', async (_, ask) => {
    const response = await ask(connect().client, { model, input: 'JSON', text: { format: { type: 'json_object' } } });
    expect(JSON.parse(response.output_text)).toBeTypeOf('object');
  });

  test('a typed turn calls its tool, and then answers in JSON', async () => {
    const execute = vi.fn(() => 'Sunny');
    const tools = [defineTool({ name: 'get_weather', parameters: schema, execute })];
    const turn = new Thread(connect().client, { model, tools }).send('Where is it sunny?', { schema });
    expect(JSON.parse((await collect(turn.text())).join(''))).toEqual({ city: 'Paris' });
    expect([(await turn.final()).output_parsed, execute.mock.calls.length]).toEqual([{ city: 'Paris' }, 1]);
  });

  test("a thread's custom tool, and its earlier calls, reach the model as a function", async () => {
    const history = [
      { role: 'user', content: 'Weather in Rome?' },
      { type: 'custom_tool_call', call_id: 'call_rome', name: 'get_weather', input: 'Rome' },
      { type: 'custom_tool_call_output', call_id: 'call_rome', output: 'Rain' },
    ];
    const tools = [defineTool({ type: 'custom', name: 'get_weather', execute: () => 'Sunny' })];
    for (const options of [{ history }, {}]) {
      const { client, bodies } = connect();
      const { responses } = await new Thread(client, { model, tools, maxSteps: 1, ...options })
        .send('And in Paris?')
        .final();
      expect(responses[0].output.at(-1)).toMatchObject({ type: 'function_call', name: 'get_weather' });
      expect(bodies.map(({ tools }) => tools[0].type)).toEqual(['custom', 'function']);
    }
  });

  test.each([
    { type: 'web_search' },
    { type: 'file_search', vector_store_ids: ['vs_1'] },
    { type: 'custom', name: 'sql' },
    { type: 'namespace', name: 'crm', description: 'Customers', tools: [{ type: 'function', name: 'find' }] },
  ])('a $type tool in a plain call is an error, before any event', async (tool) => {
    const { client } = connect();
    const params = { model, input: 'Hi', tools: [tool] };
    const ignored = { code: 'tool_ignored', retryable: false, message: expect.stringContaining(tool.type) };
    expect(await failure(client.create(params))).toMatchObject(ignored);
    expect(await failure(client.stream(params)[Symbol.asyncIterator]().next())).toMatchObject(ignored);
  });

  test.each(ways)('%s fails for a conversation', async (_, ask) => {
    const error = await failure(ask(connect().client, { model, input: 'Hi', conversation: 'conv_1' }));
    expect(error.code).toBe('conversation_ignored');
  });

  test('an answer that is cut at the token limit is incomplete, in the response, the last event and a turn', async () => {
    const { client } = connect();
    const params = { model, max_output_tokens: 3, reasoning: { effort: 'none' } };
    const cut = { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } };
    expect(await client.create({ ...params, input: 'Hi' })).toMatchObject(cut);
    const events = await collect(client.stream({ ...params, input: 'Hi' }));
    expect(events.at(-1)).toMatchObject({ type: 'response.incomplete', response: cut });
    expect((await new Thread(client, params).send('Hi').final()).status).toBe('incomplete');
  });

  test('half an emoji gets an answer', async () => {
    expect((await connect().client.create({ model, input: 'Great 😀'.slice(0, 7) })).status).toBe('completed');
  });

  test('a request that needs no mend is sent once', async () => {
    const { client, bodies } = connect();
    await client.create({
      model,
      input: 'Hi',
      tools: [{ type: 'function', name: 'get_weather', parameters: jsonSchema }],
    });
    expect(bodies).toHaveLength(1);
  });

  if (server !== 'ollama') return;
  const window = 4096 * charactersPerToken;
  const overflow = { kind: 'failed', code: 'input_truncated', contextOverflow: true, retryable: false };

  // The tiny model takes four times the tokens that a real one does, so there a small loss shows only a turn later.
  test.each([
    [0.3, 0],
    [0.1, 0],
    [0.05, 1],
  ])('a history that grows by %d of the window fails at most %d turns after it is cut', async (share, late) => {
    const { client } = connect();
    const input = [];
    const counts = [];
    for (let outcome; !outcome?.kind && counts.length < 40; ) {
      input.push({ role: 'user', content: letter(counts.length, share * window) });
      outcome = await client.create({ model, input }).catch((error) => error);
      counts.push((outcome.partial ?? outcome).usage.input_tokens);
      if (outcome.kind) expect(outcome).toMatchObject(overflow);
      else input.push(...outcome.output);
    }
    const step = counts[1] - counts[0];
    const wholeTurns = counts.filter((count, index) => Math.abs(count - counts[0] - index * step) < step / 4);
    expect(counts.length - wholeTurns.length).toBeGreaterThan(0);
    expect(counts.length - wholeTurns.length).toBeLessThanOrEqual(1 + late);
  });

  test.each([
    ['one message that is a little too long', [letter(0, 1.1 * window)]],
    ['one message that is far too long', [letter(0, 8 * window)]],
    ['a long message before a short question', [letter(0, 1.5 * window), 'What does it say?']],
  ])('%s fails, unless truncation is auto', async (_, texts) => {
    const params = { model, input: texts.map((content) => ({ role: 'user', content })) };
    const { client } = connect();
    for (const [, ask] of ways) expect(await failure(ask(client, params))).toMatchObject(overflow);
    expect((await client.create({ ...params, truncation: 'auto' })).status).toBe('completed');
  });

  test('a thread with tools and reasoning goes on while its history fits', async () => {
    const tools = [defineTool({ name: 'get_weather', parameters: schema, execute: () => letter(0, 0.05 * window) })];
    const thread = new Thread(connect().client, { model, tools });
    for (let turn = 0; turn < 5; turn++)
      expect((await thread.send(letter(turn, 0.07 * window)).final()).status).toBe('completed');
  });
}
