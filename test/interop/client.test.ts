import { functionCalls, ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { describe, expect, inject, test } from 'vitest';

const GREETING = 'Hello from a tiny model 👋';
const model = 'tiny';
const tools = [
  {
    type: 'function',
    name: 'get_weather',
    description: 'Weather for a city',
    parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  },
];
const THINKING = { 'llama.cpp': { chat_template_kwargs: { enable_thinking: true } }, ollama: {} };

const thoughts = (response) =>
  response.output
    .filter((item) => item.type === 'reasoning')
    .flatMap((item) => [...item.summary, ...(item.content ?? [])])
    .map((part) => part.text);

describe.each(['llama.cpp', 'ollama'])('%s', (server) => {
  const connect = (options) => new ResponsesClient({ baseURL: inject(server), ...options });

  describe.each([
    ['whole', (params) => connect().create(params)],
    ['streamed', (params) => connect().stream(params).final()],
  ])('%s', (_, ask) => {
    test('answers with text', async () => {
      const response = await ask({ model, input: 'Hi' });
      expect(response).toMatchObject({ status: 'completed', output_text: GREETING });
      expect(response.usage.output_tokens).toBeGreaterThan(0);
    });

    test('reasons before it answers', async () => {
      const response = await ask({ model, input: 'Hi', ...THINKING[server] });
      expect(thoughts(response)).toEqual(['Let me think.']);
      expect(response.output_text).toBe(GREETING);
    });

    test('takes a history written as for Chat Completions', async () => {
      const input = ['user', 'assistant', 'user'].map((role) => ({ role, content: 'Hi' }));
      expect((await ask({ model, input })).output_text).toBe(GREETING);
    });

    test('calls a function and reads its result', async () => {
      const question = { role: 'user', content: 'Weather in Paris?' };
      const first = await ask({ model, tools, input: [question] });
      const [call] = functionCalls(first);
      expect([call.name, JSON.parse(call.arguments)]).toEqual(['get_weather', { city: 'Paris' }]);
      const result = { type: 'function_call_output', call_id: call.call_id, output: 'Sunny' };
      const second = await ask({ model, tools, input: [question, ...first.output, result] });
      expect(second.output_text).toBe(GREETING);
    });
  });

  test('the deltas alone build the reasoning and the text', async () => {
    const stream = connect().stream({ model, input: 'Hi', ...THINKING[server] });
    let atLastDelta;
    for await (const event of stream) if (event.type === 'response.output_text.delta') atLastDelta = stream.snapshot;
    expect([thoughts(atLastDelta), atLastDelta.output_text]).toEqual([['Let me think.'], GREETING]);
  });

  test('a wrong base path is named as the cause', async () => {
    const client = connect({ baseURL: `${inject(server)}/wrong` });
    await expect(client.create({ model, input: 'Hi' })).rejects.toThrow(/Check baseURL, which usually ends in \/v1/);
  });
});

test('Ollama drops previous_response_id without an error, so the call fails', async () => {
  const client = new ResponsesClient({ baseURL: inject('ollama') });
  const first = await client.create({ model, input: 'Hi' });
  const again = { model, input: 'Again', previous_response_id: first.id };
  await expect(client.create(again)).rejects.toMatchObject({ code: 'previous_response_ignored' });
  await expect(client.stream(again).text().next()).rejects.toMatchObject({ code: 'previous_response_ignored' });
});

describe('Ollama ends a stream without the text that came before a call', () => {
  const params = { model, instructions: 'Say so first.', tools };

  test('a stream keeps it', async () => {
    const stream = new ResponsesClient({ baseURL: inject('ollama') }).stream({ ...params, input: 'Weather?' });
    let listed;
    for await (const event of stream) if (event.type === 'response.completed') listed = event.response.output;
    expect(listed.map(({ type }) => type)).toEqual(['function_call']);
    const { output, output_text } = await stream.final();
    expect([output.map(({ type }) => type), output_text]).toEqual([['message', 'function_call'], 'Checking now.']);
  });

  test('a thread keeps it, sends it back, and gives the call one key', async () => {
    const weather = defineTool({ name: 'get_weather', parameters: tools[0].parameters, execute: () => 'Sunny' });
    const thread = new Thread(new ResponsesClient({ baseURL: inject('ollama') }), { ...params, tools: [weather] });
    const keys = new Map();
    for await (const event of thread.send('Weather?'))
      if (event.type.startsWith('tool.')) keys.set(event.type, event.key);
    expect([keys.size, new Set(keys.values()).size]).toEqual([3, 1]);
    const texts = thread.history.filter(({ role }) => role === 'assistant').map(({ content }) => content[0].text);
    expect(texts).toEqual(['Checking now.', GREETING]);
  });
});
