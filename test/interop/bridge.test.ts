import OpenAI from 'openai';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { createBridge } from 'responses-client/bridge';
import { describe, expect, inject, test, vi } from 'vitest';
import { z } from 'zod';

const GREETING = 'Hello from a tiny model 👋';
const model = 'tiny';
const schema = z.object({ city: z.string() });
const THINKING = { 'llama.cpp': { chat_template_kwargs: { enable_thinking: true } }, ollama: {} };
// The tiny model can only spell get_weather. llama.cpp holds it to the names on offer; Ollama drops the call instead.
const MODES = { 'llama.cpp': ['text', 'tool'], ollama: ['text'] };

describe.each(['llama.cpp', 'ollama'])('the Chat endpoint of %s', (server) => {
  const options = () => ({ baseURL: inject(server), apiKey: 'none', fetch: createBridge({ baseURL: inject(server) }) });
  const connect = () => new ResponsesClient(options());

  describe.each([
    ['create()', (params) => connect().create(params)],
    ['stream()', (params) => connect().stream(params).final()],
    ["openai's responses.stream()", (params) => new OpenAI(options()).responses.stream(params).finalResponse()],
  ])('through %s', (_, ask) => {
    test('reasons, answers and takes its own output back', async () => {
      const input = [{ role: 'user', content: 'Hi' }];
      const response = await ask({ model, input, instructions: 'Be brief.', ...THINKING[server] });
      expect(response.output).toMatchObject([
        { content: [{ text: 'Let me think.' }] },
        { content: [{ text: GREETING }] },
      ]);
      const more = [...input, ...response.output, { role: 'developer', content: 'Again.' }, ...input];
      const next = await ask({ model, input: more });
      expect(next.output_text).toBe(GREETING);
      expect(next.usage.input_tokens).toBeGreaterThan(response.usage.input_tokens);
    });

    test('is incomplete at the token limit', async () => {
      expect(await ask({ model, input: 'Hi', max_output_tokens: 3 })).toMatchObject({
        status: 'incomplete',
        incomplete_details: { reason: 'max_output_tokens' },
        usage: { output_tokens: 3 },
      });
    });
  });

  test('a picture in an earlier message does not end the conversation', async () => {
    const dot = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
    const input = [
      { role: 'user', content: [{ type: 'input_image', image_url: `data:image/png;base64,${dot}` }] },
      { role: 'assistant', content: 'A dot.' },
      { role: 'user', content: 'Hi' },
    ];
    expect((await connect().stream({ model, input }).final()).output_text).toBe(GREETING);
  });

  test('a Thread runs a tool', async () => {
    const execute = vi.fn(() => 'Sunny');
    const weather = defineTool({ name: 'get_weather', description: 'Weather for a city', parameters: schema, execute });
    const thread = new Thread(connect(), { model, tools: [weather] });
    expect(await thread.send('Weather in Paris?').final()).toMatchObject({ status: 'completed', text: GREETING });
    expect(execute.mock.calls.map(([args]) => args)).toEqual([{ city: 'Paris' }]);
  });

  test.each(MODES[server])('parse() gives a value in %s mode, whole and streamed', async (mode) => {
    const params = { model, input: 'Where?', schema, mode };
    for (const { output_parsed } of [await connect().parse(params), await connect().parseStream(params).final()]) {
      expect(output_parsed).toEqual({ city: expect.any(String) });
    }
  });
});

test("llama.cpp's full context fails the response with context_length_exceeded", async () => {
  const baseURL = inject('llama.cpp');
  const client = new ResponsesClient({ baseURL, fetch: createBridge({ baseURL }) });
  const stream = client.stream({ model, input: 'word '.repeat(100_000) });
  await expect(stream.final()).rejects.toMatchObject({ kind: 'failed', code: 'context_length_exceeded' });
});

test('a call that Ollama drops makes parse() fail', async () => {
  const baseURL = inject('ollama');
  const client = new ResponsesClient({ baseURL, fetch: createBridge({ baseURL }) });
  await expect(client.parse({ model, input: 'Where?', schema, mode: 'tool' })).rejects.toMatchObject({
    message: expect.stringContaining('no answer'),
    partial: { output: [] },
  });
});

test("Ollama's error keeps its status and message", async () => {
  const baseURL = inject('ollama');
  const client = new ResponsesClient({ baseURL, fetch: createBridge({ baseURL }) });
  await expect(client.create({ model: 'absent', input: 'Hi' })).rejects.toMatchObject({
    status: 404,
    message: expect.stringContaining("model 'absent' not found"),
  });
});
