import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import ts from 'typescript';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { ResponsesAdapter } from '../../examples/deepseek-harness/adapter.ts';
import { loopback, sse } from '../support/loopback.ts';
import { added, completed } from '../support/wire.ts';

const folder = resolve('examples/deepseek-harness');
const load = (name) => import(createRequire(`${folder}/`).resolve(`@deepseek-ai/${name}`));
const { Context } = await load('cordis');
const { BlockAssembler, createToolResultMessage, createUserMessage, LlmRuntime } = await load('dsh-llm');
const invariants = await load('dsh-invariants');
const streamGrammar = await load('dsh-llm/invariant');

const text = (text) => ({ type: 'text', text });
const user = (...content) => createUserMessage({ content, source: { kind: 'user' } });
const resultFor = (call) => createToolResultMessage({ callId: call.id, content: [text('Sunny')], isError: false });
const question = user(text('Weather?'));
const tools = [{ name: 'weather', description: 'Looks it up', parameters: { type: 'object', properties: {} } }];
const thinkAndCall = [reply.reasoning('Look it up.'), 'One moment.', reply.functionCall('weather', { city: 'Oslo' })];

/** The harness's own service, with its own check of the chunk grammar switched on. */
async function harness(adapter) {
  const ctx = new Context();
  for (const plugin of [invariants.default, LlmRuntime, streamGrammar]) await ctx.plugin(plugin);
  ctx.llm.registerAdapter(['p'], adapter);
  return async ({ model = 'm', onChunk, ...options } = {}) => {
    const assembler = new BlockAssembler();
    const chunks = [];
    for await (const chunk of ctx.llm.stream({ provider: 'p', model, messages: [question], ...options })) {
      assembler.push(chunk);
      chunks.push(chunk);
      onChunk?.(chunk);
    }
    const { finish, usage, replayState } = assembler;
    const message = assembler.message({ kind: 'model', provider: 'p', model, replayState });
    return { chunks, finish, usage, message: JSON.parse(JSON.stringify(message)) };
  };
}

async function scripted(script, { dialect, ...options } = {}) {
  const server = await scriptedServer(script, { dialect }).listen();
  onTestFinished(() => server.close());
  const generate = await harness(new ResponsesAdapter(new ResponsesClient(server.clientOptions), options));
  return { requests: server.requests, generate };
}

test("the harness's grammar check is really on", async () => {
  const adapter = new ResponsesAdapter();
  adapter.stream = async function* () {
    yield { type: 'text-delta', index: 0, text: 'early' };
  };
  await expect((await harness(adapter))()).rejects.toThrow(/requires an open text block/);
});

test.each(['openai', 'codex', 'copilot', 'deepseek', 'llama.cpp', 'lmstudio', 'ollama', 'openrouter'])(
  'a tool round trip in the %s dialect',
  async (dialect) => {
    const { generate, requests } = await scripted([thinkAndCall, 'It is sunny.'], { dialect });
    const first = await generate({ tools, system: 'Be brief.' });
    const call = { type: 'tool-call', id: expect.any(String), name: 'weather', arguments: '{"city":"Oslo"}' };
    expect(first.message.content).toEqual([{ type: 'reasoning', text: 'Look it up.' }, text('One moment.'), call]);
    expect(first.finish).toEqual({ kind: 'tool-calls' });
    const deltas = first.chunks.map((chunk) => chunk.text ?? chunk.argumentsDelta ?? '');
    expect(deltas.join('')).toBe('Look it up.One moment.{"city":"Oslo"}');

    const messages = [question, first.message, resultFor(first.message.content[2])];
    const second = await generate({ tools, system: 'Be brief.', messages });
    expect([second.finish, second.message.content]).toEqual([{ kind: 'stop' }, [text('It is sunny.')]]);
    const types = requests[1].body.input.map((item) => item.role ?? item.type);
    expect(types).toEqual(['user', 'reasoning', 'assistant', 'function_call', 'function_call_output']);
  },
);

test('options reach the request, with the name of the harness', async () => {
  const params = { include: undefined, reasoning: { summary: 'auto' } };
  const { generate, requests } = await scripted(['Hi'], { efforts: ['low'], params });
  await generate({ system: 'Be brief.', tools, temperature: 0, maxTokens: 64, reasoningEffort: 'low' });
  expect(requests[0].body).toEqual({
    model: 'm',
    instructions: 'Be brief.',
    input: [{ type: 'message', role: 'user', content: 'Weather?' }],
    tools: [{ type: 'function', ...tools[0], strict: false }],
    temperature: 0,
    max_output_tokens: 64,
    reasoning: { summary: 'auto', effort: 'low' },
    store: false,
    stream: true,
  });
  expect(new Headers(requests[0].headers).get('user-agent')).toMatch(/deepseek-harness/);
});

