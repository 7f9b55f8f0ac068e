import { setTimeout as sleep } from 'node:timers/promises';
import { context, metrics, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { fallback } from 'responses-client/middleware';
import { openTelemetry } from 'responses-client/otel';
import { reply, scriptedServer } from 'responses-client/testing';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

const ask = { model: 'm', input: 'Hi' };
const tracer = () => trace.getTracer('app');
let started;
let ended;
let reader;

beforeEach(() => {
  [started, ended, reader] = [[], [], new Reader()];
  const processor = { onStart: (span) => started.push(span), onEnd: (span) => ended.push(span) };
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [processor] }));
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
});
afterEach(() => {
  for (const api of [context, trace, metrics]) api.disable();
});

function setUp(script, options, clientOptions) {
  const server = scriptedServer(script, { strict: false });
  const middleware = [openTelemetry(options)];
  return new ResponsesClient({ ...server.clientOptions, maxRetryDelayMs: 1, middleware, ...clientOptions });
}

const named = (name) => ended.find((span) => span.name === name);
const childrenOf = (span) => ended.filter((each) => each.parentSpanContext?.spanId === span.spanContext().spanId);
const everything = () =>
  JSON.stringify(ended.map(({ name, attributes, status, events }) => [name, attributes, status, events]));

async function points() {
  const { scopeMetrics } = (await reader.collect()).resourceMetrics;
  const all = scopeMetrics.flatMap((scope) => scope.metrics);
  return Object.fromEntries(all.map(({ descriptor, dataPoints }) => [descriptor.name, dataPoints]));
}

test('50 turns at once each make their own tree under their own caller', async () => {
  const script = ({ history }) =>
    history.length === 1 ? reply.functionCall('look', { n: Number(history[0].content) }) : 'Done.';
  const server = await scriptedServer(script, { delayMs: 1 }).listen();
  onTestFinished(() => server.close());
  const client = new ResponsesClient({ ...server.clientOptions, middleware: [openTelemetry({ agentName: 'scout' })] });
  const look = defineTool({
    name: 'look',
    description: 'Looks.',
    parameters: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] },
    async execute({ n }) {
      await sleep((n * 7) % 20);
      tracer().startSpan(`query ${n}`).end();
      return 'Seen.';
    },
  });
  const threads = Array.from({ length: 50 }, () => new Thread(client, { model: 'm', tools: [look] }));
  const turns = threads.map((thread, n) =>
    tracer().startActiveSpan(`caller ${n}`, (span) => ({ span, turn: thread.send(`${n}`) })),
  );
  // They are read outside their callers' spans, which must make no difference.
  await Promise.all(
    turns.map(async ({ span, turn }) => {
      for await (const _ of turn);
      span.end();
    }),
  );

  const tree = (span) => [span.name, ...childrenOf(span).map(tree)];
  for (const [n, { id }] of threads.entries()) {
    expect(tree(named(`caller ${n}`))).toEqual([
      `caller ${n}`,
      ['invoke_agent scout', ['chat m'], ['execute_tool look', [`query ${n}`]], ['chat m']],
    ]);
    const [turn] = childrenOf(named(`caller ${n}`));
    const [first, tool, second] = childrenOf(turn).map(({ attributes }) => attributes);
    for (const each of [turn.attributes, first, tool, second]) expect(each['gen_ai.conversation.id']).toBe(id);
    expect([first, second].flatMap((each) => each['gen_ai.response.finish_reasons'])).toEqual(['tool_call', 'stop']);
    expect(tool['gen_ai.tool.description']).toBe('Looks.');
    const tokens = 'gen_ai.usage.input_tokens';
    expect(turn.attributes[tokens]).toBe(first[tokens] + second[tokens]);
  }
  expect([started.length, ended.length]).toEqual([300, 300]);
  const measured = await points();
  const names = ['invoke_agent.duration', 'execute_tool.duration', 'client.inference.time_to_first_chunk'];
  expect(names.map((name) => measured[`gen_ai.${name}`].map(({ value }) => value.count))).toEqual([[50], [50], [100]]);
});

