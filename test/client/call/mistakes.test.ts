import { ResponsesClient } from 'responses-client';
import { defineTool } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { failure } from '../../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const user = (...content) => ({ role: 'user', content });

function setUp(answer, options = {}) {
  const server = scriptedServer([answer], { strict: false });
  const warnings = [];
  const onWarning = (warning) => warnings.push(warning);
  return { server, warnings, client: new ResponsesClient({ ...server.clientOptions, onWarning, ...options }) };
}

describe.each([
  ['create', (client, given) => client.create(given)],
  ['stream', (client, given) => client.stream(given).final()],
])('%s', (_, call) => {
  test.each([
    [{ max_tokens: 5 }, /Use `max_output_tokens`/],
    [{ response_format: { type: 'json_object' } }, /Use `text.format`/],
    [{ messages: [user()] }, /as `input`/],
    [{ max_completion_tokens: 5 }, /Use `max_output_tokens`/],
    [{ reasoning_effort: 'low' }, /Use `reasoning.effort`/],
    [{ system: 'Be brief.' }, /Use `instructions`/],
    [{ functions: [] }, /Use `tools`/],
    [{ response_id: 'resp_1' }, /resume\(id/],
    [{ betas: ['a=v1'] }, /header.*openai-beta/],
  ])('does not send %j, which a server may ignore, and says what to write', async (fields, words) => {
    const { server, client } = setUp('Hello');
    const error = await failure((async () => call(client, { ...params, ...fields }))());
    expect(error).toMatchObject({ kind: 'usage', message: expect.stringMatching(words) });
    expect(server.requests).toEqual([]);
  });

  test.each([
    [{ input: [user({ type: 'text', text: 'Hi' })] }, /input\[0\].*'input_text'/],
    [{ input: [user(null), user({ type: 'image_url', image_url: {} })] }, /input\[1\].*'input_image'/],
    [{ input: [{ role: 'assistant', tool_calls: [{}] }] }, /input\[0\].*'function_call'/],
    [{ input: [{ role: 'tool', content: '' }] }, /input\[0\].*'function_call_output'/],
    [{ seed: 1, input: [user({ type: 'input_text', text: 'Hi' })] }, /No$/],
  ])('adds what it can to the refusal of %j', async (fields, words) => {
    const { client } = setUp(reply.httpError(400, { message: 'No' }));
    expect((await failure(call(client, { ...params, ...fields }))).message).toMatch(words);
  });
});

test('what only resembles a mistake is sent as given, with no warning', async () => {
  const { server, client, warnings } = setUp('Hello', { query: null, headers: null });
  const fields = {
    schema: { type: 'object' },
    signal: 'strong',
    max_tokens: null,
    text: { format: { type: 'json_object' } },
    response_format: { type: 'json_object' },
    tools: [
      { type: 'function', name: 'f', parameters: z.toJSONSchema(z.object({ city: z.string() })) },
      defineTool({ name: 'g', execute() {} }).definition,
    ],
  };
  await client.create({ ...params, ...fields }, { timeout: undefined, stream: false });
  expect(server.requests[0].body).toEqual(JSON.parse(JSON.stringify({ ...params, ...fields })));
  expect(warnings).toEqual([]);
});

test.each(['responses', 'chat'])("the openai package's client.%s says what to call instead", (name) => {
  const { client } = setUp('Hello');
  expect(() => client[name].create(params)).toThrow(/client\.create\(/);
});
