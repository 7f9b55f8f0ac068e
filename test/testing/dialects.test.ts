import fc from 'fast-check';
import { functionCalls, ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { call, DIALECTS, result, user, wire } from './support.ts';

const ask = { model: 'm', input: 'Hi', store: false };
const toolTurn = () => [reply.reasoning('Let me see.'), 'One moment.', reply.functionCall('f', { a: 1 })];
const speak = (dialect, script = toolTurn) => wire(scriptedServer(script, { dialect }));

describe.each(DIALECTS)('%s', (dialect) => {
  const clientOf = (script) =>
    new ResponsesClient({ ...scriptedServer(script, { dialect }).clientOptions, maxRetries: 0 });

  test('gives the scripted answer through the client', async () => {
    const step = fc.tuple(
      fc.constantFrom('text', 'refusal', 'reasoning', 'functionCall'),
      fc.string({ unit: 'grapheme', minLength: 1, maxLength: 30 }),
    );
    const said = (item) =>
      item.arguments ?? [...(item.content ?? []), ...(item.summary ?? [])].map((p) => p.text ?? p.refusal).join('');
    await fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 5 }), async (steps) => {
        const items = steps.map(([kind, text]) =>
          kind === 'functionCall' ? reply[kind]('f', text) : reply[kind](text),
        );
        const stream = clientOf([items]).stream(ask);
        let streamed = '';
        for await (const piece of stream.text()) streamed += piece;
        const { output, output_text } = await stream.final();
        expect(output.map((item) => [item.type, said(item)])).toEqual(items.map((item) => [item.type, said(item)]));
        expect(streamed).toBe(output_text);
      }),
      { numRuns: 30 },
    );
  });

  test('takes its own output back', async () => {
    const client = clientOf([toolTurn, 'Done']);
    const first = await client.stream({ ...ask, include: ['reasoning.encrypted_content'] }).final();
    const input = [user('Hi'), ...first.output, result(functionCalls(first)[0].call_id)];
    expect((await client.stream({ ...ask, input }).final()).output_text).toBe('Done');
  });

  test('fails as a failure', async () => {
    const client = clientOf([reply.fail('Half'), reply.cut('Half way'), reply.httpError(503, { message: 'Busy.' })]);
    const partial = { output_text: 'Half' };
    await expect(client.stream(ask).final()).rejects.toMatchObject({ kind: 'failed', code: 'server_error', partial });
    await expect(client.stream(ask).final()).rejects.toMatchObject({ partial });
    await expect(client.stream(ask).final()).rejects.toThrow('Busy.');
  });
});

test('llama.cpp numbers nothing, and knows a call only by its call_id', async () => {
  const events = await speak('llama.cpp').stream({});
  expect(JSON.stringify(events)).not.toMatch(/sequence_number|_index|fc_1/);
  expect(events[0].response).toEqual({ id: 'resp_1', object: 'response', status: 'in_progress' });
});

test.each(['llama.cpp', 'ollama'])('%s calls a token limit completed', async (dialect) => {
  const { stream, create } = speak(dialect, () => reply.incomplete('Half'));
  expect(JSON.stringify([await stream({}), await create({})])).not.toMatch(/incomplete"/);
});

test('Copilot never uses an id twice', async () => {
  const ids = JSON.stringify(await speak('copilot').stream({})).match(/(?<="(item_)?id":)"[^"]+"/g);
  expect(new Set(ids).size).toBe(ids.length);
});

test('the Codex backend ends with empty output', async () => {
  expect((await speak('codex').stream({ store: false })).at(-1).response.output).toEqual([]);
});

test('LM Studio sends arguments with no deltas', async () => {
  const types = (await speak('lmstudio').stream({})).map(({ type }) => type);
  expect(types.filter((type) => type.includes('arguments'))).toEqual(['response.function_call_arguments.done']);
});

test('OpenRouter sends a comment, data-only frames and [DONE]', async () => {
  const body = await (await speak('openrouter').send('POST', '/responses', { stream: true })).text();
  expect(body).toMatch(/^: OPENROUTER PROCESSING\n\n(data: \{.*\n\n)+data: \[DONE\]\n\n$/);
});

test.each(['deepseek', 'ollama'])('%s ignores previous_response_id without a word', async (dialect) => {
  const response = await speak(dialect).create({ previous_response_id: 'resp_0' });
  expect(response).toMatchObject({ status: 'completed', store: false, previous_response_id: null });
});

test.each([
  ['llama.cpp', { previous_response_id: 'r' }, { error: { code: 400 } }],
  ['llama.cpp', { input: [{ role: 'assistant', content: 'Hi' }] }, { error: { code: 400 } }],
  ['llama.cpp', { input: [{ type: 'reasoning', summary: [] }] }, { error: { code: 400 } }],
  ['ollama', { input: [{ type: 'item_reference', id: 'a' }] }, { error: { code: null } }],
  ['openrouter', { store: true }, { error: { code: 400 } }],
  ['codex', { stream: true }, { detail: 'Store must be set to false' }],
  ['codex', { store: false }, { detail: 'Stream must be set to true' }],
  ['deepseek', { input: [call('a'), user('Well?'), result('a')] }, { error: { code: 'invalid_request_error' } }],
])('%s refuses %j', async (dialect, body, error) => {
  const response = await speak(dialect).send('POST', '/responses', body);
  expect([response.status, await response.json()]).toMatchObject([400, error]);
});

test('DeepSeek wants the reasoning of a tool turn back', async () => {
  const { create } = speak('deepseek');
  const [, ...rest] = (await create({ input: 'Hi' })).output;
  expect((await create({ input: [user('Hi'), ...rest, result('call_1')] })).error.message).toMatch(/reasoning_text/);
});
