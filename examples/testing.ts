// Tests an application's tool loop with no model and no network: npx tsx examples/testing.ts
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { functionCalls, type InputItem, ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';

/** The code under test. */
async function askAboutWeather(client: ResponsesClient, question: string): Promise<string> {
  const input: InputItem[] = [{ role: 'user', content: question }];
  const parameters = { type: 'object', properties: { city: { type: 'string' } } };
  for (;;) {
    const response = await client
      .stream({ model: 'any', input, store: false, tools: [{ type: 'function', name: 'get_weather', parameters }] })
      .final();
    const calls = functionCalls(response);
    if (calls.length === 0) return response.output_text;
    input.push(...response.output);
    for (const { call_id, arguments: args } of calls) {
      input.push({ type: 'function_call_output', call_id, output: `Sunny in ${JSON.parse(args).city}` });
    }
  }
}

const toolTurn = [reply.functionCall('get_weather', { city: 'Paris' }), 'Take sunglasses.'];

for (const dialect of ['openai', 'llama.cpp', 'openrouter'] as const) {
  test(`a tool turn works on ${dialect}`, async () => {
    const server = scriptedServer(toolTurn, { dialect });
    const answer = await askAboutWeather(new ResponsesClient(server.clientOptions), 'Paris?');
    assert.equal(answer, 'Take sunglasses.');
    assert.equal(server.requests[1]?.history.at(-1)?.output, 'Sunny in Paris');
  });
}

test('a rate limit is waited out', async () => {
  const server = scriptedServer([reply.httpError(429, { retryAfterMs: 10 }), ...toolTurn]);
  assert.equal(await askAboutWeather(new ResponsesClient(server.clientOptions), 'Paris?'), 'Take sunglasses.');
});

test('half an answer is never returned as the answer', async () => {
  const server = scriptedServer([reply.cut('Take an umbrella.', { clean: true })]);
  await assert.rejects(askAboutWeather(new ResponsesClient(server.clientOptions), 'Paris?'), { kind: 'truncated' });
});

test('a history that OpenAI would refuse is refused here too', async () => {
  const client = new ResponsesClient(scriptedServer(toolTurn).clientOptions);
  const { output } = await client.create({ model: 'any', input: 'Paris?' });
  await assert.rejects(client.create({ model: 'any', input: output }), /No tool output found/);
});
