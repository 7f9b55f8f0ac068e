import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ResponsesClient } from 'responses-client';
import { createRecorder, replayServer, reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, onTestFinished, test } from 'vitest';

const ask = { model: 'm', input: 'Hi' };
const clientOf = (server, options) => new ResponsesClient({ ...server.clientOptions, maxRetries: 0, ...options });

async function record(script, use, options) {
  const folder = await mkdtemp(join(tmpdir(), 'recording-'));
  const upstream = await scriptedServer(script).listen();
  onTestFinished(() => Promise.all([upstream.close(), rm(folder, { recursive: true })]));
  const recorder = createRecorder();
  const live = await use(clientOf(upstream, { fetch: recorder.fetch, ...options }));
  const file = join(folder, 'new', 'recording.json');
  await recorder.save(file);
  return { file, live };
}

test('a replay gives what the live server gave, failures included', async () => {
  const failure = ({ kind, code, retryAfterMs, partial }) => [kind, code, retryAfterMs, partial?.output_text];
  const use = async (client) => [
    await client.stream(ask).final(),
    await client.create(ask),
    await client.create(ask).catch(failure),
    await client.stream(ask).final().catch(failure),
  ];
  const script = ['春天 is here', reply.functionCall('f'), reply.httpError(429, { retryAfterMs: 7 }), reply.cut('a b')];
  const { file, live } = await record(script, use);
  expect(live[0].output_text).toBe('春天 is here');
  expect(await use(clientOf(await replayServer(file)))).toEqual(live);
});

test('no credential reaches the file, even when the server echoes it', async () => {
  const withSecrets = (tag) => ({
    options: {
      apiKey: `${tag}/bearer`,
      headers: { 'api-key': `${tag}-header`, 'openai-project': `${tag}-project` },
      query: { key: `${tag}-query` },
    },
    tools: [
      {
        type: 'mcp',
        server_label: 's',
        server_url: `http://me:${tag}-password@127.0.0.1:0/s/${tag}/mcp?token=${tag}-in-url&k=${tag}`,
        authorization: `${tag}-oauth`,
        headers: { 'x-team': `${tag}-team` },
      },
    ],
  });
  const { options, tools } = withSecrets('hunter2');
  const echo = ({ headers, url }) =>
    Response.json({ error: { message: `${Object.values(headers)} ${url}` } }, { status: 401, headers: cookie });
  const cookie = { 'set-cookie': 'session=hunter2' };
  const use = async (client) => [
    await client.stream({ ...ask, tools }).final(),
    await client.create(ask).catch(String),
  ];
  const { file } = await record(['Hello', echo], use, options);
  expect(await readFile(file, 'utf8')).not.toContain('hunter2');

  const other = withSecrets('another');
  const replayed = clientOf(await replayServer(file), other.options).stream({ ...ask, tools: other.tools });
  expect((await replayed.final()).output_text).toBe('Hello');
});

test("a key in an MCP address is masked where it is quoted alone, and the address's plain words are not", async () => {
  const key = 'made-up-path-key-123';
  const tools = [{ type: 'mcp', server_label: 's', server_url: `http://127.0.0.1:0/calendar/${key}` }];
  const use = async (client) => (await client.create({ ...ask, tools })).output_text;
  const { file } = await record([`The calendar rejected ${key}.`], use);
  expect(await readFile(file, 'utf8')).not.toContain(key);
  expect(await use(clientOf(await replayServer(file)))).toBe('The calendar rejected REDACTED.');
});

test.each([
  ['as JSON', (client) => client.create(ask)],
  ['as a stream', (client) => client.stream(ask).final()],
])('the secrets of tools that only a reply names, %s, are masked', async (_, use) => {
  const network_policy = { domain_secrets: [{ domain: 'a', name: 'b', value: 'hunter2-domain' }] };
  const tools = [
    { type: 'mcp', server_label: 's', server_url: 'http://127.0.0.1:0/hunter2', authorization: 'hunter2-oauth' },
    { type: 'shell', environment: { type: 'container_auto', network_policy } },
  ];
  const { file } = await record([[{ type: 'tool_search_output', execution: 'server', tools }, 'Hello']], use);
  expect(await readFile(file, 'utf8')).not.toContain('hunter2');
  expect((await use(clientOf(await replayServer(file)))).output_text).toBe('Hello');
});

test('a request that was not recorded is refused, naming what differs', async () => {
  const { file } = await record(['Hello'], (client) => client.create(ask));
  const changed = { ...ask, input: 'Bye' };
  const client = clientOf(await replayServer(file));
  await expect(client.create(changed)).rejects.toThrow("no POST /responses with this 'input'");
  await client.create(ask);
  await expect(client.create(ask)).rejects.toThrow('no POST /responses left');
  expect((await clientOf(await replayServer(file, { matchBodies: false })).create(changed)).output_text).toBe('Hello');
});

test('a missing or damaged recording is refused', async () => {
  const { file } = await record([], () => {});
  await expect(replayServer(`${file}.gone`)).rejects.toMatchObject({ kind: 'usage' });
  for (const text of ['[]', '{"version":2,"exchanges":[]}', '{"version":1,"exchanges":[{}]}']) {
    await writeFile(file, text);
    await expect(replayServer(file)).rejects.toThrow(/not a recording/);
  }
});