test('one span covers a response with its retries, and its tokens are counted', async () => {
  const usage = { input_tokens: 30, input_tokens_details: { cached_tokens: 20 }, output_tokens: 5, total_tokens: 35 };
  const client = setUp([reply.httpError(500), { output: '{}', usage, model: 'm-1' }], undefined, {
    baseURL: 'https://eu.api.openai.com/v1?sig=secret',
  });
  const more = { temperature: 0, max_output_tokens: 50, text: { format: { type: 'json_object' } } };
  const { id } = await client.create({ ...ask, ...more });
  expect(ended.map(({ name, kind, status }) => [name, kind, status.code])).toEqual([
    ['chat m', SpanKind.CLIENT, SpanStatusCode.UNSET],
  ]);
  const shared = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': 'm',
    'gen_ai.response.model': 'm-1',
    'server.address': 'eu.api.openai.com',
    'server.port': 443,
  };
  expect(ended[0].attributes).toMatchObject({
    ...shared,
    'gen_ai.request.temperature': 0,
    'gen_ai.request.max_tokens': 50,
    'gen_ai.output.type': 'json',
    'gen_ai.response.id': id,
    'gen_ai.usage.input_tokens': 30,
    'gen_ai.usage.cache_read.input_tokens': 20,
  });
  const measured = await points();
  expect(measured['gen_ai.client.inference.duration'].map(({ attributes }) => attributes)).toEqual([shared]);
  expect(measured['gen_ai.client.inference.usage.input_tokens'][0].value).toBe(30);
  expect(measured['gen_ai.client.inference.operation.output_tokens'][0].value.sum).toBe(5);
  expect(measured['gen_ai.client.inference.time_to_first_chunk']).toBeUndefined();
});

test('an SDK that starts late is picked up', async () => {
  metrics.disable();
  const client = setUp(() => 'Done.');
  await client.create(ask);
  reader = new Reader();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  await client.create(ask);
  expect((await points())['gen_ai.client.inference.duration'][0].value.count).toBe(1);
});

test('a span names the server that answered', async () => {
  const spare = new ResponsesClient({ ...scriptedServer(['Spare.']).clientOptions, baseURL: 'http://localhost:0/v1' });
  const client = setUp(() => reply.httpError(503), undefined, { onWarning() {} });
  await client.create(ask, { middleware: [fallback({ client: spare })] });
  expect(ended.map(({ attributes }) => attributes['server.address'])).toEqual(['localhost']);
});

describe('every span ends', () => {
  const errors = () => ended.map(({ name, attributes, status }) => [name, attributes['error.type'], status.code]);
  const { ERROR } = SpanStatusCode;
  const threadWith = (tool) =>
    new Thread(setUp([reply.functionCall('look'), 'Done.'], undefined, { onWarning() {} }), {
      model: 'm',
      tools: [defineTool({ name: 'look', ...tool })],
    });

  test.each([
    ['400', reply.httpError(400)],
    ['failed', reply.fail('Half')],
    ['truncated', reply.cut('Once upon a time', { afterEvents: 6, clean: true })],
    ['aborted', reply.stall('Once upon a time')],
  ])('when a stream ends as %s', async (type, failure) => {
    const read = async () => {
      for await (const _ of setUp([failure]).stream(ask).text()) if (type === 'aborted') break;
    };
    await read().catch(() => {});
    await vi.waitFor(() => expect(errors()).toEqual([['chat m', type, ERROR]]));
    expect(ended[0].attributes['gen_ai.response.finish_reasons']).toEqual(['error']);
  });

  test('when nobody reads a stream, and it times out or is stopped', async () => {
    setUp(() => reply.stall(), undefined, { timeoutMs: 20, maxRetries: 0 }).stream(ask);
    (await setUp(['Done.']).create({ ...ask, stream: true })).abort();
    await vi.waitFor(() =>
      expect(
        errors()
          .map(([, type]) => type)
          .sort(),
      ).toEqual(['aborted', 'timeout']),
    );
  });

  test('when a tool throws, which fails its span alone', async () => {
    await threadWith({ execute: () => JSON.parse('{') })
      .send('Go')
      .final();
    expect(errors().filter(([, type]) => type)).toEqual([['execute_tool look', 'SyntaxError', ERROR]]);
    expect(ended).toHaveLength(4);
  });

  test('when a turn pauses for approval', async () => {
    await threadWith({ needsApproval: true, execute: () => '' })
      .send('Go')
      .final();
    expect(errors().map(([name, type]) => type ?? name)).toEqual(['chat m', 'invoke_agent']);
  });

  test('when a turn is stopped and its tool never returns', async () => {
    const turn = threadWith({ execute: () => new Promise(() => setTimeout(() => turn.abort())) }).send('Go');
    await expect(turn.final()).rejects.toMatchObject({ kind: 'aborted' });
    await vi.waitFor(() => expect(ended).toHaveLength(started.length));
    expect(errors().filter(([, type]) => type === 'aborted')).toHaveLength(2);
  });
});