test('usage comes just before the finish, with cached tokens counted once', async () => {
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 60, cache_write_tokens: 10 },
    output_tokens: 20,
    output_tokens_details: { reasoning_tokens: 5 },
    total_tokens: 120,
  };
  const { generate } = await scripted([{ output: 'Hi', usage }]);
  expect((await generate()).chunks.at(-2)).toStrictEqual({
    type: 'usage',
    usage: { inputTokens: 30, outputTokens: 20, cacheReadTokens: 60, cacheWriteTokens: 10, reasoningTokens: 5 },
  });
});

test.each([
  ['another model', () => ({ model: 'other' })],
  ['an edited message', (message) => void message.content.splice(1, 1, text('Edited'))],
  ['damaged replay state', (message) => void message.source.replayState.response.output.push(null)],
  ['no replay state', (message) => void delete message.source.replayState],
])('%s gets the history without ids or ciphertext', async (_, change) => {
  const { generate, requests } = await scripted([thinkAndCall, 'Sunny.']);
  const { message } = await generate({ tools });
  const options = change(message);
  const [, said, call] = message.content;
  const { finish } = await generate({ tools, messages: [question, message, resultFor(call)], ...options });
  expect(finish).toEqual({ kind: 'stop' });
  expect(requests[1].body.input.slice(1, 3)).toEqual([
    { type: 'message', role: 'assistant', content: said.text },
    { type: 'function_call', call_id: call.id, name: 'weather', arguments: call.arguments },
  ]);
});

test.each([
  ['a call', thinkAndCall],
  ['a call that follows reasoning', [thinkAndCall[0], thinkAndCall[2]]],
  ['reasoning', thinkAndCall[0]],
])('a response cut off in %s leaves no call, and a history that the server accepts', async (_, output) => {
  const { generate } = await scripted([reply.incomplete(output), 'Done.']);
  const { finish, message } = await generate({ tools });
  expect(finish).toEqual({ kind: 'max-tokens' });
  expect(message.content.map((block) => block.type)).not.toContain('tool-call');
  expect((await generate({ tools, messages: [question, message, user(text('Go on'))] })).finish.kind).toBe('stop');
});

test.each([
  [{ code: 'AUTH', status: 401 }, reply.httpError(401)],
  [
    { code: 'RATE_LIMIT', providerRetryAfterMs: 2000, requestId: 'req_1' },
    reply.httpError(429, { retryAfterMs: 2000 }),
  ],
  [{ code: 'QUOTA' }, reply.httpError(429, { code: 'insufficient_quota' })],
  [{ code: 'CONTEXT_WINDOW_EXCEEDED' }, reply.httpError(400, { code: 'context_length_exceeded' })],
  [{ code: 'INVALID_REQUEST' }, reply.httpError(400)],
  [{ code: 'SERVER', status: 503 }, reply.httpError(503)],
  [{ code: 'SERVER' }, reply.fail('Half an')],
  [{ code: 'TRANSPORT' }, reply.cut('Half an answer')],
  [{ code: 'TRANSPORT' }, reply.cut('Half an answer', { clean: true })],
  [{ code: 'INCOMPLETE_RESPONSE' }, reply.incomplete('Half an answer', 'content_filter')],
  [{ code: 'EMPTY_RESPONSE' }, []],
])('a failure finishes as %j, and retrying is left to the harness', async (failure, answer) => {
  const { generate, requests } = await scripted([answer, 'Retried']);
  expect((await generate()).finish).toMatchObject({ kind: 'error', failure });
  expect(requests).toHaveLength(1);
});

test('aborting ends a stalled stream', async () => {
  const { generate } = await scripted([reply.stall('Half an answer')]);
  const controller = new AbortController();
  const { finish } = await generate({ signal: controller.signal, onChunk: () => controller.abort() });
  expect(finish).toMatchObject({ kind: 'aborted', failure: { code: 'ABORTED' } });
});

test('an image is sent as a data URL', async () => {
  const { generate, requests } = await scripted(['A dot'], { readImage: async () => ({ data: Buffer.from('png') }) });
  await generate({ messages: [user({ type: 'image', attachment: { mediaType: 'image/png' } })] });
  expect(requests[0].body.input[0].content).toMatchObject([{ image_url: 'data:image/png;base64,cG5n' }]);
});

test.each([
  ['UNSUPPORTED_OPTION', { stop: ['END'] }],
  ['UNSUPPORTED_CONTENT', { messages: [user({ type: 'image', attachment: { mediaType: 'image/png' } })] }],
])('what cannot be sent is refused as %s, not dropped', async (code, options) => {
  const { generate, requests } = await scripted(['Hi']);
  expect((await generate(options)).finish.failure.code).toBe(code);
  expect(requests).toEqual([]);
});

test.each(['llama.cpp', 'ollama'])('two turns on %s', async (server) => {
  const generate = await harness(new ResponsesAdapter(new ResponsesClient({ baseURL: inject(server) })));
  const first = await generate({ model: 'tiny', maxTokens: 16 });
  const second = await generate({ model: 'tiny', maxTokens: 16, messages: [question, first.message, question] });
  for (const { finish, message } of [first, second]) {
    expect(finish).toEqual({ kind: expect.stringMatching(/stop|max-tokens/) });
    expect(message.content.at(-1)).toEqual(text(expect.stringMatching(/\S/)));
  }
  const read = ({ usage }) => usage.inputTokens + (usage.cacheReadTokens ?? 0);
  expect(read(second)).toBeGreaterThan(read(first));
});

