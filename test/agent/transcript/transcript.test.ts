import { readFileSync } from 'node:fs';
import { filePart, imagePart } from 'responses-client';
import { defineTool, Thread, ToolError } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { askWeather, connect, deferred, keysOf, setup, usage, weather } from '../setup.ts';

const shapes = (entries) =>
  entries.map((entry) =>
    entry.type === 'tool' ? `${entry.name} ${entry.state}` : `${entry.role ?? entry.type}: ${entry.text}`,
  );
const call = (name) => reply.functionCall(name);

test('lists messages and calls in order, with keys that a restore keeps', async () => {
  const { thread, restore } = setup([['One moment.', askWeather()], 'Sunny', 'Bye']);
  await thread.send('Weather?').final();
  const before = thread.transcript();
  await thread.send('Thanks').final();
  const entries = thread.transcript();
  expect(shapes(entries)).toEqual([
    'user: Weather?',
    'assistant: One moment.',
    'weather done',
    'assistant: Sunny',
    'user: Thanks',
    'assistant: Bye',
  ]);
  expect(entries[2]).toMatchObject({ key: thread.cards()[0].key, input: { city: 'Paris' } });
  expect(entries.slice(0, 4)).toEqual(before);
  expect(new Set(entries.map(({ key }) => key)).size).toBe(6);
  expect(restore().transcript()).toEqual(entries);
});

test.each(['saved-v1.json', 'saved-v1-mixed.json'])('of %s has the same keys each time that it is opened', (file) => {
  const open = (saved) => Thread.restore(connect([]).client, saved, { model: 'm' });
  const saved = readFileSync(new URL(`../history/${file}`, import.meta.url), 'utf8');
  const entries = open(saved).transcript();
  expect(entries.filter(({ role }) => role === 'user').length).toBeGreaterThan(0);
  expect(new Set(entries.map(({ key }) => key)).size).toBe(entries.length);
  expect([open(saved).transcript(), open(JSON.stringify(open(saved))).transcript()]).toEqual([entries, entries]);
});

test('knows a call that the user rejected in a save of version 1', () => {
  const item = {
    type: 'function_call_output',
    call_id: 'a',
    output: 'Error: The user rejected this call, so it did not run.',
  };
  const items = [{ type: 'function_call', call_id: 'a', name: 'pay', arguments: '{}' }];
  const step = {
    type: 'response',
    key: 'k',
    status: 'completed',
    items,
    calls: [{ index: 0, result: { item, isError: true } }],
  };
  const saved = { format: 'responses-client/thread', version: 1, id: 't', steps: [step] };
  expect(shapes(Thread.restore(connect([]).client, saved, { model: 'm' }).transcript())).toEqual(['pay refused']);
});

