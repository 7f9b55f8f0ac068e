import { inspect } from 'node:util';
import { relay } from 'responses-client/relay';
import { describe, expect, test } from 'vitest';
import { readServerError } from '../../src/protocol/server-error.ts';
import { json, loopback, sse } from '../support/loopback.ts';
import { socketServer } from '../support/socket-server.ts';
import { created, failure, responseOf } from '../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const options = { maxRetries: 0, apiKey: 'sk-made-up-0123456789' };
const over = async (handler) => (await loopback(handler)).client(options);
const failed = (fields) => responseOf([], { status: 'failed', ...fields });

/** Every way in which a server can report `{ error }`. Each gives what the caller catches. */
const WAYS = {
  'an HTTP error': async (said, request) => failure((await over(json(said, 400))).create(request)),
  'an error under a 200': async (said, request) => failure((await over(json(said))).create(request)),
  'a failed response': async (said, request) => failure((await over(json(failed(said)))).create(request)),
  'an error event': async (said, request) =>
    failure((await over(sse([created(), { type: 'error', ...said }]))).stream(request).final()),
  'a response.failed event': async (said, request) =>
    failure(
      (await over(sse([created(), { type: 'response.failed', response: failed(said) }]))).stream(request).final(),
    ),
  async 'a WebSocket frame'(said, request) {
    const server = await socketServer({ answer: ({ send }) => send({ type: 'error', status: 400, ...said }) });
    return failure((await server.connect(options)).create(request));
  },
};

describe.each(Object.entries(WAYS))('%s', (_, way) => {
  const errorFor = (said, request = params) => way(said, request);

  test('is kept whole in body, with the key masked, and is in no log', async () => {
    const error = await errorFor({ error: { message: 'No', code: 'c', sent: [{ key: options.apiKey, text: 'Ada' }] } });
    expect(error.body.error).toEqual({ message: 'No', code: 'c', sent: [{ key: '[redacted]', text: 'Ada' }] });
    expect(inspect(error, { depth: null })).not.toContain('Ada');
    expect(error.contextOverflow).toBeUndefined();
  });

  test('shows an overflow', async () => {
    const error = await errorFor({ error: { code: 'context_length_exceeded', message: 'No' } });
    expect(error).toMatchObject({ contextOverflow: true, retryable: false });
  });

  test('is final when error_type says that a server_error is about the key', async () => {
    const error = await errorFor({ error: { code: 'server_error', message: 'No' }, error_type: 'authentication' });
    expect(error.retryable).toBe(false);
  });

  test('gives the nested reason and its wait', async () => {
    const raw = JSON.stringify({ error: { message: 'The pool is full. Try again in 90s.' } });
    const error = await errorFor({ error: { code: 429, message: 'Provider returned error', metadata: { raw } } });
    expect(error.message).toContain('Provider returned error: The pool is full.');
    expect(error.retryAfterMs).toBe(90_000);
  });

  test('says what to do about an expired container', async () => {
    expect((await errorFor({ error: { message: 'Container is expired.' } })).message).toContain("{ type: 'auto' }");
  });

  test("shows none of a hosted tool's credentials", async () => {
    const secrets = ['token-of-mine', 'header-of-mine', 'path-key-0123', 'query-of-mine', 'domain-of-mine'];
    const mcp = {
      type: 'mcp',
      server_label: 'crm',
      authorization: secrets[0],
      headers: { 'X-Customer': `Bearer ${secrets[1]}` },
      server_url: `https://crm.invalid/messages/${secrets[2]}?k=${secrets[3]}`,
    };
    const policy = { type: 'allowlist', domain_secrets: [{ domain: 'crm.invalid', name: 'KEY', value: secrets[4] }] };
    const tools = [mcp, { type: 'code_interpreter', container: { type: 'auto', network_policy: policy } }];
    const error = await errorFor({ error: { message: `No messages: ${JSON.stringify(tools)}` } }, { ...params, tools });
    const shown = JSON.stringify([error.message, error.body, error.partial?.error]);
    expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
    expect(error.message).toContain('https://crm.invalid/messages/[redacted]');
  });
});

test('the body is not relayed', async () => {
  const client = await over(sse([created(), { type: 'error', error: { message: 'No', input: 'Ada' } }]));
  const wire = await relay(client.stream(params), { onError() {} }).text();
  expect(wire).toContain('relay_error');
  expect(wire).not.toContain('Ada');
});

test('a body of any depth is masked or dropped, and overflows no stack', async () => {
  const deep = `${'['.repeat(50_000)}"${options.apiKey}"${']'.repeat(50_000)}`;
  const client = await over((response) => response.end(`{"error":{"message":"No","deep":${deep}}}`));
  const error = await failure(client.create(params));
  expect(error.kind).toBe('failed');
  expect(JSON.stringify(error.body)).not.toContain(options.apiKey);
});

test.each([
  [{ type: 'error', message: 'Outer', error: { code: 'lost' } }, 'Outer'],
  [{ error: { message: 'Outer.', innererror: { message: 'Inner' } } }, 'Outer: Inner'],
  [{ error: { message: 'Outer', metadata: { raw: { error: { message: 'Inner' } } } } }, 'Outer: Inner'],
  [{ error: { message: 'Outer', metadata: { raw: '{"why":"Inner"}' } } }, 'Outer: {"why":"Inner"}'],
  [{ error: { message: 'Outer: Inner', metadata: { raw: 'Inner' } } }, 'Outer: Inner'],
  [{ error: { message: '{"error":{"message":"Inner"}}' } }, 'Inner'],
  [{ detail: { error: { message: 'Inner' } } }, 'Inner'],
])('the reason in %j is "%s"', (payload, message) => {
  expect(readServerError(payload).message).toBe(message);
});

test.each([
  [400, { code: 400, type: 'exceed_context_size_error' }, true],
  [413, {}, true],
  [400, { code: 'invalid_prompt', metadata: { error_type: 'context_length_exceeded' } }, true],
  [400, { metadata: { raw: '{"error":{"code":"context_length_exceeded"}}' } }, true],
  [400, { message: 'Your input exceeds the context window of this model.' }, true],
  [400, { message: "This model's maximum prompt length is 1000 but the request has 2000 tokens." }, true],
  [400, { message: "This endpoint's maximum context length is 1000 tokens." }, true],
  [400, { message: 'Please reduce the length of the messages or completion.' }, true],
  [400, { message: 'The number of tokens to keep is greater than the context length.' }, true],
  [400, { message: 'The model is loaded with context length of only 4096 tokens, which is not enough.' }, true],
  [400, { message: 'prompt is too long: 2000 tokens > 1000 maximum' }, true],
  [400, { message: 'The input token count (2000) exceeds the maximum allowed (1000).' }, true],
  [400, { message: 'litellm.ContextWindowExceededError: No' }, true],
  [413, { code: 'rate_limit_exceeded', message: 'Request too large: reduce the length of the messages.' }, false],
  [429, { message: 'The prompt is too long for your tier.' }, false],
  [400, { message: "Unknown parameter: 'context_length'." }, false],
  [400, { message: 'max_output_tokens is too large.' }, false],
  [400, { code: 'string_above_max_length', message: "Invalid 'tools[0].name': string too long." }, false],
])('whether a %i with %j is an overflow: %s', (status, error, expected) => {
  expect(readServerError({ error }, { status }).contextOverflow === true).toBe(expected);
});