test.each([
  ['in UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le'), /in UTF-16\. Save it again as UTF-8/],
  ['in big-endian UTF-16', (text) => Buffer.from(text, 'utf16le').swap16(), /in UTF-16/],
  ['with a stray comma', (text) => text.replace(/\s*}\s*$/, ',\n}'), /not valid JSON .*stray comma/],
])('a recording %s is refused for that, with no advice to pay for another', async (_, change, cause) => {
  const { file } = await record(['Hello'], (client) => client.create(ask));
  await writeFile(file, change(await readFile(file, 'utf8')));
  await expect(replayServer(file)).rejects.toMatchObject({ kind: 'usage', message: expect.stringMatching(cause) });
  await expect(replayServer(file)).rejects.not.toThrow(/Record it again/);
});

test('a recording is written as version 2, opens with a byte order mark, and a newer one asks for an upgrade', async () => {
  const { file } = await record(['Hello'], (client) => client.create(ask));
  const text = await readFile(file, 'utf8');
  expect(JSON.parse(text)).toMatchObject({ version: 2, attempts: [{ request: 'POST /responses', requestBody: ask }] });
  await writeFile(file, `\uFEFF${text}`);
  expect((await clientOf(await replayServer(file)).create(ask)).output_text).toBe('Hello');
  await writeFile(file, '{"version":3}');
  await expect(replayServer(file)).rejects.toThrow(/version 3, from a newer release.*Upgrade/);
});

describe.each(['/responses', '/responses/input_tokens', '/responses/compact'])('a body sent to %s', (path) => {
  const schema = () => ({ type: 'object', properties: { a: { const: 1 } } });
  const fn = () => ({ type: 'function', name: 'f', description: 'Does it', parameters: schema(), strict: true });
  const recorded = () => ({
    model: 'm',
    text: { format: { type: 'json_schema', name: 'answer', schema: schema(), strict: true } },
    tools: [fn(), { type: 'namespace', name: 'n', tools: [fn()] }],
    input: [
      { role: 'user', content: 'Error: mine' },
      { type: 'additional_tools', role: 'developer', tools: [fn()] },
      { type: 'function_call_output', call_id: 'a', output: 'Error: old' },
      { type: 'function_call_output', call_id: 'b', output: 'Fine' },
      { type: 'shell_call_output', call_id: 'c', output: [{ stdout: '', stderr: 'Error: old' }] },
      { type: 'mcp_approval_response', approve: false, reason: 'Error: old' },
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hello', annotations: [] }] },
      { type: 'function_call_output', call_id: 'd', output: 'A chart\n[image]' },
    ],
  });

  /** Whether files of version 1 and 2 answer a body in which the dotted `field` has `value`. */
  async function answered(field, value) {
    const { file } = await record([], () => {});
    const list = [{ request: `POST ${path}`, requestBody: recorded(), status: 200, headers: {}, body: ['{}'] }];
    const body = recorded();
    const keys = field.split('.');
    keys.slice(0, -1).reduce((owner, key) => owner[key], body)[keys.at(-1)] = value;
    const answers = [];
    for (const recording of [
      { version: 1, exchanges: list },
      { version: 2, attempts: list },
    ]) {
      await writeFile(file, JSON.stringify(recording));
      const server = await replayServer(file);
      answers.push((await server.fetch(server.baseURL + path, { method: 'POST', body: JSON.stringify(body) })).ok);
    }
    return answers;
  }

  test('that is unchanged matches both versions', async () => {
    expect(await answered('model', 'm')).toEqual([true, true]);
  });

  test.each([
    ['input.0.type', 'message'],
    ['text.format.schema', {}],
    ['text.format.strict', false],
    ['tools.0.parameters', {}],
    ['tools.0.strict', undefined],
    ['tools.1.tools.0.parameters', {}],
    ['input.1.tools.0.parameters', {}],
    ['input.2.output', 'Error: new'],
    ['input.4.output.0.stderr', 'Error: new'],
    ['input.5.reason', 'Error: new'],
    ['input.6.content', 'Hello'],
    ['input.7.output', 'A chart\n[An image was here, and has been left out.]'],
  ])('with %s as %j matches version 1 alone', async (field, value) => {
    expect(await answered(field, value)).toEqual([true, false]);
  });

  test.each([
    ['input.0.role', 'developer'],
    ['input.6.content', 'Goodbye'],
    ['input.7.output', 'A table\n[image]'],
    ['input.0.content', 'Error: other'],
    ['text.format.name', 'other'],
    ['tools.0.name', 'g'],
    ['tools.0.description', 'Other'],
    ['input.2.output', 'Fine'],
    ['input.2.call_id', 'z'],
    ['input.3.output', 'Error: new'],
    ['input.3.output', 'Other'],
  ])('with %s as %j matches neither version', async (field, value) => {
    expect(await answered(field, value)).toEqual([false, false]);
  });
});

test('version 1 answers an MCP address whose host holds a masked id', async () => {
  const { file } = await record([], () => {});
  const bodyWith = (id) => ({ tools: [{ type: 'mcp', server_url: `https://${id}.invalid/mcp`, headers: { id } }] });
  const stored = { request: 'POST /responses', requestBody: bodyWith('REDACTED'), status: 200, headers: {}, body: [] };
  await writeFile(file, JSON.stringify({ version: 1, exchanges: [stored] }));
  const server = await replayServer(file);
  const init = { method: 'POST', body: JSON.stringify(bodyWith('made-up-project')) };
  expect((await server.fetch(`${server.baseURL}/responses`, init)).status).toBe(200);
});
