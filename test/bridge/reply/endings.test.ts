import { ResponsesClient, readStream } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import {
  bridgeOver,
  calls,
  chatFrames,
  completion,
  DONE,
  eventsIn,
  fn,
  says,
  stops,
  streamed,
  UPSTREAM,
} from '../chat.ts';

const spent = (completion_tokens, reasoning_tokens = 0) => ({
  usage: { prompt_tokens: 9, completion_tokens, completion_tokens_details: { reasoning_tokens } },
});
const calling = (name, args, index = 0) => calls({ index, id: `c${index}`, name, args });
const stopsWith = (fields) => ({ choices: [{ delta: {}, ...fields }] });
const tools = [fn('purge'), { type: 'custom', name: 'exec' }, { type: 'tool_search', execution: 'client' }];
const params = { tools, max_output_tokens: 16 };
const doneCalls = (events) => events.filter(({ type, item }) => type.endsWith('item.done') && item.call_id);

describe.each([
  ['a script', 'exec', '{"input":"rm -r ./build', 'tool_calls', 9, { input: 'rm -r ./build' }],
  ['a script that lacks only its brace', 'exec', '{"input":"ls"', 'stop', 9, { input: 'ls' }],
  ['a script with bare quotes', 'exec', '{"input":"echo "}"; rm', 'tool_calls', 9, {}],
  ['a script in a bare string', 'exec', '"rm -r ./build', 'tool_calls', 9, {}],
  ['a script with no wrapper, after a brace', 'exec', 'if (a) { b() }', 'length', 9, { input: 'if (a) { b() }' }],
  ['half of the arguments', 'purge', '{"only":"./bu', 'tool_calls', 9, { arguments: '{"only":"./bu' }],
  ['{} at the limit', 'purge', '{}', 'tool_calls', 16, { arguments: '{}' }],
  ['arguments that the server closed', 'purge', '{"only":"./"}', 'length', 9, { arguments: '{"only":"./"}' }],
  ['no arguments at the limit', 'purge', '', 'tool_calls', 16, { arguments: '' }],
  ['a call that a filter stopped', 'purge', '{"on', 'content_filter', 9, { arguments: '{"on' }],
  ['a tool search', 'tool_search', '{"query":"a', 'tool_calls', 9, { arguments: '{"query":"a' }],
])('a cut call: %s', (_, name, args, reason, tokens, kept) => {
  const reply = chatFrames(calling(name, args), stops(reason), spent(tokens), DONE);
  const expected = { status: 'incomplete', output: [{ status: 'incomplete', call_id: 'c0', ...kept }] };

  test('has no closing event, and stays in the output', async () => {
    const { events, response, final } = await streamed(reply, params);
    expect(events.filter(({ type }) => type.endsWith('.done'))).toEqual([]);
    expect([response, await final()]).toMatchObject([expected, expected]);
  });

  test('is marked in a reply that is not streamed', async () => {
    const whole = completion({ tool_calls: [{ id: 'c0', function: { name, arguments: args } }] }, reason);
    expect(await (await bridgeOver([{ ...whole, ...spent(tokens) }]).post(params)).json()).toMatchObject(expected);
  });

  test('is not run by a thread', async () => {
    const execute = vi.fn(() => 'Done');
    const client = new ResponsesClient({ baseURL: UPSTREAM, fetch: bridgeOver([reply]).bridge });
    const own = [
      defineTool({ type: 'custom', name: 'exec', execute }),
      defineTool({ name: 'purge', parameters: z.object({ only: z.string().optional() }), execute }),
    ];
    const turn = new Thread(client, { model: 'm', tools: own, max_output_tokens: 16 }).send('Tidy up');
    expect((await turn.final()).status).toBe('incomplete');
    expect(execute).not.toHaveBeenCalled();
  });
});

test.each([
  ['another call', calling('purge', '{"a', 1)],
  ['text', says('And now')],
])('a whole call is handed over when the cut falls in %s after it', async (_, next) => {
  const { events } = await streamed([calling('purge', '{"a":1}'), next, stops('length')], params);
  expect(doneCalls(events)).toMatchObject([{ item: { call_id: 'c0', status: 'completed' } }]);
});

test.each([
  ['every allowed token', params, spent(16), 'incomplete'],
  ['every token of a limit that leaves reasoning out', params, spent(56, 40), 'incomplete'],
  ["every token of a limit under Chat's own name", { max_completion_tokens: 16 }, spent(16), 'incomplete'],
  ['one token less', params, spent(15), 'completed'],
  ['more than a limit that the server did not apply', params, spent(90), 'completed'],
])('a reply that says stop after %s', async (_, request, usage, status) => {
  expect((await streamed([says('Hi'), stops(), usage, DONE], request)).response.status).toBe(status);
});

