import { ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { collect } from '../../support/wire.ts';

const used = (output_tokens, reasoning_tokens = 0) => ({
  input_tokens: 1,
  output_tokens,
  output_tokens_details: { reasoning_tokens },
});
const limited = { max_output_tokens: 16 };
const asJson = { ...limited, text: { format: { type: 'json_object' } } };
const withTool = (properties) => ({
  ...limited,
  tools: [{ type: 'function', name: 'f', parameters: { type: 'object', properties } }],
});
const emptyCall = (tokens) => ({ output: reply.functionCall('f', '{}'), usage: used(tokens) });

test.each([
  ['text at the limit', limited, { output: 'The dose is 1', usage: used(16) }, 'incomplete'],
  ['text at a limit that leaves reasoning out', limited, { output: 'The dose', usage: used(56, 40) }, 'incomplete'],
  ['no output at the limit', limited, { output: [], usage: used(16) }, 'incomplete'],
  ['half a call at the limit', limited, { output: reply.functionCall('f', '{"a'), usage: used(16) }, 'incomplete'],
  ['half a call with no usage', limited, { output: reply.functionCall('f', '{"a'), usage: null }, 'incomplete'],
  [
    'free text for a tool at the limit',
    limited,
    { output: reply.customCall('sql', 'DELETE FROM t'), usage: used(16) },
    'incomplete',
  ],
  ['half the JSON at the limit', asJson, { output: '{"dose":1', usage: used(16) }, 'incomplete'],
  ['a number at the limit', asJson, { output: '1', usage: used(16) }, 'incomplete'],
  ['closed JSON at the limit', asJson, { output: '{"dose":1}', usage: used(16) }, 'completed'],
  ['a whole call at the limit', limited, { output: reply.functionCall('f'), usage: used(16) }, 'completed'],
  ['{} at the limit for a tool that takes arguments', withTool({ only: {} }), emptyCall(16), 'incomplete'],
  ['{} under the limit for such a tool', withTool({ only: {} }), emptyCall(15), 'completed'],
  ['{} at the limit for a tool that takes none', withTool({}), emptyCall(16), 'completed'],
  ['text under the limit', limited, { output: 'Fine', usage: used(15) }, 'completed'],
  ['text over a limit that was not applied', limited, { output: 'Fine', usage: used(90) }, 'completed'],
  ['text at a limit that only the server names', {}, { output: 'Fine', usage: used(16), ...limited }, 'completed'],
])('%s', async (_, fields, answer, status) => {
  const client = new ResponsesClient(scriptedServer(() => answer, { strict: false }).clientOptions);
  const params = { model: 'm', input: 'Hi', ...fields };
  const incomplete_details = status === 'incomplete' ? { reason: 'max_output_tokens' } : null;
  const whole = await client.create(params);
  expect([whole, whole.http.status]).toMatchObject([{ status, incomplete_details }, 200]);

  const stream = client.stream(params);
  expect((await collect(stream)).at(-1)).toMatchObject({
    type: `response.${status}`,
    response: { status, incomplete_details },
  });
  expect([(await stream.final()).status, stream.snapshot.status]).toEqual([status, status]);
});

test('the limit is the one that a middleware sent, and the middleware sees the true status', async () => {
  const seen = [];
  const brief = async (request, next) => {
    const response = await next({ ...request, params: { ...request.params, ...limited } });
    seen.push(response.status);
    return response;
  };
  const server = scriptedServer([{ output: 'The dose is 1', usage: used(16) }]);
  await new ResponsesClient({ ...server.clientOptions, middleware: [brief] })
    .stream({ model: 'm', input: 'Hi' })
    .final();
  expect(seen).toEqual(['incomplete']);
});
