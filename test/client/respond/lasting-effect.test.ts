import { describe, expect, test } from 'vitest';
import { drop, json, loopback, sse, sseThenDrop } from '../../support/loopback.ts';
import { socketServer } from '../../support/socket-server.ts';
import { created, failure, responseOf, textEvents } from '../../support/wire.ts';

const mcp = (fields) => ({ tools: [{ type: 'mcp', server_label: 'shop', ...fields }] });
const approval = (approve) => ({ type: 'mcp_approval_response', approval_request_id: 'mcpr_1', approve });
const acts = mcp({ require_approval: 'never' });
const inConversation = { conversation: 'conv_1' };
const fine = json(responseOf());
const overloaded = { code: 'server_error', message: 'Try again.' };

test.each([
  inConversation,
  { conversation: { id: 'conv_1' } },
  { background: true },
  acts,
  mcp({ require_approval: { never: { tool_names: ['refund'] } } }),
  mcp({ require_approval: { always: { tool_names: ['refund'] } } }),
  { input: [approval(true)] },
  { input: [{ type: 'additional_tools', role: 'developer', ...acts }] },
  { tools: [{ type: 'code_interpreter', container: 'cntr_1' }] },
  { tools: [{ type: 'shell', environment: { type: 'container_reference', container_id: 'cntr_1' } }] },
  { tools: [{ type: 'shell', environment: { type: 'container_auto', network_policy: { type: 'allowlist' } } }] },
])('%j is not sent again when its reply is lost', async (fields) => {
  const server = await loopback(drop, fine);
  const error = await failure(server.client().create({ input: 'Hi', ...fields }));
  expect(error).toMatchObject({
    kind: 'connection',
    retryable: false,
    message: expect.stringMatching(/not sent again/),
  });
  expect(server.requests).toHaveLength(1);
});

test.each([
  { tools: [{ type: 'web_search' }, { type: 'shell' }, { type: 'code_interpreter', container: { type: 'auto' } }] },
  mcp({}),
  mcp({ require_approval: 'always' }),
  mcp({ require_approval: { never: { read_only: true } } }),
  mcp({ require_approval: 'never', allowed_tools: { read_only: true } }),
  { ...acts, tool_choice: 'none' },
  { input: [approval(false)] },
  { input: [approval(true), { type: 'mcp_call', approval_request_id: 'mcpr_1' }] },
])('%j is sent again when its reply is lost', async (fields) => {
  const server = await loopback(drop, fine);
  expect((await server.client().create({ input: 'Hi', ...fields })).status).toBe('completed');
});

test.each([
  [429, acts, 2],
  [503, acts, 2],
  [500, acts, 1],
  [500, inConversation, 2],
  [504, inConversation, 1],
])('a %d for %j takes %d requests', async (status, fields, count) => {
  const server = await loopback(json({}, status), fine);
  await server
    .client()
    .create({ input: 'Hi', ...fields })
    .catch(() => {});
  expect(server.requests).toHaveLength(count);
});

describe.each([
  [acts, false],
  [inConversation, false],
  [{}, true],
])('with no retries left, an error for %j has retryable: %s', (fields, retryable) => {
  const params = { input: 'Hi', ...fields };
  const failed = responseOf([], { status: 'failed', error: overloaded });

  test.each([
    ['a lost reply', drop, 'create'],
    ['a failed response', json(failed), 'create'],
    ['a stream that is cut', sseThenDrop(textEvents(['a']).slice(0, 4)), 'stream'],
    ['a stream that fails', sse([created(), { type: 'response.failed', response: failed }]), 'stream'],
  ])('after %s, as middleware sees it', async (_, answer, method) => {
    let seen;
    const watch = async (request, next) => {
      seen = await failure(next(request));
      throw seen;
    };
    const call = (await loopback(answer)).client({ maxRetries: 0, middleware: [watch] })[method](params);
    await failure(call.final?.() ?? call);
    expect(seen.retryable).toBe(retryable);
  });

  test('on a socket', async () => {
    const server = await socketServer({
      answer: ({ send }) => send([created(), { type: 'response.failed', response: failed }]),
    });
    expect((await failure((await server.connect()).create(params))).retryable).toBe(retryable);
  });
});

test('a stream that fails after it has opened is not sent again', async () => {
  const failed = { type: 'response.failed', response: responseOf([], { status: 'failed', error: overloaded }) };
  const server = await loopback(sse([created(), failed]), sse(textEvents(['a'])));
  await failure(
    server
      .client()
      .stream({ input: 'Hi', ...inConversation })
      .final(),
  );
  expect(server.requests).toHaveLength(1);
});