test.each([
  ...['STOP', 'eos_token', 'end_turn', 'stop_sequence', 'tool_use', 'COMPLETE', 'null'].map((each) => [
    each,
    'completed',
  ]),
  ...['MAX_TOKENS', 'model_length', 'SAFETY'].map((each) => [each, 'incomplete']),
  ...['repetition', 'abort', 'MALFORMED_FUNCTION_CALL', 'out_of_memory'].map((each) => [each, 'failed']),
])('the finish_reason %s makes the response %s', async (reason, status) => {
  expect((await streamed([says('Hi'), stops(reason), DONE])).response.status).toBe(status);
});

test.each([
  ['a call under a limit', calling('purge', '{}'), params, 'failed'],
  ['a call with no limit', calling('purge', '{}'), { tools }, 'completed'],
  ['text', says('Hi'), params, 'completed'],
])('a connection that breaks between the finish_reason and the usage, after %s', async (_, first, request, status) => {
  const pieces = [chatFrames(first, stops('tool_calls'))];
  const pull = (body) => (pieces.length > 0 ? body.enqueue(Buffer.from(pieces.pop())) : body.error(new Error('Reset')));
  const { events, response } = await streamed(new ReadableStream({ pull }, { highWaterMark: 0 }), request);
  expect(response.status).toBe(status);
  if (status === 'failed') expect(doneCalls(events)).toEqual([]);
});

test.each([
  ['{}', [], 'failed'],
  ['{}', [DONE], 'completed'],
  ['{}', [spent(3)], 'completed'],
  ['{"only":"./build"}', [], 'completed'],
])('a body that ends cleanly after the arguments %s, a finish_reason and %j', async (args, rest, status) => {
  const { events, response } = await streamed(chatFrames(calling('purge', args), stops('tool_calls'), ...rest), params);
  expect([response.status, doneCalls(events).length]).toEqual([status, status === 'failed' ? 0 : 1]);
});

const LLAMA_ERROR = 'error: {"code":500,"message":"The cache is full."}\n\n';

test.each([
  ['over_capacity', chatFrames({ ...stops(), x_groq: { error: 'over_capacity' } })],
  ['The cache is full.', LLAMA_ERROR],
  ['repetition', chatFrames(stopsWith({ finish_reason: 'tool_calls', stop_reason: 'repetition_detected' }))],
  ['MALFORMED', chatFrames(stopsWith({ finish_reason: 'stop', native_finish_reason: 'MALFORMED_FUNCTION_CALL' }))],
])('an abnormal stop fails with its reason, %s, and hands over no call', async (reason, ending) => {
  const { events, response } = await streamed(chatFrames(calling('purge', '{}')) + ending + chatFrames(DONE), params);
  expect(response).toMatchObject({ status: 'failed', error: { message: expect.stringContaining(reason) } });
  expect(doneCalls(events)).toEqual([]);
});

test("an error: line gives its reason in the client's own streams too", async () => {
  await expect(readStream(LLAMA_ERROR + chatFrames(DONE)).final()).rejects.toThrow('The cache is full.');
});

const wrapped = (message) => ({
  error: { code: 400, message: 'Provider returned error', metadata: { raw: JSON.stringify({ error: { message } }) } },
});
const rejects = (body, status) => () => Response.json(body, { status });

describe.each([
  ['by type', rejects({ error: { code: 400, type: 'exceed_context_size_error', message: 'No room.' } }, 400)],
  ['in a 500', rejects({ error: { code: 500, message: 'Context size has been exceeded.' } }, 500)],
  ['in plain text', () => new Response('The prompt is too long.', { status: 400 })],
  ['behind a gateway', rejects(wrapped("This model's maximum context length is 8192 tokens."), 400)],
  ['under a 200', () => chatFrames({ error: { message: 'The prompt is too long.' } })],
  ['as a finish_reason', () => chatFrames(stops('model_context_window_exceeded'), DONE)],
])('a full context, reported %s,', (_, reply) => {
  const error = { code: 'context_length_exceeded' };

  test('fails a stream', async () => {
    const answer = await bridgeOver([reply()]).post({ stream: true });
    const text = await answer.text();
    expect([answer.status, eventsIn(text).at(-1)]).toMatchObject([
      200,
      { type: 'response.failed', response: { error } },
    ]);
    await expect(readStream(text).final()).rejects.toMatchObject({ contextOverflow: true, retryable: false });
  });

  test('is a 400 otherwise', async () => {
    const answer = await bridgeOver([reply()]).post();
    expect([answer.status, await answer.json()]).toMatchObject([400, { error }]);
  });
});

test('a rate limit that speaks of length is no full context', async () => {
  const reply = rejects({ error: { message: 'Reduce the length of the messages, or wait.' } }, 429)();
  expect((await bridgeOver([reply]).post({ stream: true })).status).toBe(429);
});

test("a gateway's nested reason is passed on, under an error status or a 200", async () => {
  for (const reply of [rejects(wrapped('No such tool.'), 400)(), chatFrames(wrapped('No such tool.'))]) {
    const { error } = await (await bridgeOver([reply]).post()).json();
    expect(error.message).toBe('Provider returned error: No such tool.');
  }
});