describe('content', () => {
  async function converse(options) {
    const script = [
      reply.functionCall('look', {}),
      'PRIVATE answer',
      reply.httpError(401, { message: 'PRIVATE SECRET-api-key' }),
    ];
    const client = setUp(script, options, { apiKey: 'SECRET-api-key', query: { sig: 'SECRET-query' } });
    const mcp = {
      type: 'mcp',
      server_label: 'shop',
      server_url: 'https://shop.test/SECRET-url',
      authorization: 'SECRET-token',
      headers: { 'x-key': 'SECRET-header' },
    };
    const tools = [defineTool({ name: 'look', execute: () => 'PRIVATE result' }), mcp];
    const content = [
      { type: 'input_text', text: 'PRIVATE question' },
      { type: 'input_image', image_url: 'https://files.test/a.png?sig=SECRET-link' },
      { type: 'input_image', image_url: 'data:image/png;base64,SECRET' },
    ];
    await new Thread(client, { model: 'm', instructions: 'PRIVATE rules', tools })
      .send([{ role: 'user', content }])
      .final();
    await client.create(ask).catch(() => {});
  }

  test('is off by default', async () => {
    await converse();
    expect(ended).toHaveLength(5);
    expect(everything()).not.toMatch(/PRIVATE|SECRET/);
  });

  test('is recorded when asked for, without keys', async () => {
    await converse({ captureContent: true });
    expect(everything()).not.toContain('SECRET');
    const [, tool, { attributes }, , failed] = ended;
    expect(tool.attributes).toMatchObject({
      'gen_ai.tool.call.arguments': '{}',
      'gen_ai.tool.call.result': 'PRIVATE result',
    });
    expect(JSON.parse(attributes['gen_ai.input.messages'])).toMatchObject([
      {
        role: 'user',
        parts: [{ content: 'PRIVATE question' }, { uri: 'https://files.test/a.png' }, { mime_type: 'image/png' }],
      },
      { role: 'assistant', parts: [{ type: 'tool_call', name: 'look', arguments: {} }] },
      { role: 'tool', parts: [{ type: 'tool_call_response', response: 'PRIVATE result' }] },
    ]);
    expect(JSON.parse(attributes['gen_ai.output.messages'])).toEqual([
      { role: 'assistant', parts: [{ type: 'text', content: 'PRIVATE answer' }], finish_reason: 'stop' },
    ]);
    expect(attributes['gen_ai.system_instructions']).toContain('PRIVATE rules');
    expect(failed.status.message).toContain('PRIVATE [redacted]');
  });

  test('follows the environment, unless the option says otherwise', async () => {
    vi.stubEnv('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT', 'True');
    await converse({ captureContent: false });
    expect(everything()).not.toContain('PRIVATE');
    await converse();
    expect(everything()).toContain('PRIVATE');
  });

  test.each([{ captureContent: 'false' }, { captureContents: true }])('%j is refused', (options) => {
    expect(() => openTelemetry(options)).toThrow(/captureContent \(true or false\)/);
  });
});