describe.each(['llama.cpp', 'ollama'])('on %s', (server) => {
  const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
  const live = { model: 'tiny', tools: [{ name: 'get_weather', description: 'Looks it up', parameters }] };
  const connect = () => harness(new ResponsesAdapter(new ResponsesClient({ baseURL: inject(server) })));

  test('a tool round trip, with the call streamed under its own name', async () => {
    const generate = await connect();
    const options = { ...live, system: 'Say so first.' };
    const first = await generate(options);
    const call = first.message.content.at(-1);
    expect(first.message.content.slice(0, -1)).toEqual(server === 'ollama' ? [text('Checking now.')] : []);
    expect([first.finish.kind, call.name, JSON.parse(call.arguments)]).toEqual([
      'tool-calls',
      'get_weather',
      { city: 'Paris' },
    ]);
    const deltas = first.chunks.filter(({ type }) => type === 'tool-call-delta');
    expect(deltas.map(({ argumentsDelta }) => argumentsDelta).join('')).toBe(call.arguments);
    expect(deltas).toEqual(deltas.map(() => expect.objectContaining({ id: call.id, name: 'get_weather' })));

    const second = await generate({ ...options, messages: [question, first.message, resultFor(call)] });
    expect([second.finish.kind, second.message.content.at(-1)]).toEqual(['stop', text('Hello from a tiny model 👋')]);
  });

  test.each([
    ['text', { model: 'tiny' }],
    ['a call', live],
  ])('a token limit that cuts %s is reported, though the server says completed', async (_, options) => {
    const { finish, message } = await (await connect())({ ...options, maxTokens: 6 });
    expect(finish).toEqual({ kind: 'max-tokens' });
    expect(message.content.map(({ type }) => type)).not.toContain('tool-call');
  });
});

test('a call whose output_index is no position in the output streams as itself', async () => {
  const call = (call_id, args = '') => ({
    type: 'function_call',
    id: call_id,
    call_id,
    name: `tool_${call_id}`,
    arguments: args,
  });
  const write = (output_index, delta) => ({ type: 'response.function_call_arguments.delta', output_index, delta });
  const output = [call('a', '{"n":1}'), call('b', '{"n":2}')];
  const events = [added(call('a'), 1), added(call('b'), 2), write(1, '{"n":'), write(2, '{"n":2}'), write(1, '1}')];
  const server = await loopback(sse([...events, completed(output)]));
  const { chunks } = await (await harness(new ResponsesAdapter(server.client())))();
  const deltas = chunks.filter(({ type }) => type === 'tool-call-delta');
  expect(deltas.map(({ name, argumentsDelta }) => name + argumentsDelta)).toEqual([
    'tool_a{"n":',
    'tool_b{"n":2}',
    'tool_a1}',
  ]);
});

test.each([
  [8192, { contextWindow: 8192 }],
  [(model) => ({ m: 4096 })[model], { contextWindow: 4096 }],
  [undefined, undefined],
])('the harness is told the context window (%#)', async (contextWindow, context) => {
  expect((await new ResponsesAdapter(undefined, { contextWindow }).resolveModel('p', 'm')).context).toEqual(context);
});

test('the example runs', () => {
  const env = { ...process.env, OPENAI_BASE_URL: '', OPENAI_API_KEY: '' };
  const run = spawnSync(process.execPath, ['--import', 'tsx', `${folder}/main.ts`], { env, encoding: 'utf8' });
  expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining('It is 21 °C and clear in Hangzhou.') });
});

describe('types', () => {
  /** The compiler's complaints about `files`, after `edit` has been applied to our card types. */
  function complaints(files, edit = (source) => source) {
    const config = ts.getParsedCommandLineOfConfigFile(`${folder}/tsconfig.json`, {}, ts.sys);
    const host = ts.createCompilerHost(config.options);
    host.readFile = (path) => (path.endsWith('src/cards/types.ts') ? edit : String)(readFileSync(path, 'utf8'));
    const program = ts.createProgram(files ?? config.fileNames, config.options, host);
    return program
      .getRootFileNames()
      .flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)))
      .map((diagnostic) => ts.flattenDiagnosticMessageText(diagnostic.messageText, ' '));
  }

  test("the adapter compiles, and our cards match the harness's", () => {
    expect(complaints()).toEqual([]);
  });

  test.each([
    ['a field changes type', 'exitCode?: number', 'exitCode?: string', 'TerminalResultView'],
    ['an optional field is renamed', 'publishedAt?', 'published?', '"published"'],
  ])('the comparison fails when %s', (_, before, after, complaint) => {
    const found = complaints([`${folder}/card-types.ts`], (source) => source.replace(before, after));
    expect(found.join()).toContain(complaint);
  });
});
