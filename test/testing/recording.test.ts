import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ResponsesClient } from 'responses-client';
import { createRecorder, replayServer, reply, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test } from 'vitest';

const ask = { model: 'm', input: 'Hi' };
const clientOf = (server, options) => new ResponsesClient({ ...server.clientOptions, maxRetries: 0, ...options });

async function record(script, use, options) {
  const folder = await mkdtemp(join(tmpdir(), 'recording-'));
  const upstream = await scriptedServer(script).listen();
  onTestFinished(() => Promise.all([upstream.close(), rm(folder, { recursive: true })]));
  const recorder = createRecorder();
  const live = await use(clientOf(upstream, { fetch: recorder.fetch, ...options }));
  const file = join(folder, 'new', 'exchange.json');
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

test('a missing, damaged or newer recording is refused', async () => {
  const { file } = await record([], () => {});
  await expect(replayServer(`${file}.gone`)).rejects.toMatchObject({ kind: 'usage' });
  for (const text of ['{', '{"version":2,"exchanges":[]}', '{"version":1,"exchanges":[{}]}']) {
    await writeFile(file, text);
    await expect(replayServer(file)).rejects.toThrow(/not a recording/);
  }
});
