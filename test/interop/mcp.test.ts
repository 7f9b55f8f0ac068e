import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as Stdio2 } from '@modelcontextprotocol/client/stdio';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as Stdio1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as Http1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';
import { ResponsesClient } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { mcpTools } from 'responses-client/mcp';
import { reply, scriptedServer } from 'responses-client/testing';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { callThrough, fakeMcp, listed, PNG, text, threadOn } from '../mcp/support.ts';
import { AWKWARD_SCHEMAS } from '../support/awkward-schemas.ts';
import { blocksOf, complaints, pages, root } from '../support/manual.ts';

const info = { name: 'test', version: '1.0.0' };
const FILESYSTEM = join(import.meta.dirname, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

/** An MCP server on loopback that lists one tool on each page. */
async function serveOverHttp(handlers) {
  const names = Object.keys(handlers);
  const server = new Server(info, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const at = Number(params?.cursor ?? 0);
    return { tools: [listed(names[at])], ...(at + 1 < names.length && { nextCursor: String(at + 1) }) };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => handlers[params.name](extra));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  const http = createServer((request, response) => transport.handleRequest(request, response)).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const stop = () => http.close().closeAllConnections();
  onTestFinished(() => server.close().then(stop));
  return { url: new URL(`http://127.0.0.1:${http.address().port}/mcp`), stop };
}

describe.each([
  ['version 1', Client1, Stdio1, Http1],
  ['version 2', Client2, Stdio2, Http2],
])('%s of the SDK', (_, Client, Stdio, Http) => {
  describe('with the filesystem server over stdio', () => {
    const mcp = new Client(info);
    let folder;
    beforeAll(async () => {
      folder = realpathSync(mkdtempSync(join(tmpdir(), 'mcp-test-')));
      writeFileSync(join(folder, 'a.txt'), 'one\ntwo\n');
      writeFileSync(join(folder, 'dot.png'), PNG, 'base64');
      writeFileSync(join(folder, 'a.bin'), Buffer.from([0, 255]));
      await mcp.connect(new Stdio({ command: process.execPath, args: [FILESYSTEM, folder], stderr: 'ignore' }));
    });
    afterAll(async () => {
      await mcp.close();
      rmSync(folder, { recursive: true });
    });

    test('every tool is offered, in strict mode', async () => {
      const offered = (await mcpTools(mcp)).map(({ definition: { name, strict } }) => [name, strict]);
      expect(offered).toHaveLength(14);
      expect(offered).toEqual((await mcp.listTools()).tools.map(({ name }) => [name, true]));
    });

    test("a file is read once, although the model wrote strict mode's nulls", async () => {
      const args = { path: join(folder, 'a.txt'), head: null, tail: null };
      expect(await callThrough(mcp, 'read_text_file', args)).toMatchObject({ output: 'one\ntwo\n', isError: false });
    });

    test('a picture is a part, and other bytes are a note', async () => {
      const read = async (name) => (await callThrough(mcp, 'read_media_file', { path: join(folder, name) })).output;
      expect(await read('dot.png')).toMatchObject([{ image_url: `data:image/png;base64,${PNG}` }]);
      expect(await read('a.bin')).toContain('was left out');
    });

    test("the model reads the server's error", async () => {
      const { output, isError } = await callThrough(mcp, 'read_text_file', { path: join(folder, 'missing') });
      expect([output, isError]).toEqual([expect.stringMatching(/^Error: .*ENOENT/), true]);
    });

    test('a write waits for approval', async () => {
      const path = join(folder, 'new.txt');
      const script = [reply.functionCall('fs_write_file', { path, content: 'New' }), 'Done'];
      const { thread } = threadOn(script, { tools: await mcpTools(mcp, { prefix: 'fs' }) });
      const { pending } = await thread.send('Go').final();
      expect(existsSync(path)).toBe(false);
      await thread.decide({ approve: [pending[0].key] }).final();
      expect(readFileSync(path, 'utf8')).toBe('New');
    });
  });

  describe('with a server over HTTP', () => {
    async function connect(handlers) {
      const { url, stop } = await serveOverHttp(handlers);
      const mcp = new Client(info);
      await mcp.connect(new Http(url));
      onTestFinished(() => mcp.close());
      return { mcp, stop };
    }
    const untilCancelled = (started, cancelled) => async (extra) => {
      started();
      await once(extra.signal, 'abort');
      cancelled();
      return { content: [] };
    };

    test('every page is read, and a tool with a dot in its name is called', async () => {
      const { mcp } = await connect({ a() {}, b() {}, 'c.d': () => ({ content: [], structuredContent: { n: 1 } }) });
      const names = (await mcpTools(mcp)).map(({ definition }) => definition.name);
      expect(names).toEqual(['a', 'b', expect.stringMatching(/^c_d_/)]);
      expect((await callThrough(mcp, names[2])).output).toBe('{"n":1}');
    });

    test('progress arrives', async () => {
      const update = { progress: 1, total: 2, message: 'Half' };
      const { mcp } = await connect({
        async work({ _meta: { progressToken }, sendNotification }) {
          await sendNotification({ method: 'notifications/progress', params: { progressToken, ...update } });
          await sleep(200);
          return { content: [text('Finished')] };
        },
      });
      expect(await callThrough(mcp, 'work')).toMatchObject({ progress: [update], output: 'Finished' });
    });

    test('an abort cancels the call on the server', async () => {
      const cancelled = vi.fn();
      const { mcp } = await connect({ wait: untilCancelled(() => turn.abort(), cancelled) });
      const tools = await mcpTools(mcp, { needsApproval: false });
      const turn = threadOn([reply.functionCall('wait', {})], { tools }).thread.send('Go');
      await expect(turn.final()).rejects.toMatchObject({ kind: 'aborted' });
      await vi.waitFor(() => expect(cancelled).toHaveBeenCalled(), 10_000);
    });

    test('so does toolTimeoutMs', async () => {
      const cancelled = vi.fn();
      const { mcp } = await connect({ wait: untilCancelled(() => {}, cancelled) });
      expect((await callThrough(mcp, 'wait', {}, { toolTimeoutMs: 1000 })).error.kind).toBe('timeout');
      await vi.waitFor(() => expect(cancelled).toHaveBeenCalled(), 10_000);
    });

    test("a call outlasts the SDK's 60 seconds", async () => {
      const { mcp } = await connect({
        slow() {
          vi.advanceTimersByTime(61_000);
          return { content: [text('Late')] };
        },
      });
      vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
      onTestFinished(() => vi.useRealTimers());
      await expect(mcp.callTool({ name: 'slow' })).rejects.toThrow(/timed out/);
      expect((await callThrough(mcp, 'slow')).output).toBe('Late');
    });

    test('rejected arguments are explained to the model, and an internal error is not', async () => {
      const { mcp } = await connect({
        picky: () => Promise.reject(new McpError(-32602, 'Give a date')),
        broken: () => Promise.reject(new Error('password=hunter2')),
      });
      expect((await callThrough(mcp, 'picky')).output).toMatch(/^Error: .*Give a date/);
      expect((await callThrough(mcp, 'broken')).output).toBe('Error: The tool failed.');
    });

    test('a server that goes away in the middle of a call fails the call, and not the turn', async () => {
      const { mcp, stop } = await connect({
        die: () =>
          sleep(200)
            .then(stop)
            .then(() => new Promise(() => {})),
      });
      const outcome = await callThrough(mcp, 'die', {}, { idleTimeoutMs: 2000 });
      expect(outcome).toMatchObject({ isError: true, output: expect.stringContaining('said nothing for 2000 ms') });
    });
  });
});

describe.each(['llama.cpp', 'ollama'])('%s', (server) => {
  const connect = () => new ResponsesClient({ baseURL: inject(server), maxRetries: 0, onWarning() {} });

  test.each(Object.entries(AWKWARD_SCHEMAS))('takes a tool whose schema has %s', async (_, [inputSchema]) => {
    const [{ definition }] = await mcpTools(fakeMcp([{ name: 'get_weather', inputSchema }]));
    const { usage } = await connect().create({
      model: 'tiny',
      input: 'Go',
      max_output_tokens: 16,
      tools: [definition],
    });
    expect(usage.output_tokens).toBeGreaterThan(0);
  });

  test('takes a strict tool whose schema refers to its own root', async () => {
    const [{ definition }] = await mcpTools(fakeMcp([listed('get_weather', { next: { $ref: '#' } })]));
    const { usage } = await connect().create({
      model: 'tiny',
      input: 'Go',
      max_output_tokens: 16,
      tools: [definition],
    });
    expect([definition.strict, usage.output_tokens > 0]).toEqual([true, true]);
  });

  test('finishes a turn in which a tool gave a picture that the model cannot see', async () => {
    const content = [text('Sunny'), { type: 'image', data: PNG, mimeType: 'image/png' }];
    const mcp = fakeMcp([listed('get_weather', { city: { type: 'string' } })], () => ({ content }));
    const tools = await mcpTools(mcp, { needsApproval: false });
    const { status } = await new Thread(connect(), { model: 'tiny', tools }).send('Weather?').final();
    expect([status, mcp.calls]).toEqual(['completed', [{ name: 'get_weather', arguments: { city: 'Paris' } }]]);
  });
});

test("the manual's blocks compile, with a client of either version", () => {
  const blocks = pages
    .flatMap(blocksOf)
    .map(([, , code]) => code)
    .filter((code) => code.includes("from '@modelcontextprotocol/"));
  const forVersion1 = blocks[0]
    .replace("/client'", "/sdk/client/index.js'")
    .replace("/client/stdio'", "/sdk/client/stdio.js'");
  const files = [...blocks, forVersion1].map((code, at) => [join(import.meta.dirname, `block-${at}.ts`), code]);
  expect(complaints([], new Map(files))).toEqual([]);
});

test("the manual's first example runs", async () => {
  const script = [reply.functionCall('fs_read_text_file', { path: 'package.json' }), 'On many things.'];
  const server = await scriptedServer(script).listen();
  onTestFinished(() => server.close());
  const path = join(import.meta.dirname, `example-${randomUUID()}.ts`);
  writeFileSync(path, blocksOf('docs/mcp.md').find(([, language]) => language === 'ts')[2]);
  onTestFinished(() => rmSync(path));
  const env = { ...process.env, OPENAI_BASE_URL: server.baseURL, TSX_TSCONFIG_PATH: join(root, 'tsconfig.json') };
  const options = { cwd: import.meta.dirname, env };
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', path], options);
  expect(stdout).toBe('On many things. []\n');
  expect(server.requests[1].history.at(-1).output).toContain('"responses-client-interop"');
});