test('holds nothing that is for the model alone', async () => {
  const thinking = reply.reasoning('SECRET summary', {
    content: [{ type: 'reasoning_text', text: 'SECRET' }],
    encrypted_content: 'SECRET',
  });
  const history = [
    { role: 'system', content: 'SECRET' },
    { role: 'developer', content: 'SECRET' },
  ];
  const { thread } = setup([[thinking, 'Hello. '.repeat(60)], 'Again', 'SECRET summary of the thread'], {
    history,
    instructions: 'SECRET',
  });
  await thread
    .send([
      { role: 'developer', content: 'SECRET' },
      { role: 'user', content: 'Hi' },
    ])
    .final();
  await thread.send('More').final();
  expect(await thread.compact()).toBe(true);
  expect(thread.transcript().map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant']);
  expect(JSON.stringify(thread.transcript())).not.toContain('SECRET');
});

test('has a summary of reasoning only for the requests that asked for one', async () => {
  const { thread, restore } = setup([
    [reply.reasoning('Asked'), 'A'],
    [reply.reasoning('Raw'), 'B'],
  ]);
  await thread.send('1', { reasoning: { summary: 'auto' } }).final();
  await thread.send('2').final();
  expect(shapes(restore().transcript())).toEqual([
    'user: 1',
    'reasoning: Asked',
    'assistant: A',
    'user: 2',
    'assistant: B',
  ]);
});

test('has attachments, citations and pictures, and no URL that would run', async () => {
  const cite = (url) => ({ type: 'url_citation', url, title: 'Page', start_index: 0, end_index: 3 });
  const annotations = [
    cite('https://example.com/'),
    cite('javascript:alert(1)'),
    { type: 'file_citation', file_id: 'f', filename: 'a.pdf', index: 3 },
  ];
  const cited = reply.text('', { content: [{ type: 'output_text', text: 'See', annotations }] });
  const picture = { type: 'image_generation_call', result: 'AQ==', output_format: 'webp', revised_prompt: 'SECRET' };
  const { thread } = setup([[picture, cited]]);
  const bytes = new Uint8Array([1]);
  const parts = [
    imagePart(bytes, 'image/png'),
    filePart(bytes, 'a.pdf', 'application/pdf'),
    { type: 'input_file', file_url: 'javascript:1' },
  ];
  await thread.send(['Look', ...parts]).final();
  const [user, tool, image, answer] = thread.transcript();
  expect(user.attachments).toEqual([
    { kind: 'image', url: 'data:image/png;base64,AQ==', mediaType: 'image/png' },
    { kind: 'file', url: 'data:application/pdf;base64,AQ==', mediaType: 'application/pdf', filename: 'a.pdf' },
    { kind: 'file' },
  ]);
  expect(tool).toMatchObject({ name: 'image_generation_call', state: 'done', hosted: true });
  expect(image).toMatchObject({ role: 'assistant', attachments: [{ url: 'data:image/webp;base64,AQ==' }] });
  expect(answer.citations).toEqual([
    { start: 0, end: 3, url: 'https://example.com/', title: 'Page' },
    { start: 3, end: 3, fileId: 'f', filename: 'a.pdf' },
  ]);
});

test('marks a refusal, and an answer that was cut off', async () => {
  const { thread } = setup([reply.refusal('No.'), reply.incomplete('Half')]);
  await thread.send('1').final();
  await thread.send('2').final();
  expect(thread.transcript()).toMatchObject([
    {},
    { text: 'No.', refused: true },
    {},
    { text: 'Half', incomplete: true },
  ]);
});

test('gives each call its state', async () => {
  const started = deferred();
  const tools = [
    defineTool({ name: 'fail', execute: () => Promise.reject(new ToolError('No.')) }),
    defineTool({ name: 'ask', needsApproval: true, execute() {} }),
    defineTool({ name: 'hang', execute: () => new Promise(started.resolve) }),
  ];
  const { thread, restore } = setup([[call('fail'), call('ask')], call('hang'), 'Ok'], { tools });
  await thread.send('Go').final();
  expect(shapes(thread.transcript()).slice(1)).toEqual(['fail error', 'ask awaiting_approval']);
  const turn = thread.decide({ reject: keysOf(thread) });
  await started.promise;
  expect(shapes(thread.transcript()).slice(2)).toEqual(['ask refused', 'hang running']);
  turn.abort();
  expect(shapes(thread.transcript()).at(-1)).toBe('hang cancelled');
  await thread.send().final();
  expect(shapes(restore().transcript()).slice(1)).toEqual([
    'fail error',
    'ask refused',
    'hang cancelled',
    'assistant: Ok',
  ]);
});

describe("a tool's result", () => {
  const secret = (name, options) => defineTool({ name, execute: () => `SECRET of ${name}`, ...options });
  const tools = [
    secret('plain'),
    secret('throws', { execute: () => Promise.reject(new ToolError('SECRET of throws')) }),
    secret('declines', { presentResult: () => undefined }),
    secret('breaks', { presentResult: () => ({ card: 'unknown' }) }),
    secret('draws', {
      output: { presentationMeta: () => ({ count: 2 }) },
      presentResult: (_, { meta }) => ({ card: 'generic', title: `${meta.count} found` }),
    }),
  ];
  const hosted = [
    { type: 'file_search_call', queries: ['q'], results: [{ filename: 'SECRET of file_search' }] },
    {
      type: 'code_interpreter_call',
      code: '1',
      container_id: 'c',
      outputs: [{ type: 'logs', logs: 'SECRET of code' }],
    },
    { type: 'mcp_call', server_label: 's', name: 'remote', arguments: '{}', output: 'SECRET of remote' },
    { type: 'mcp_call', server_label: 's', name: 'broken', arguments: '{}', error: 'SECRET of broken' },
    { type: 'mcp_list_tools', server_label: 's', tools: [{ name: 'SECRET', input_schema: {} }] },
    {
      type: 'web_search_call',
      action: { type: 'search', query: 'q', sources: [{ type: 'url', url: 'https://example.com/' }] },
    },
  ];
  async function ran() {
    const { thread } = setup([[...hosted, ...tools.map(({ definition }) => call(definition.name))], 'Done'], { tools });
    await thread.send('Go').final();
    return thread;
  }

  test('is shown only as the application drew it, but for web sources', async () => {
    const entries = (await ran()).transcript();
    const named = (name) => entries.find((entry) => entry.name === name);
    expect(JSON.stringify(entries)).not.toContain('SECRET');
    expect(named('draws')).toMatchObject({ meta: { count: 2 }, card: { result: { title: '2 found' } } });
    expect(named('web_search_call').card.result.sources).toEqual([{ url: 'https://example.com/' }]);
    expect([named('throws').state, named('broken').state, named('remote').state]).toEqual(['error', 'error', 'done']);
  });

  test('is shown whole for the tools that `results` names', async () => {
    const thread = await ran();
    const entries = thread.transcript({ results: ['plain', 'throws', 'file_search', 'remote', 'function'] });
    expect(new Set(JSON.stringify(entries).match(/(?<=SECRET of )\w+/g))).toEqual(
      new Set(['plain', 'throws', 'file_search', 'remote']),
    );
    expect(entries.find(({ name }) => name === 'plain').output).toBe('SECRET of plain');
    expect(() => thread.transcript({ results: 'plain' })).toThrow(usage('list of the names'));
  });
});

test('a cancelled call does not seem to run again during a compaction', async () => {
  const started = deferred();
  const tools = [defineTool({ name: 'slow', execute: () => started.resolve() ?? deferred().promise })];
  const { thread } = setup([call('slow'), 'A summary'], { tools });
  const turn = thread.send('Go');
  await started.promise;
  turn.abort();
  const compacting = thread.compact();
  expect(shapes(thread.transcript())).toEqual(['user: Go', 'slow cancelled']);
  await compacting;
});

test('an entry that the caller changes leaves the thread as it was', async () => {
  const tool = defineTool({ name: 'job', execute() {}, output: { presentationMeta: () => ({ count: 1 }) } });
  const { thread } = setup([call('job'), 'Done'], { tools: [tool, weather] });
  await thread.send('Go').final();
  thread.transcript()[1].meta.count = 2;
  expect(thread.transcript()[1].meta).toEqual({ count: 1 });
});
