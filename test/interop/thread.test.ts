import { imagePart, ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { describe, expect, inject, test, vi } from 'vitest';
import { z } from 'zod';

const GREETING = 'Hello from a tiny model 👋';
const THINKING = { 'llama.cpp': { chat_template_kwargs: { enable_thinking: true } }, ollama: {} };

describe.each(['llama.cpp', 'ollama'])('%s', (server) => {
  function setup({ needsApproval = false, value = 'Sunny', ...threadOptions } = {}) {
    const warnings = [];
    const statuses = [];
    const client = new ResponsesClient({
      baseURL: inject(server),
      onWarning: ({ code }) => warnings.push(code),
      onReply: ({ status }) => statuses.push(status),
    });
    const execute = vi.fn(() => value);
    const parameters = z.object({ city: z.string() });
    const tools = [
      defineTool({ name: 'get_weather', description: 'Weather for a city', parameters, needsApproval, execute }),
    ];
    const options = { model: 'tiny', tools, ...threadOptions };
    const reopen = (thread) => Thread.restore(client, JSON.stringify(thread), options);
    return { thread: new Thread(client, options), reopen, execute, warnings, statuses };
  }

  test('a thread with a tool is saved and restored between turns', async () => {
    const { thread, reopen, execute, warnings } = setup();
    const first = await thread.send('Weather in Paris?').final();
    const second = await reopen(thread).send('And tomorrow?').final();
    for (const result of [first, second]) expect(result).toMatchObject({ status: 'completed', text: GREETING });
    expect(execute.mock.calls[0][0]).toEqual({ city: 'Paris' });
    expect(second.responses[0].usage.input_tokens).toBeGreaterThan(first.responses[1].usage.input_tokens);
    expect(warnings).toEqual([]);
  });

  test('its own reasoning is taken back without a repair', async () => {
    const { thread, reopen, warnings } = setup({ tools: [], ...THINKING[server] });
    await thread.send('Hi').final();
    expect(thread.history.map(({ type }) => type)).toContain('reasoning');
    expect([(await reopen(thread).send('Again').final()).text, warnings]).toEqual([GREETING, []]);
  });

  test('an approval is resumed from a save', async () => {
    const { thread, reopen, execute } = setup({ needsApproval: true });
    const { pending } = await thread.send('Weather in Paris?').final();
    expect(execute).not.toHaveBeenCalled();
    expect(
      (
        await reopen(thread)
          .decide({ approve: [pending[0].key] })
          .final()
      ).text,
    ).toBe(GREETING);
    expect(execute).toHaveBeenCalledOnce();
  });

  test('a thread that is asked to chain replays, since the server keeps nothing', async () => {
    const { thread, warnings } = setup({ chain: true });
    const { text, responses } = await thread.send('Weather in Paris?').final();
    expect([text, warnings]).toEqual([GREETING, []]);
    expect(responses[1].usage.input_tokens).toBeGreaterThan(responses[0].usage.input_tokens);
  });

  test('a call cut by the token limit never runs, and the history is still accepted', async () => {
    const { thread, reopen, execute, statuses } = setup({ max_output_tokens: 6 });
    expect((await thread.send('Weather in Paris?').final()).status).toBe('incomplete');
    await reopen(thread).send('Again').final();
    expect([execute.mock.calls, statuses]).toEqual([[], [200, 200]]);
  });

  test('the thread goes on after an abort between a call and its result', async () => {
    const { thread, statuses } = setup();
    for await (const { type } of thread.send('Weather in Paris?')) if (type === 'tool.call') break;
    expect((await thread.send('Never mind').final()).status).toBe('completed');
    expect(new Set(statuses)).toEqual(new Set([200]));
  });

  test("another provider's history is taken in", async () => {
    const history = [
      { role: 'user', content: 'Search for it' },
      { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' },
      { type: 'web_search_call', id: 'ws_1', status: 'completed', action: { type: 'search', query: 'it' } },
      { role: 'assistant', content: 'Found it.' },
    ];
    expect((await setup({ tools: [], history }).thread.send('Thanks').final()).text).toBe(GREETING);
  });

  test('an image in a result does not stop a model that reads only text', async () => {
    const { thread } = setup({ value: ['A map:', imagePart(new Uint8Array(8), 'image/png')] });
    expect((await thread.send('Weather in Paris?').final()).text).toBe(GREETING);
  });

  test('a picture that the model cannot take does not fail the next message', async () => {
    const { thread, reopen } = setup({ tools: [], maxRetries: 0 });
    await thread.send(['See this', imagePart(new Uint8Array(8), 'image/png')]).settled;
    expect((await reopen(thread).send('Never mind').final()).text).toBe(GREETING);
  });

  test('an answer that was stopped is taken back in', async () => {
    const { thread, warnings } = setup({ tools: [] });
    for await (const _ of thread.send('Hi').text()) break;
    expect([(await thread.send('Again').final()).text, warnings]).toEqual([GREETING, []]);
  });

  test('a typed answer arrives', async () => {
    const schema = z.object({ city: z.string() });
    const { output_parsed } = await setup({ tools: [] }).thread.send('Where?', { schema }).final();
    expect(output_parsed).toEqual({ city: expect.any(String) });
  });
});
